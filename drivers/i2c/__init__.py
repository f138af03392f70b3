"""The I²C bus, and one file per chip."""
