"""Bosch's BME680, BME688 and BME690: one MOX film, read at each step of a heater profile."""

import math
import struct
import time
from typing import Annotated, NamedTuple

from msgspec import Meta
from smbus2 import SMBus, i2c_msg

from enose.core.frame import scan_channels
from enose.drivers.config import Name
from enose.drivers.device import Sample
from enose.drivers.i2c.bus import OneChipConfig, Part
from enose.drivers.polling import Chip, ChipError
from enose.drivers.reference import CLIMATE_CHANNELS

PARTS = ("BME680", "BME688", "BME690")  # by the value of VARIANT
CHIP_ID, RESET, VARIANT = 0xD0, 0xE0, 0xF0
FIELDS, SET_POINTS, WAITS, SHARED_WAIT = 0x1D, 0x5A, 0x64, 0x6E
CTRL_GAS, CTRL_HUMIDITY, CTRL_MEASURE = 0x71, 0x72, 0x74
FIELD_BYTES = 17
NEW_DATA, GAS_VALID, HEAT_STABLE = 0x80, 0x20, 0x10
SLEEP, FORCED, PARALLEL = range(3)

# The timing of Bosch's own kit, so that a model from its logs fits this driver.
OVERSAMPLING = 0x54  # temperature twice and pressure 16 times; humidity is once
SHARED_WAIT_CODE = 0x73  # 97 ms, which with the conversions make a cycle
CYCLE_S = 0.1389
HP_354 = ((320, 5), (100, 2), (100, 10), (100, 30), *[(200, 5)] * 3, *[(320, 5)] * 3)
AMBIENT_CELSIUS = 25

FORCED_OVERHEAD_MS = 60  # the conversions' 43 ms, and room to end before the next poll
MAX_FORCED_CYCLES = 29  # the longest wait is 4032 ms
MAX_SCAN_S = 120
MAX_UNWATCHED_S = 2.0  # after that, the steps at hand may be of an earlier scan

# The BME680's corrections to each range of its gas ADC, in percent.
SPAN_ERRORS = {5: -1.0, 7: -0.8, 10: -0.2, 11: -0.5, 13: -1.0}
GAIN_ERRORS = {4: 0.1, 5: 0.7, 7: -0.8, 8: -0.1}

Step = tuple[Annotated[int, Meta(ge=50, le=400)], Annotated[int, Meta(ge=1, le=255)]]


class Bme68xConfig(OneChipConfig, tag="bme68x", kw_only=True):
    usual_addresses = (0x76, 0x77)
    channels: tuple[Name, ...] = ()
    prefix: Name | None = None
    address: int = 0x76
    profile: Annotated[tuple[Step, ...], Meta(min_length=1, max_length=10)] = HP_354

    def __post_init__(self) -> None:
        steps = len(self.profile)
        if not self.channels:
            names = (*scan_channels(steps), *CLIMATE_CHANNELS)
            self.channels = tuple((self.prefix or "") + name for name in names)
        elif self.prefix:
            raise ValueError("`prefix` is for the usual names: give it or `channels`, not both")
        super().__post_init__()
        self.check_address("address", self.address)
        if len(self.channels) not in (steps, steps + 2):
            raise ValueError(
                f"`channels` needs {steps} names, one per step, or {steps + 2} with the climate"
            )
        if self.rate:
            raise ValueError("`rate` cannot be set: a sample takes as long as `profile`")
        if self.period_s > MAX_SCAN_S:
            raise ValueError(f"`profile` takes {self.period_s:.0f} s, and may take {MAX_SCAN_S}")

    @property
    def period_s(self) -> float:
        return CYCLE_S * sum(cycles for _, cycles in self.profile)

    @property
    def boot_s(self) -> float:
        """A scan is known to be over once the next has its first step."""
        return 1.1 * self.period_s + CYCLE_S * self.profile[0][1]

    @staticmethod
    def identify(bus: SMBus, address: int) -> Part | None:
        if bus.read_byte_data(address, CHIP_ID) != 0x61:
            return None
        variant = bus.read_byte_data(address, VARIANT)
        return Part(PARTS[variant], {"address": address}) if variant < len(PARTS) else None

    def chip(self) -> Chip[SMBus]:
        return Bme68x(self)


class Result(NamedTuple):
    step: int
    ohms: float | str
    celsius: float
    humidity: float


