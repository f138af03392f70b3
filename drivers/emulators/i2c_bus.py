"""An I²C bus under the real smbus2.

`attach` replaces the one system call that smbus2 makes. On a pseudo-terminal, the replacement does
the kernel's part: it turns each call into the bytes that would be on the wire, and passes them to
the EmulatedBus at the far end, which may be in another process.
"""

import ctypes
import errno
import fcntl
import os
import termios
import time
from pathlib import Path
from typing import Any, Protocol

from smbus2 import smbus2

from enose.drivers.emulators.terminal import Terminal

_addresses: dict[int, int] = {}  # by descriptor, as set by I2C_SLAVE


class EmulatedChip(Protocol):
    def write(self, data: bytes) -> None: ...

    def read(self, length: int) -> bytes: ...


def nack() -> OSError:
    return OSError(errno.EREMOTEIO, os.strerror(errno.EREMOTEIO))


class EmulatedBus(Terminal):
    """Give its `path` as a device's `bus`. Chips may be added and removed at any time."""

    def __init__(self, path: Path, chips: dict[int, EmulatedChip] | None = None) -> None:
        super().__init__(path)
        self.chips = chips or {}
        self.stuck = False
        self.stuck_errno = errno.ETIMEDOUT  # after a second; a Pi may also give others, at once
        self.transfers = 0
        self.failing: set[int] = set()  # the numbers of transfers that are not acknowledged

    def _receive(self, data: bytes) -> None:
        address, length, written = data[0], data[1], data[2:]
        self.transfers += 1
        try:
            if self.stuck:
                time.sleep(1.0 if self.stuck_errno == errno.ETIMEDOUT else 0)
                raise OSError(self.stuck_errno, "")
            chip = self.chips.get(address)
            if chip is None or self.transfers in self.failing:
                raise nack()
            if written:
                chip.write(written)
            self.send(b"\0" + (chip.read(length) if length else b""))
        except OSError as error:
            self.send(bytes([error.errno or errno.EIO]))


def attach() -> None:
    """Let smbus2 in this process open emulated buses, besides real ones."""
    smbus2.ioctl = _ioctl  # type: ignore[attr-defined]


def _ioctl(fd: int, request: int, argument: Any) -> None:
    if request == smbus2.I2C_FUNCS and os.isatty(fd):
        _addresses[fd] = 0
        argument.value = smbus2.I2cFunc.I2C | smbus2.I2cFunc.SMBUS_EMUL
    elif request == smbus2.I2C_FUNCS or fd not in _addresses:
        _addresses.pop(fd, None)
        fcntl.ioctl(fd, request, argument)
    elif request in (smbus2.I2C_SLAVE, smbus2.I2C_SLAVE_FORCE):
        _addresses[fd] = argument
    elif request == smbus2.I2C_RDWR:
        for message in argument.msgs[: argument.nmsgs]:
            if message.flags & smbus2.I2C_M_RD:
                reply = _transfer(fd, message.addr, b"", message.len)
                ctypes.memmove(message.buf, reply, len(reply))
            else:
                _transfer(fd, message.addr, bytes(message), 0)
    else:
        _smbus_call(fd, argument)


def _smbus_call(fd: int, call: Any) -> None:
    # The union's byte, word (low byte first) and block (its length first) all start at block[0].
    block = call.data.contents.block
    reading = call.read_write == smbus2.I2C_SMBUS_READ
    command = bytes([call.command])
    match call.size:
        case smbus2.I2C_SMBUS_QUICK:
            command, first, length = b"", 0, 0
        case smbus2.I2C_SMBUS_BYTE:
            command, first, length = (b"", 0, 1) if reading else (command, 0, 0)
        case smbus2.I2C_SMBUS_BYTE_DATA:
            first, length = 0, 1
        case smbus2.I2C_SMBUS_WORD_DATA:
            first, length = 0, 2
        case smbus2.I2C_SMBUS_I2C_BLOCK_DATA:
            first, length = 1, block[0]
        case _:
            raise OSError(errno.EOPNOTSUPP, os.strerror(errno.EOPNOTSUPP))
    if reading:
        block[first : first + length] = _transfer(fd, _addresses[fd], command, length)
    else:
        _transfer(fd, _addresses[fd], command + bytes(block[first : first + length]), 0)


def _transfer(fd: int, address: int, written: bytes, length: int) -> bytes:
    fcntl.flock(fd, fcntl.LOCK_EX)  # one transfer at a time, as on a real adapter
    try:
        termios.tcflush(fd, termios.TCIFLUSH)  # a reply to a process that has died
        os.write(fd, bytes([address, length]) + written)
        reply = os.read(fd, 1 + length) or bytes([errno.ENODEV])
    except termios.error:
        reply = bytes([errno.ENODEV])
    finally:
        fcntl.flock(fd, fcntl.LOCK_UN)
    if reply[0]:
        raise OSError(reply[0], os.strerror(reply[0]))
    return reply[1:]
