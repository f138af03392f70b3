"""One connection to the daemon. docs/protocol.md describes the messages."""

from __future__ import annotations

import json
import os
import socket
import time

from enose.core.errors import UserError

TYPE_CHECKING = False  # importing `typing` would add a fifth to the time of `enose query`
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any, Self

    Message = dict[str, Any]

DEFAULT_SOCKET = "/run/enose/enose.sock"
RELOAD_TIMEOUT_S = 120.0  # a first model may have to compile the kernel


class DaemonGone(UserError):
    """The daemon cannot be reached, does not answer, or has closed the connection."""


class Refused(UserError):
    """The daemon answered with an error, whose name is in `error`."""

    def __init__(self, error: str, message: str) -> None:
        super().__init__(message)
        self.error = error


def default_socket() -> str:
    return os.environ.get("ENOSE_SOCKET") or DEFAULT_SOCKET


class Client:
    """Connects at once. `timeout_s` bounds the wait for an answer, but not for a stream."""

    def __init__(self, path: str | os.PathLike[str] | None = None, timeout_s: float = 5.0) -> None:
        self.path = os.fspath(path or default_socket())
        self.timeout_s = timeout_s
        self._lines: list[bytes] = []  # newest first
        self._partial = b""
        self._socket = socket.socket(socket.AF_UNIX)
        self._socket.settimeout(timeout_s)
        try:
            self._socket.connect(self.path)
        except OSError as error:
            self.close()
            raise DaemonGone(_why_unreachable(self.path, error)) from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._socket.close()

    def fileno(self) -> int:
        """For `select`. One read may bring several messages: call `receive(0)` until None."""
        return self._socket.fileno()

    def query(self) -> Message:
        return self._ask("query", self.timeout_s)

    def status(self) -> Message:
        return self._ask("status", self.timeout_s)

    def reload(self) -> Message:
        return self._ask("reload", max(self.timeout_s, RELOAD_TIMEOUT_S))

    def unload(self) -> Message:
        return self._ask("unload", max(self.timeout_s, RELOAD_TIMEOUT_S))

    def rebaseline(self) -> Message:
        return self._ask("rebaseline", self.timeout_s)

    def watch(self) -> Iterator[Message]:
        """The current reading and each new one. It ends when a replay does."""
        return self._subscribe("watch")

    def frames(self) -> Iterator[Message]:
        """Each new frame's raw values. It ends when a replay does."""
        return self._subscribe("frames")

    def sniff(self) -> Iterator[Message]:
        """Progress messages and, last, the verdict."""
        self.send("sniff")
        while True:
            yield (message := self._checked(self.receive()))
            if message["type"] == "verdict":
                return

    def send(self, *methods: str) -> None:
        """Send requests in one write, without waiting for their answers."""
        requests = "".join(json.dumps({"method": method}) + "\n" for method in methods)
        self._socket.settimeout(self.timeout_s)
        try:
            self._socket.sendall(requests.encode())
        except ConnectionError:
            pass  # `receive` reports it, after any last words of the daemon
        except TimeoutError:
            raise self._silent() from None

    def receive(self, timeout_s: float | None = None) -> Message | None:
        """The next message of any type, errors too, or None if none comes in time."""
        deadline = None if timeout_s is None else time.monotonic() + timeout_s
        while not self._lines:
            self._socket.settimeout(deadline and max(0.0, deadline - time.monotonic()))
            try:
                data = self._socket.recv(65536)
            except (TimeoutError, BlockingIOError):
                return None
            except ConnectionError:
                data = b""
            if not data:
                raise DaemonGone(f"the daemon at {self.path} closed the connection.")
            *self._lines, self._partial = (self._partial + data).split(b"\n")
            self._lines.reverse()
        try:
            message: Message = json.loads(self._lines.pop())
            message["type"]
        except (ValueError, TypeError, KeyError):
            raise DaemonGone(f"{self.path} is not an enose socket. Check --socket.") from None
        return message

    def _ask(self, method: str, timeout_s: float) -> Message:
        self.send(method)
        return self._checked(self.receive(timeout_s))

    def _subscribe(self, method: str) -> Iterator[Message]:
        replay = self.status()["source"] == "replay"
        self.send(method)
        return self._stream(ends=replay)

    def _stream(self, ends: bool) -> Iterator[Message]:
        try:
            while True:
                yield self._checked(self.receive())
        except DaemonGone:
            if not ends:
                raise

    def _checked(self, message: Message | None) -> Message:
        if message is None:
            raise self._silent()
        if message["type"] == "error":
            raise Refused(message["error"], message["message"])
        return message

    def _silent(self) -> DaemonGone:
        return DaemonGone(f"the daemon at {self.path} does not answer. See `journalctl -u enose`.")


def _why_unreachable(path: str, error: OSError) -> str:
    if isinstance(error, FileNotFoundError | ConnectionRefusedError):
        return (
            f"no daemon is listening at {path}. Start it (`sudo systemctl start enose`, or"
            " `enose run`), or name its socket with --socket."
        )
    if isinstance(error, PermissionError):
        return (
            f"no permission to use {path}. Join its group (`sudo usermod -aG enose $USER`)"
            " and log in again."
        )
    return f"cannot connect to {path}: {error.strerror or error}."
