"""Accepting clients, routing their requests, and streaming to subscribers."""

import asyncio
import logging
import socket
from collections.abc import Callable
from itertools import chain

from enose.daemon.socket.connection import Connection
from enose.daemon.socket.messages import RequestError, requested_method

MAX_CLIENTS = 256
ACCEPTS_PER_TURN = 16

log = logging.getLogger(__name__)


class Server:
    def __init__(self) -> None:
        self.methods: dict[str, Callable[[Connection], None]] = {}
        self.connections: dict[Connection, None] = {}  # oldest first
        # Tuples, because a failed send removes its connection in the middle of a broadcast.
        self.watchers: tuple[Connection, ...] = ()
        self.frame_readers: tuple[Connection, ...] = ()
        self.dropped = 0
        self._progress = asyncio.Event()
        self._loop = asyncio.get_running_loop()

    def serve(self, listener: socket.socket) -> None:
        self._loop.add_reader(listener, self._accept, listener)

    def close(self, listener: socket.socket) -> None:
        self._loop.remove_reader(listener)
        for connection in list(self.connections):
            connection.close()

    def add_watcher(self, connection: Connection) -> None:
        if connection not in self.watchers:
            connection.streams += 1
            self.watchers += (connection,)

    def add_frame_reader(self, connection: Connection) -> None:
        if connection not in self.frame_readers:
            connection.streams += 1
            self.frame_readers += (connection,)

    def publish(self, reading: bytes) -> None:
        for connection in self.watchers:
            self.dropped += connection.stream(reading)

    def publish_with_frame(self, reading: bytes, frame: bytes) -> None:
        """A client of both streams gets the pair in one send, and so loses both or neither."""
        alone = set(self.frame_readers)
        both = frame + reading
        for connection in self.watchers:
            self.dropped += connection.stream(both if connection in alone else reading)
            alone.discard(connection)
        for connection in alone:
            self.dropped += connection.stream(frame)

    def backlog_bytes(self) -> int:
        """How far the slowest subscriber is behind."""
        return max([c.backlog_bytes for c in self.watchers + self.frame_readers], default=0)

    async def drained(self, subscribers_only: bool = True) -> None:
        while any(
            c.backlog_bytes and (c.streams or not subscribers_only) for c in self.connections
        ):
            self._progress.clear()
            await self._progress.wait()

    def _accept(self, listener: socket.socket) -> None:
        for _ in range(ACCEPTS_PER_TURN):
            try:
                client, _address = listener.accept()
            except BlockingIOError:
                return
            except OSError as error:  # out of descriptors: the listener would stay readable
                log.warning("cannot accept a client: %s", error.strerror)
                self._loop.remove_reader(listener)
                self._loop.call_later(1.0, self.serve, listener)
                return
            has_room = len(self.connections) < MAX_CLIENTS or self._make_room()
            connection = Connection(client, self._route, self._forget, self._progress.set)
            self.connections[connection] = None
            if not has_room:
                _turn_away(connection)

    def _make_room(self) -> bool:
        """Clients that never asked anything, left or stalled must not lock the others out."""
        useless = chain(
            (c for c in self.connections if not c.has_asked),
            (c for c in self.connections if c.hung_up()),
            (c for c in self.connections if c.backlog_bytes),
        )
        if connection := next(useless, None):
            _turn_away(connection)
        return connection is not None

    def _route(self, connection: Connection, line: bytes) -> None:
        try:
            method = self.methods.get(requested_method(line))
            if method is None:
                raise RequestError("unknown_method", f"The methods are: {', '.join(self.methods)}.")
            connection.has_asked = True
            method(connection)
        except RequestError as error:
            connection.answer(error.line)
        except Exception:
            connection.answer(internal_error().line)

    def _forget(self, connection: Connection) -> None:
        del self.connections[connection]
        if connection.streams:
            self.watchers = tuple(c for c in self.watchers if c is not connection)
            self.frame_readers = tuple(c for c in self.frame_readers if c is not connection)
        self._progress.set()


def internal_error() -> RequestError:
    """Log the exception being handled: a bug in one request must not stop the sensors."""
    log.exception("a request failed")
    return RequestError("internal", "The request failed. The daemon's journal has the details.")


def _turn_away(connection: Connection) -> None:
    advice = f"The daemon serves {MAX_CLIENTS} clients at most. Close some."
    connection.answer(RequestError("too_many_clients", advice).line)
    connection.close()