class Calibration:
    """From counts to units, by the constants in the chip. Their names are Bosch's."""

    def __init__(self, part: str, registers: bytes) -> None:
        self._part, self._registers = part, registers

    def _at(self, register: int, layout: str) -> tuple[int, ...]:
        return struct.unpack_from(f"<{layout}", self._registers, register)

    def set_point(self, celsius: int) -> int:
        g2, g1, g3 = self._at(0xEB, "hbb")
        value, ranges = self._at(0x00, "bxB")
        ohms = (g1 / 16 + 49) * (1 + celsius * (0.00235 + g2 / 65_536_000))
        ohms += g3 * AMBIENT_CELSIUS / 1024
        code = 3.4 * (ohms * 4 / (4 + (ranges >> 4 & 3)) / (1 + 0.002 * value) - 25)
        return min(max(int(code), 0), 255)

    def result(self, field: bytes) -> Result | None:
        """None for a cycle in which no gas was measured."""
        gas = int.from_bytes(field[13:15] if self._part == "BME680" else field[15:17])
        if not gas & GAS_VALID:
            return None
        ohms = self._ohms(gas >> 6, gas & 15) if gas & HEAT_STABLE else "heater unstable"
        climate = self._climate_690 if self._part == "BME690" else self._climate_68x
        celsius, humidity = climate(int.from_bytes(field[5:8]), int.from_bytes(field[8:10]))
        return Result(field[0] & 15, ohms, celsius, min(max(humidity, 0.0), 100.0))

    def _ohms(self, count: int, gas_range: int) -> float:
        if self._part != "BME680":
            return 1e6 * (1 << 18 - gas_range) / (4096 + 3 * (count - 512))
        error = self._at(0x04, "b")[0] >> 4
        span = (1340 + 5 * error) * (1 + SPAN_ERRORS.get(gas_range, 0) / 100)
        gain = (1 << gas_range) * (1 + GAIN_ERRORS.get(gas_range, 0) / 100)
        return 8e6 / (gain * (1 + (count - 512) / span))

    def _climate_68x(self, temperature: int, humidity: int) -> tuple[float, float]:
        t2, t3 = self._at(0x8A, "hb")
        high2, nibbles, high1, h3, h4, h5, h6, h7, t1 = self._at(0xE1, "BBBbbbBbH")
        h1, h2 = high1 << 4 | nibbles & 15, high2 << 4 | nibbles >> 4
        x = (temperature >> 4) / 16384 - t1 / 1024
        t = (x * t2 + x * x * t3 / 4) / 5120
        u = (humidity - 16 * h1 - h3 * t / 2) * h2 / 2**18
        u *= 1 + h4 * t / 2**14 + h5 * t * t / 2**20
        return t, u + u * u * (h6 / 2**14 + h7 * t / 2**21)

    def _climate_690(self, temperature: int, humidity: int) -> tuple[float, float]:
        t2, t3 = self._at(0x8A, "Hb")
        high5, nibbles, high1, h2, h4, h3, h6, t1 = self._at(0xE1, "bBbbbBBxH")
        h1, h5 = high1 << 4 | nibbles & 15, high5 << 4 | nibbles >> 4
        d = temperature - 256 * t1
        t = d * t2 / 2**30 + d * d * t3 / 2**48
        f = 5120 * t - 76800
        u = (humidity - 64 * h1 - h2 * f / 2**14) * h5 / 2**16
        u *= 1 + h4 * f / 2**26 * (1 + h3 * f / 2**26)
        return t, u * (1 - h6 * u / 2**19)


