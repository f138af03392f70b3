"""Recording labelled logs from the running daemon."""
