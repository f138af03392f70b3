"""One verdict on a whole exposure: the first paper's classifier."""
