"""One client's bytes, in bounded buffers that never block the loop."""

import asyncio
import select
import socket
from collections import deque
from collections.abc import Callable
from itertools import islice

from enose.daemon.socket.messages import RequestError

MAX_REQUEST_BYTES = 4096
MAX_BACKLOG_BYTES = 256 * 1024
REQUESTS_PER_TURN = 8  # then the devices and the other clients have theirs
LINES_PER_SEND = 512  # under the kernel's limit of 1024 buffers


class _Kept(bytes):
    """An answer, or the rest of a line that is partly sent. Neither may be dropped."""


class Connection:
    """Requests are read only while no answer is waiting, so a client cannot pile answers up."""

    def __init__(
        self,
        client: socket.socket,
        on_request: Callable[["Connection", bytes], None],
        on_close: Callable[["Connection"], None],
        on_drained: Callable[[], None],
    ) -> None:
        self._loop = asyncio.get_running_loop()
        self._socket = client
        self._descriptor = client.fileno()
        self._on_request, self._on_close, self._on_drained = on_request, on_close, on_drained
        self._received = b""
        self._backlog: deque[bytes] = deque()  # streamed lines are shared between clients
        self._kept = 0
        self._reading = self._held = self._finished = False
        self.backlog_bytes = 0
        self.closed = False
        self.has_asked = False
        self.streams = 0  # subscriptions and sniffs, which outlive the end of the requests
        client.setblocking(False)
        self._listen(True)

    def answer(self, line: bytes) -> None:
        if self._backlog or (line := self._send(line)):
            self._queue(_Kept(line))

    def stream(self, lines: bytes) -> int:
        """Send whole lines. Returns how many older sends were dropped to make room."""
        if not self._backlog:
            if rest := self._send(lines):
                self._queue(lines if len(rest) == len(lines) else _Kept(rest))
            return 0
        self._queue(lines)
        dropped = oldest = 0
        while self.backlog_bytes > MAX_BACKLOG_BYTES and oldest < len(self._backlog) - 1:
            if type(self._backlog[oldest]) is _Kept:
                oldest += 1
            else:
                self.backlog_bytes -= len(self._backlog[oldest])
                del self._backlog[oldest]
                dropped += 1
        return dropped

    def hold(self) -> None:
        """Leave the next requests until `resume`, while this one's answer is worked out."""
        self._held = True

    def resume(self) -> None:
        self._held = False
        self._loop.call_soon(self._serve)

    def end_stream(self) -> None:
        self.streams -= 1
        self._loop.call_soon(self._serve)

    def hung_up(self) -> bool:
        """Whether the client has closed both directions, which reading cannot tell."""
        return bool(self._conditions())

    def close(self) -> None:
        if self.closed:
            return
        self.closed = True
        self._listen(False)
        self._loop.remove_writer(self._descriptor)
        self._socket.close()
        self._backlog.clear()
        self.backlog_bytes = 0
        self._on_close(self)

    def _conditions(self) -> int:
        poll = select.poll()
        poll.register(self._descriptor, select.POLLHUP | select.POLLERR)
        return sum(events for _, events in poll.poll(0))

    def _listen(self, reading: bool) -> None:
        if reading and not self._reading:
            self._loop.add_reader(self._descriptor, self._receive)
        elif self._reading and not reading:
            self._loop.remove_reader(self._descriptor)
        self._reading = reading

    def _receive(self) -> None:
        try:
            data = self._socket.recv(MAX_REQUEST_BYTES + 1 - len(self._received))
        except BlockingIOError:
            return
        except OSError:
            self.close()
            return
        if not data:
            self._finished = True
            data = b"\n" if self._received else b""  # the last request may lack its newline
        self._received += data
        self._serve()

    def _serve(self) -> None:
        served = 0
        while not (self._kept or self._held or self.closed):
            line, newline, rest = self._received.partition(b"\n")
            if not newline:
                if line or self._finished or not self._reading:
                    self._await_request()
                return
            if served == REQUESTS_PER_TURN:
                self.hold()
                self._loop.call_soon(self.resume)
                break
            served += 1
            self._received = rest
            self._on_request(self, line)
        self._listen(False)

    def _await_request(self) -> None:
        if len(self._received) > MAX_REQUEST_BYTES:
            limit = f"A request may have {MAX_REQUEST_BYTES} bytes."
            self.answer(RequestError("line_too_long", limit).line)
            self.close()
        elif self._finished and (not self.streams or self.hung_up()):
            self.close()
        elif self._received and self._conditions() & select.POLLERR:
            self.close()  # libuv reports a reset once, and would not call again for the rest
        else:
            self._listen(not self._finished)

    def _send(self, data: bytes) -> bytes:
        """Returns what the socket did not take."""
        try:
            return data[self._socket.send(data) :]
        except BlockingIOError:
            return data
        except OSError:
            self.close()
            return b""

    def _queue(self, data: bytes) -> None:
        if not self._backlog:
            self._loop.add_writer(self._descriptor, self._drain)
        self._backlog.append(data)
        self.backlog_bytes += len(data)
        self._kept += type(data) is _Kept

    def _drain(self) -> None:
        try:
            sent = self._socket.sendmsg(islice(self._backlog, LINES_PER_SEND))
        except BlockingIOError:
            return
        except OSError:
            self.close()
            return
        self.backlog_bytes -= sent
        while sent:
            data = self._backlog.popleft()
            self._kept -= type(data) is _Kept
            if sent < len(data):
                self._backlog.appendleft(_Kept(data[sent:]))
                self._kept += 1
                break
            sent -= len(data)
        if not self._backlog:
            self._loop.remove_writer(self._descriptor)
            self._on_drained()
        if not self._reading:
            self._serve()
