"""An SHT3x and an SHT4x. `climate()` gives degrees Celsius and percent relative humidity."""

import time
from collections.abc import Callable

from enose.drivers.emulators.i2c_bus import nack
from enose.drivers.i2c.sensirion import crc8


class EmulatedSht3x:
    """It acknowledges no unknown command, and no read before a measurement has ended."""

    _measure = b"\x24\x00"
    _identify = b"\xf3\x2d"  # the status; of an SHT4x, its serial number
    _other_commands: tuple[bytes, ...] = (b"\x30\xa2", b"\x30\x93", b"\x30\x66")
    _measurement_s = 0.015
    _humidity_offset, _humidity_span = 0, 100

    def __init__(self, climate: Callable[[], tuple[float, float]]) -> None:
        self.climate = climate
        self.reply: bytes | None = None  # if set, it is sent in place of the measurement
        self._ready_at: float | None = None
        self._identifying = False

    def write(self, data: bytes) -> None:
        self._identifying = data == self._identify
        if self._identifying:
            self._ready_at = time.monotonic()
        elif data == self._measure:
            self._ready_at = time.monotonic() + self._measurement_s
        elif data not in self._other_commands:
            raise nack()

    def read(self, length: int) -> bytes:
        if self._ready_at is None or time.monotonic() < self._ready_at:
            raise nack()
        self._ready_at = None
        if self._identifying:
            return bytes.fromhex("8010e1 beef92")[:length]
        celsius, humidity = self.climate()
        shares = (celsius + 45) / 175, (humidity - self._humidity_offset) / self._humidity_span
        words = [round(65535 * share).to_bytes(2) for share in shares]
        return (self.reply or b"".join(word + bytes([crc8(word)]) for word in words))[:length]


class EmulatedSht4x(EmulatedSht3x):
    _measure = b"\xfd"
    _identify = b"\x89"
    _other_commands = (b"\x94",)
    _measurement_s = 0.0083
    _humidity_offset, _humidity_span = -6, 125
