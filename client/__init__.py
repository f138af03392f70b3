"""A client of the daemon's socket. `Client` needs only the standard library."""

from enose.client.connection import DEFAULT_SOCKET, Client, DaemonGone, Refused, default_socket

__all__ = ["DEFAULT_SOCKET", "Client", "DaemonGone", "Refused", "default_socket"]
