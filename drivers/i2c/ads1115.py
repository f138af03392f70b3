"""Sensors in dividers on up to four ADS1115, which convert at the same time."""

import time
from itertools import zip_longest
from typing import Annotated

from msgspec import Meta
from smbus2 import SMBus

from enose.drivers.config import (
    Across,
    Names,
    Positive,
    Rate,
    check_choice,
    check_distinct,
)
from enose.drivers.device import Sample
from enose.drivers.divider import Dividers
from enose.drivers.i2c.bus import I2cConfig, Part, unanswered
from enose.drivers.i2c.register import Register
from enose.drivers.polling import Chip, ChipError
from enose.drivers.reference import MOX_CHANNELS

ADDRESSES = (0x48, 0x49, 0x4A, 0x4B)
FULL_SCALES_VOLTS = (6.144, 4.096, 2.048, 1.024, 0.512, 0.256)
CONVERSION_RATES = (8, 16, 32, 64, 128, 250, 475, 860)
RESULT, CONFIG, LOW_LIMIT, HIGH_LIMIT = range(4)
START = IDLE = 0x8000  # one bit: written, it starts a conversion; read, it says that none runs
SINGLE_ENDED, SINGLE_SHOT, COMPARATOR_OFF = 0x4000, 0x0100, 0x0003
POWER_ON_CONFIG = 0x8583
OFFSET_CODES = 8  # a grounded input reads within a few codes of zero
CONVERSION_DEADLINE_S = 0.3  # the slowest conversion takes 139 ms


Input = Annotated[int, Meta(ge=0, le=15)]


