"""The page and the metrics over HTTP. `server.serve` runs them."""
