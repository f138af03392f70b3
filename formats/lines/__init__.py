"""The lines that boards print, live or captured. A daemon imports this, so it needs no numpy."""