class Bme68x(Chip[SMBus]):
    """A BME688 or BME690 scans by itself. A BME680 has no such mode, so each step is ordered."""

    poll_s = CYCLE_S  # the chip keeps the results of three cycles

    def __init__(self, config: Bme68xConfig) -> None:
        self._config = config
        self._calibration: Calibration | None = None  # None until the scanning has begun
        self._heater: dict[int, int] = {}  # by register
        self._forced_steps: list[int] = []  # the first is under way
        self._counters: dict[int, int] = {}  # of the last result taken from each field
        self._scan: list[Result] = []
        self._read_at = 0.0
        self._idle_polls = 0

    def read(self, bus: SMBus) -> Sample | None:
        calibration = self._calibration
        if not calibration:
            self._begin(bus)
            return None
        registers = bytes(FIELDS) + self._read(bus, FIELDS, CTRL_MEASURE + 1 - FIELDS)
        now = time.monotonic()
        if now - self._read_at > MAX_UNWATCHED_S:
            self._scan.clear()
        self._read_at = now
        self._idle_polls += 1
        if self._idle_polls * CYCLE_S > 2 * self._config.period_s + 1 or any(
            registers[register] != value for register, value in self._heater.items()
        ):  # it has stalled, was reset, or another program has set it up
            self._begin(bus)
            return None
        fields = self._forced(bus, registers) if self._forced_steps else self._parallel(registers)
        sample, steps = None, len(self._config.profile)
        for result in filter(None, map(calibration.result, fields)):
            self._idle_polls = 0
            if self._scan and result.step < self._scan[-1].step:
                sample = self._end_scan()
            self._scan.append(result)
            if steps == 1:
                sample = self._end_scan()
        return sample

    def rest(self, bus: SMBus) -> None:
        if self._calibration:
            self._write(bus, {CTRL_MEASURE: SLEEP})

    def _begin(self, bus: SMBus) -> None:
        self._calibration, self.lost_power = None, True
        part = self._config.identify(bus, self._config.address)
        if not part:
            raise ChipError(
                "no BME680, BME688 or BME690; a BME280 has the same address, but no gas"
            )
        self.part = part.name
        self._write(bus, {RESET: 0xB6})
        time.sleep(0.010)
        constants = bytearray(256)
        for first, length in ((0x00, 5), (0x8A, 3), (0xE1, 14)):
            constants[first : first + length] = self._read(bus, first, length)
        calibration = Calibration(part.name, bytes(constants))
        self._heater, self._forced_steps, self._counters, self._scan = {}, [], {}, []
        for step, (celsius, cycles) in enumerate(self._config.profile):
            self._heater[SET_POINTS + step] = calibration.set_point(celsius)
            self._heater[WAITS + step] = cycles
            if part.name == "BME680":
                turns = math.ceil(cycles / MAX_FORCED_CYCLES)
                wait_ms = 1000 * CYCLE_S * (cycles // turns) - FORCED_OVERHEAD_MS
                self._heater[WAITS + step] = _wait_code(int(wait_ms))
                self._forced_steps += [step] * turns
        self._write(bus, self._heater | {CTRL_HUMIDITY: 1})
        if self._forced_steps:
            self._force(bus, 0)
        else:
            scanning = 0xA0 | len(self._config.profile)  # with gas, and no pause between scans
            self._write(bus, {SHARED_WAIT: SHARED_WAIT_CODE, CTRL_GAS: scanning})
            self._write(bus, {CTRL_MEASURE: OVERSAMPLING | PARALLEL})
        self._calibration, self._idle_polls = calibration, 0

    def _parallel(self, registers: bytes) -> list[bytes]:
        """The new fields, oldest first. A field may go on claiming to be new after it was read."""
        fields = []
        for start in range(FIELDS, FIELDS + 3 * FIELD_BYTES, FIELD_BYTES):
            field = registers[start : start + FIELD_BYTES]
            if field[0] & NEW_DATA and field[1] != self._counters.get(start):
                self._counters[start] = field[1]
                fields.append(field)
        return sorted(fields, key=lambda field: (field[1] - fields[0][1] + 128) % 256)

    def _forced(self, bus: SMBus, registers: bytes) -> list[bytes]:
        if registers[CTRL_MEASURE] & 3 != SLEEP:
            return []
        steps = self._forced_steps[1:] + self._forced_steps[:1]
        self._force(bus, steps[0])
        self._forced_steps = steps
        return [registers[FIELDS : FIELDS + FIELD_BYTES]] if registers[FIELDS] & NEW_DATA else []

    def _force(self, bus: SMBus, step: int) -> None:
        self._write(bus, {CTRL_GAS: 0x10 | step, CTRL_MEASURE: OVERSAMPLING | FORCED})

    def _end_scan(self) -> Sample:
        scan, self._scan = self._scan, []
        ohms = {result.step: result.ohms for result in scan}
        results = [ohms.get(step, "invalid") for step in range(len(self._config.profile))]
        results += scan[-1].celsius, scan[-1].humidity
        return Sample.of(results[: len(self._config.channels)])

    def _read(self, bus: SMBus, register: int, length: int) -> bytes:
        """In one transfer, which SMBus's calls limit to 32 bytes."""
        reply = i2c_msg.read(self._config.address, length)
        bus.i2c_rdwr(i2c_msg.write(self._config.address, [register]), reply)
        return bytes(reply)

    def _write(self, bus: SMBus, values: dict[int, int]) -> None:
        for register, value in values.items():
            bus.write_byte_data(self._config.address, register, value)


def _wait_code(milliseconds: int) -> int:
    """Six bits, times the power of four in the top two."""
    power = next(power for power in range(4) if milliseconds >> 2 * power < 64)
    return power << 6 | milliseconds >> 2 * power
