"""A BME680, BME688 or BME690, register by register. It shares no constant with the driver."""

import struct
import time
from bisect import bisect_left
from collections.abc import Callable

_VARIANTS = {"BME680": 0, "BME688": 1, "BME690": 2}
_OVERSAMPLING = (0, 1, 2, 4, 8, 16, 16, 16)


class EmulatedBme68x:
    """`ohms(step)` gives the film's resistance. Its constants and its climate's counts are fixed.

    They make 26.540 °C and 53.094 %RH, or on a BME690 24.653 °C and 49.082 %RH. Bosch leaves open
    what `sticky` and `gas_each_cycle` decide: whether a result stays marked as new once it was
    read, and whether the earlier cycles of a step carry a gas value.
    """

    def __init__(
        self,
        ohms: Callable[[int], float],
        part: str = "BME688",
        *,
        sticky: bool = True,
        gas_each_cycle: bool = False,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self.ohms = ohms
        self.flags: dict[int, int] = {}  # by step, in place of "valid and stable"
        self.gas_bytes: bytes | None = None  # if set, they are sent in place of the measurement
        self._part, self._sticky, self._gas_each_cycle = part, sticky, gas_each_cycle
        self._clock = clock
        self.reset()

    def reset(self) -> None:
        self.registers = bytearray(256)
        self.registers[0xD0], self.registers[0xF0] = 0x61, _VARIANTS[self._part]
        self.registers[0x00:0x05] = 45, 0, 0x16, 0, 0xF3
        struct.pack_into("<hbb", self.registers, 0xEB, -12000, -30, 18)
        if self._part == "BME690":
            struct.pack_into("<Hb", self.registers, 0x8A, 19500, -7)
            self.registers[0xE1:0xEB] = bytes.fromhex("168c12 00 1e 1e 4b 00 6c6b")
        else:
            struct.pack_into("<hb", self.registers, 0x8A, 26500, 3)
            self.registers[0xE1:0xEB] = bytes.fromhex("3fce2e 00 2d 14 78 9c 9065")
        self._pointer = self._results = self._step = self._cycles = 0
        self._due_at = 0.0

    @property
    def mode(self) -> int:
        return self.registers[0x74] & 3

    def write(self, data: bytes) -> None:
        """Pairs of a register and its value. Settings are taken only in sleep."""
        self._advance()
        self._pointer = data[0]
        for register, value in zip(data[::2], data[1::2], strict=False):
            if (register, value) == (0xE0, 0xB6):
                self.reset()
            elif register == 0x74:
                self._set_mode(value)
            elif 0x50 <= register <= 0x75 and not self.mode:
                self.registers[register] = value

    def read(self, length: int) -> bytes:
        self._advance()
        data = bytes(self.registers[self._pointer : self._pointer + length])
        for field in (0x1D, 0x2E, 0x3F):
            if not self._sticky and 0 <= field - self._pointer < length:
                self.registers[field] &= 0x7F
        return data

    def _set_mode(self, value: int) -> None:
        # A BME680's data sheet knows only forced mode.
        self.registers[0x74] = value & ~3 if self._part == "BME680" and value & 2 else value
        self._step, self._cycles = self.registers[0x71] & 15 if self.mode == 1 else 0, 0
        self._due_at = self._clock() + self._cycle_s()

    def _cycle_s(self) -> float:
        codes = self.registers[0x72], self.registers[0x74] >> 2, self.registers[0x74] >> 5
        conversion_ms = 1.963 * sum(_OVERSAMPLING[code & 7] for code in codes) + 4.293
        if self.mode == 1:
            return (conversion_ms + 1 + _wait(self.registers[0x64 + self._step])) / 1000
        return (conversion_ms + 0.477 * _wait(self.registers[0x6E])) / 1000

    def _advance(self) -> None:
        while self.mode and self._clock() >= self._due_at:
            if self.mode == 1:
                self._store(0x1D, with_gas=True)
                self.registers[0x74] &= ~3
                return
            self._cycles += 1
            last = self._cycles >= self.registers[0x64 + self._step]
            self._store(0x1D + 17 * (self._results % 3), with_gas=last or self._gas_each_cycle)
            self._results += 1
            if last:
                self._step, self._cycles = (self._step + 1) % (self.registers[0x71] & 15 or 1), 0
            self._due_at += self._cycle_s()

    def _store(self, start: int, with_gas: bool) -> None:
        old = self._part == "BME680"
        field = bytearray(17)
        field[0:2] = 0x80 | self._step, self._results % 256
        field[5:10] = bytes.fromhex("802c80 6d60" if self._part == "BME690" else "7a1200 55f0")
        if with_gas and self.registers[0x71] & (0x10 if old else 0x20):
            heating = not self.registers[0x70] & 8 and self.registers[0x5A + self._step]
            flags = self.flags.get(self._step, 0x30 if heating else 0x20)
            at = 13 if old else 15
            field[at : at + 2] = self.gas_bytes or (self._gas_code() | flags).to_bytes(2)
        self.registers[start : start + 17] = field

    def _gas_code(self) -> int:
        """The first range in which the count is not past the middle by much."""
        ohms = self.ohms(self._step)
        middle_ohms = 8e6 if self._part == "BME680" else 64e6
        gas_range = bisect_left(range(15), True, key=lambda r: middle_ohms / 2**r / ohms < 1.3)
        ratio = middle_ohms / 2**gas_range / ohms
        if self._part == "BME680":
            gain = {4: 1.001, 5: 1.007, 7: 0.992, 8: 0.999}.get(gas_range, 1)
            span = 1335 * {5: 0.99, 7: 0.992, 10: 0.998, 11: 0.995, 13: 0.99}.get(gas_range, 1)
            count = 512 + (ratio / gain - 1) * span
        else:
            count = 512 + (ratio - 1) * 4096 / 3
        return min(max(round(count), 0), 1023) << 6 | gas_range


def _wait(code: int) -> int:
    return (code & 63) << 2 * (code >> 6)