class Ads1115Config(I2cConfig, tag="ads1115", kw_only=True):
    usual_addresses = ADDRESSES
    channels: Names = MOX_CHANNELS
    addresses: tuple[int, ...] = ADDRESSES
    inputs: tuple[Input, ...] | None = None  # 0 to 3 on the first chip, 4 to 7 on the second...
    rate: Rate = 10.0
    load_ohms: Positive | tuple[Positive | None, ...] | None = 10_000.0
    across: Across | tuple[Across, ...] = "load"
    supply_volts: Positive = 5.0
    supply_input: Input | None = None
    supply_ratio: Positive = 0.5
    input_ratio: Positive | tuple[Positive, ...] = 1.0
    adc_volts: Annotated[float, Meta(ge=2.0, le=5.5)] = 3.3
    full_scale_volts: float = 4.096
    conversion_rate: int = 128

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("full_scale_volts", self.full_scale_volts, FULL_SCALES_VOLTS)
        check_choice("conversion_rate", self.conversion_rate, CONVERSION_RATES)
        check_distinct("addresses", [hex(address) for address in self.addresses])
        for address in self.addresses:
            self.check_address("addresses", address)
        if max(self.wired_inputs) >= 4 * len(self.addresses):
            raise ValueError(
                f"each chip has 4 inputs, so `addresses` needs {max(self.wired_inputs) // 4 + 1}"
            )
        chips = [number // 4 for number in self.wired_inputs]
        fastest = self.conversion_rate / 1.1 / max(map(chips.count, chips))
        if self.rate > fastest:
            raise ValueError(
                f"`rate` can be {fastest:.3g} at most: lower it, or raise `conversion_rate`"
            )

    @property
    def wired_inputs(self) -> tuple[int, ...]:
        return Dividers(self).inputs

    @property
    def wired_addresses(self) -> list[int]:
        return sorted({self.addresses[number // 4] for number in self.wired_inputs})

    @staticmethod
    def identify(bus: SMBus, address: int) -> Part | None:
        """It has no ID, but its comparator's limits start at the two ends of the scale."""
        limits = [Register(address, limit, 2).read(bus) for limit in (LOW_LIMIT, HIGH_LIMIT)]
        if limits != [b"\x80\x00", b"\x7f\xff"]:
            return None
        first = 4 * ADDRESSES.index(address) + 1
        channels = [f"m{number}" for number in range(first, first + 4)]
        return Part("ADS1115", {"addresses": [address], "channels": channels})

    def chip(self) -> Chip[SMBus]:
        return Ads1115(self)


class Ads1115(Chip[SMBus]):
    def __init__(self, config: Ads1115Config) -> None:
        self._config = config
        self._volts_per_code = config.full_scale_volts / 32768
        # An input clamps at the chip's own supply, which may be well below the top code.
        self._top_code = min(32767, int(0.99 * config.adc_volts / self._volts_per_code))
        self._conversion_s = 1.1 / config.conversion_rate  # the chip's clock may be 10% slow
        self._dividers = Dividers(config)
        settings = (
            (START | SINGLE_ENDED | SINGLE_SHOT | COMPARATOR_OFF)
            | FULL_SCALES_VOLTS.index(config.full_scale_volts) << 9
            | CONVERSION_RATES.index(config.conversion_rate) << 5
        )
        chips: dict[int, list[tuple[int, int, int]]] = {}
        for index, number in enumerate(config.wired_inputs):
            address = config.addresses[number // 4]
            chips.setdefault(address, []).append((index, address, settings | number % 4 << 12))
        self._first_words = {address: inputs[0][2] for address, inputs in chips.items()}
        self._addresses = [config.addresses[number // 4] for number in config.wired_inputs]
        # A round converts one input of each chip.
        self._rounds = [list(filter(None, inputs)) for inputs in zip_longest(*chips.values())]
        self._configs = {address: Register(address, CONFIG, 2) for address in chips}
        self._results = {address: Register(address, RESULT, 2) for address in chips}
        self._ready: set[int] = set()
        self._read_at = 0.0

    def read(self, bus: SMBus) -> Sample:
        errors = self._prepare(bus)
        codes = [0] * len(self._addresses)
        for conversions in self._rounds:
            for _, address, word in conversions:
                try:
                    if address not in errors:
                        self._configs[address].write(bus, word.to_bytes(2))
                except OSError as error:
                    errors[address] = self._of_one_chip(error)
            time.sleep(self._conversion_s)
            for index, address, word in conversions:
                try:
                    if address not in errors:
                        self._await(bus, address, word)
                        result = self._results[address].read(bus)
                        codes[index] = int.from_bytes(result, signed=True)
                except OSError as error:
                    errors[address] = self._of_one_chip(error)
        self._ready = self._first_words.keys() - errors.keys()
        self._read_at = time.monotonic()
        if not self._ready:
            raise next(iter(errors.values()))
        return self._convert(codes, errors)

    def _prepare(self, bus: SMBus) -> dict[int, OSError]:
        """Bring each doubtful chip to rest: one that is busy ignores a start, without a sign."""
        if time.monotonic() - self._read_at > 1.0:  # long enough to hide a loss of power
            self._ready.clear()
        errors = {}
        for address in self._first_words.keys() - self._ready:
            word = self._first_words[address]
            try:
                found = int.from_bytes(self._configs[address].read(bus))
                self.lost_power |= found == POWER_ON_CONFIG
                self._configs[address].write(bus, word.to_bytes(2))
                time.sleep(self._conversion_s)
                self._await(bus, address, word)
            except OSError as error:
                errors[address] = self._of_one_chip(error)
        return errors

    def _of_one_chip(self, error: OSError) -> OSError:
        """An error of the whole bus ends the sample, since each further call would wait too."""
        if not (isinstance(error, ChipError) or unanswered(error)):
            self._ready.clear()
            raise error
        return error

    def _await(self, bus: SMBus, address: int, word: int) -> None:
        """Until the chip is idle, its result register holds the previous input's value."""
        deadline = time.monotonic() + CONVERSION_DEADLINE_S
        while True:
            late = time.monotonic() > deadline
            found = int.from_bytes(self._configs[address].read(bus))
            if found == word:
                return
            if found | IDLE != word:
                raise ChipError(
                    f"{address:#04x} holds {found:#06x} after {word:#06x} was written; check that"
                    " it is an ADS1115, and that no other program uses it"
                )
            if late:
                raise ChipError(
                    f"{address:#04x} never ends a conversion; check its power", "frozen"
                )
            time.sleep(self._conversion_s / 8)

    def _convert(self, codes: list[int], errors: dict[int, OSError]) -> Sample:
        if self._config.supply_input is not None and self._addresses[-1] in errors:
            raise errors[self._addresses[-1]]
        results = self._dividers.convert(
            [code * self._volts_per_code for code in codes],
            [abs(code) >= self._top_code for code in codes],
            OFFSET_CODES * self._volts_per_code,
        )
        for index, address in enumerate(self._addresses):
            if address in errors:
                results[index] = "no answer" if unanswered(errors[address]) else "garbled"
        return Sample.of(results)
