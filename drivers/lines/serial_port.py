"""A board on a serial port. pyserial sets the port up; its line reads are too slow to use."""

import errno
import fcntl
import glob
import os
import termios
from asyncio import AbstractEventLoop
from contextlib import suppress
from typing import Annotated, Literal

import serial
from msgspec import Meta

from enose.drivers.config import Text
from enose.drivers.device import MIN_TIMEOUT_S, Device, Listener
from enose.drivers.lines.config import LinesConfig
from enose.drivers.lines.device import Connection, LineDevice

_NEWLINES = {"lf": "\n", "crlf": "\r\n", "cr": "\r", "none": ""}
# Their major numbers. One stays closed to others even after a crash, and so to our restart.
_PSEUDO_TERMINALS = range(136, 144)
_ADVICE = {
    "absent": "check the cable, and that `port` is listed in /dev/serial/by-id or by-path",
    "no permission": "add the user to the group dialout",
    "silent": "check the board's power, and whether it needs `start`, `poll`, `boot` or `rate`",
}


class SerialConfig(LinesConfig, tag="serial", kw_only=True):
    port: Text
    baud: Annotated[int, Meta(ge=50, le=12_000_000)] = 115200
    start: Text | tuple[Text, ...] = ()
    poll: Text | None = None
    newline: Literal["lf", "crlf", "cr", "none"] = "lf"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.poll and not self.rate:
            raise ValueError("`poll` needs `rate`: how many times a second to send it")

    @property
    def boot_s(self) -> float:
        return self.boot + (MIN_TIMEOUT_S if self.start or self.poll else 0.0)

    @property
    def places(self) -> list[str]:
        return [self.port]

    def device(self, loop: AbstractEventLoop, listener: Listener) -> Device:
        return SerialDevice(self, loop, listener)


class SerialDevice(LineDevice):
    config: SerialConfig
    _in_flight_s = 0.25

    def _open(self) -> Connection:
        path = self.config.port
        if "*" in path:
            matches = sorted(glob.glob(path))  # noqa: PTH207
            if not matches:
                raise OSError(errno.ENOENT, path)
            if len(matches) > 1:
                raise ValueError(f"matches {' and '.join(matches[:3])}; name one of them")
            path = matches[0]
        try:
            port = serial.Serial(path, self.config.baud, exclusive=True)
        except serial.SerialException as error:
            if error.errno is None:
                raise ValueError("not a serial port; a named pipe takes `driver: pipe`") from error
            raise
        try:
            _keep_to_ourselves(port.fileno())
        except (OSError, termios.error):
            port.close()
            raise
        with suppress(ValueError):  # FTDI adapters otherwise hold bytes back for 16 ms
            port.set_low_latency_mode(True)
        return port

    def _advice(self, reason: str) -> str:
        return _ADVICE[reason]

    def _greet(self) -> None:
        start = self.config.start
        for command in (start,) if isinstance(start, str) else start:
            self._send(command)
        self._poll()

    def _poll(self) -> None:
        if self.config.poll and self.config.rate:
            self._after(1 / self.config.rate, self._poll)
            self._send(self.config.poll)

    def _send(self, command: str) -> None:
        # A full buffer means that the board is not listening, and a dead port shows on reading.
        if self._connection and self._booted:
            with suppress(OSError):
                os.write(self._fd, (command + _NEWLINES[self.config.newline]).encode())

    def _disconnect(self) -> None:
        if self._connection:
            with suppress(termios.error):  # closing would wait up to 30 s for unsent commands
                termios.tcflush(self._fd, termios.TCOFLUSH)
            with suppress(OSError):  # it would last for as long as anybody has the port open
                fcntl.ioctl(self._fd, termios.TIOCNXCL)
        super()._disconnect()


def _keep_to_ourselves(fd: int) -> None:
    """pyserial's lock is only advice, which `cat` does not take."""
    settings = termios.tcgetattr(fd)
    settings[-1][termios.VMIN] = 1  # else a read that another reader beat looks like a hang-up
    termios.tcsetattr(fd, termios.TCSANOW, settings)
    if os.major(os.fstat(fd).st_rdev) not in _PSEUDO_TERMINALS:
        fcntl.ioctl(fd, termios.TIOCEXCL)
