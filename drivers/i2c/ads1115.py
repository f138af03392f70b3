"""Sensors in dividers on up to four ADS1115, which convert at the same time."""

import time
from itertools import zip_longest

from smbus2 import SMBus

from enose.drivers.config import (
    ADS1115_CONVERSION_RATES,
    ADS1115_FULL_SCALES_VOLTS,
    Ads1115Config,
    per_channel,
)
from enose.drivers.device import Sample
from enose.drivers.divider import sensor_ohms
from enose.drivers.i2c.bus import ChipError, unanswered
from enose.drivers.i2c.register import Register

RESULT, CONFIG = 0, 1
START = IDLE = 0x8000  # one bit: written, it starts a conversion; read, it says that none runs
SINGLE_ENDED, SINGLE_SHOT, COMPARATOR_OFF = 0x4000, 0x0100, 0x0003
POWER_ON_CONFIG = 0x8583
OFFSET_CODES = 8  # a grounded input reads within a few codes of zero
CONVERSION_DEADLINE_S = 0.3  # the slowest conversion takes 139 ms
SUPPLY_TOLERANCE = 0.2


class Ads1115:
    def __init__(self, config: Ads1115Config) -> None:
        self.lost_power = False
        self._config = config
        self._volts_per_code = config.full_scale_volts / 32768
        # An input clamps at the chip's own supply, which may be well below the top code.
        self._top_code = min(32767, int(0.99 * config.adc_volts / self._volts_per_code))
        self._conversion_s = 1.1 / config.conversion_rate  # the chip's clock may be 10% slow
        self._dividers = list(
            zip(
                per_channel("load_ohms", config.load_ohms, config.channels),
                per_channel("across", config.across, config.channels),
                per_channel("input_ratio", config.input_ratio, config.channels),
                strict=True,
            )
        )
        settings = (
            (START | SINGLE_ENDED | SINGLE_SHOT | COMPARATOR_OFF)
            | ADS1115_FULL_SCALES_VOLTS.index(config.full_scale_volts) << 9
            | ADS1115_CONVERSION_RATES.index(config.conversion_rate) << 5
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
        config = self._config
        supply_volts = config.supply_volts
        if config.supply_input is not None:
            if self._addresses[-1] in errors:
                raise errors[self._addresses[-1]]
            supply_volts = codes[-1] * self._volts_per_code / config.supply_ratio
            if abs(supply_volts / config.supply_volts - 1) > SUPPLY_TOLERANCE:
                self.lost_power = True
                raise ChipError(
                    f"the sensors' supply reads {supply_volts:.1f} V; check it and `supply_ratio`",
                    "bad supply",
                )
        results: list[float | str] = []
        for code, address, (load_ohms, across, ratio) in zip(
            codes, self._addresses, self._dividers, strict=False
        ):
            step_volts = self._volts_per_code / ratio
            result: float | str = code * step_volts
            if load_ohms:
                margin = OFFSET_CODES * step_volts
                result = sensor_ohms(code * step_volts, supply_volts, load_ohms, across, margin)
            if address in errors:
                result = "no answer" if unanswered(errors[address]) else "garbled"
            elif abs(code) >= self._top_code and not isinstance(result, str):
                result = "saturated"
            results.append(result)
        return Sample.of(results)
