"""A microcontroller on a serial port."""

import time
from collections.abc import Callable
from pathlib import Path

from enose.drivers.emulators.terminal import Terminal

BOOTLOADER_TIMEOUT_S = 7.0


class SerialBoard(Terminal):
    """Sends `line(count)` at `rate_hz`; with no `line`, only what is passed to `send`.

    The count starts from 0 at each `plug`. With `start`, the board waits for that command. With
    `poll`, it sends one line for each such command. For `boot_s` it is in a bootloader like an
    Arduino Mega's, which any byte keeps running until there has been a long silence.
    """

    def __init__(
        self,
        path: Path,
        line: Callable[[int], bytes] | None = None,
        rate_hz: float = 10.0,
        *,
        start: bytes = b"",
        poll: bytes = b"",
        boot_s: float = 0.0,
    ) -> None:
        super().__init__(path)
        self.line = line
        self.rate_hz = rate_hz
        self.silent = False
        self.count = 0
        self.received = self.bootloader_bytes = b""
        self._start, self._poll, self._boot_s = start, poll, boot_s
        self._booted_at = self._due_at = 0.0

    def plug(self) -> None:
        self.count, self.received = 0, b""
        self._booted_at = self._due_at = time.monotonic() + self._boot_s
        super().plug()

    def _tick(self) -> float:
        now = time.monotonic()
        if now >= self._due_at:
            self._due_at = max(self._due_at + 1 / self.rate_hz, now)
            if not self._poll:
                self._send_line()
        return self._due_at - now

    def _receive(self, data: bytes) -> None:
        now = time.monotonic()
        if now < self._booted_at:
            self._booted_at = self._due_at = now + BOOTLOADER_TIMEOUT_S
            self.bootloader_bytes += data
            return
        self.received += data
        for _ in range(data.count(self._poll) if self._poll else 0):
            self._send_line()

    def _send_line(self) -> None:
        line = self.line
        if line and not self.silent and self._start in self.received:
            self.send(line(self.count))
            self.count += 1
