"""An SGP40 or SGP41."""

import time
from collections.abc import Callable

from enose.drivers.emulators.i2c_bus import nack
from enose.drivers.i2c.sensirion import crc8


class EmulatedSgp4x:
    """`ticks()` gives VOC and NOx. The first measurement with a cold heater gives neither.

    It acknowledges no unknown command, no wrong CRC, and nothing while it is busy. Conditioning
    goes on until a measurement or heater-off ends it, and more than 10 s of it leave it `damaged`.
    """

    def __init__(self, ticks: Callable[[], tuple[int, int]], part: str = "SGP41") -> None:
        self.ticks = ticks
        self.healthy = True
        self.heating = False
        self.commands: list[bytes] = []
        self.conditioning_since: float | None = None
        self.conditionings_s: list[float] = []  # of those that have ended
        self._has_nox = part == "SGP41"
        self._reply: list[int] = []
        self._ready_at = 0.0

    @property
    def damaged(self) -> bool:
        now = time.monotonic()
        return max(now - (self.conditioning_since or now), 0, *self.conditionings_s) > 10

    def write(self, data: bytes) -> None:
        now = time.monotonic()
        words = [data[start : start + 2] for start in range(2, len(data), 3)]
        if now < self._ready_at or bytes(map(crc8, words)) != data[4::3]:
            raise nack()
        match data[:2].hex(), len(words), self._has_nox:
            case ("260f", 2, False) | ("2619", 2, True):
                reply = list(self.ticks() if self.heating else (9, 9))[: 1 + self._has_nox]
                takes_s = 0.05 if self._has_nox else 0.03
                self._heat(True, now)
            case "2612", 2, True:
                reply, takes_s = [self.ticks()[0]], 0.05
                self.heating, self.conditioning_since = True, self.conditioning_since or now
            case "3615", 0, _:
                reply, takes_s = [], 0.001
                self._heat(False, now)
            case "280e", 0, _:
                failure = 0xD401 if self._has_nox else 0x4B00
                reply, takes_s = [0xD400 if self.healthy else failure], 0.32
            case "202f", 0, _:
                reply, takes_s = [0x0240 if self._has_nox else 0x3220], 0.001
            case _:
                raise nack()
        self.commands.append(data)
        self._reply, self._ready_at = reply, now + takes_s

    def read(self, length: int) -> bytes:
        if not self._reply or time.monotonic() < self._ready_at:
            raise nack()
        words, self._reply = [word.to_bytes(2) for word in self._reply], []
        return b"".join(word + bytes([crc8(word)]) for word in words).ljust(length, b"\xff")[
            :length
        ]

    def _heat(self, on: bool, now: float) -> None:
        if self.conditioning_since:
            self.conditionings_s.append(now - self.conditioning_since)
        self.heating, self.conditioning_since = on, None
