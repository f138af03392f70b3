"""Finding and parsing a delimited table."""
