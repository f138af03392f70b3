"""The UNIX socket: its listener, its clients and their requests."""
