"""Seeed's Grove Multichannel Gas Sensor V2: four MOX sensors behind a microcontroller."""

import time
from typing import Annotated

from msgspec import Meta
from smbus2 import SMBus

from enose.drivers.config import Name, Positive, per_channel
from enose.drivers.device import Sample
from enose.drivers.divider import sensor_ohms
from enose.drivers.i2c.bus import OneChipConfig, Part, read_bytes
from enose.drivers.polling import Chip, ChipError

HEATERS_ON = 0xFE
SELECT = (0x01, 0x03, 0x05, 0x07)  # GM-102B, GM-302B, GM-502B, GM-702B
TOP_COUNT = 1023
PAUSE_S = 0.001


class GroveConfig(OneChipConfig, tag="grove_multichannel_v2", kw_only=True):
    usual_addresses = (0x08,)  # its firmware can be given another
    channels: Annotated[tuple[Name, ...], Meta(min_length=4, max_length=4)] = (
        "gm102b",
        "gm302b",
        "gm502b",
        "gm702b",
    )
    address: Annotated[int, Meta(ge=0x03, le=0x77)] = 0x08
    rate: Annotated[float, Meta(ge=0.016, le=50)] = 10.0
    load_ohms: Positive | tuple[Positive, ...] = 10_000.0

    def __post_init__(self) -> None:
        super().__post_init__()
        per_channel("load_ohms", self.load_ohms, self.channels)

    @staticmethod
    def identify(bus: SMBus, address: int) -> Part | None:
        """It has no ID, but few chips answer with four bytes that hold a count of 10 bits."""
        if any(_count(bus, address, sensor) > TOP_COUNT for sensor in SELECT):
            return None
        return Part("Grove Multichannel Gas Sensor V2", {"address": address})

    def chip(self) -> Chip[SMBus]:
        return GroveMultichannelV2(self)


class GroveMultichannelV2(Chip[SMBus]):
    def __init__(self, config: GroveConfig) -> None:
        self._address = config.address
        self._loads_ohms = per_channel("load_ohms", config.load_ohms, config.channels)
        self._settled = False

    def read(self, bus: SMBus) -> Sample:
        settled, self._settled = self._settled, False
        # The board cannot say whether it was reset, so the heaters are asked for each time.
        _command(bus, self._address, HEATERS_ON)
        if not settled:  # the first reading after power-up can be wild
            self._counts(bus)
        counts = self._counts(bus)
        self._settled = True
        return Sample.of(
            "saturated" if count == TOP_COUNT else sensor_ohms(count, TOP_COUNT, load_ohms, "load")
            for count, load_ohms in zip(counts, self._loads_ohms, strict=True)
        )

    def lose(self) -> None:
        self.lost_power = True

    def _counts(self, bus: SMBus) -> list[int]:
        counts = [_count(bus, self._address, sensor) for sensor in SELECT]
        if max(counts) > TOP_COUNT:
            raise ChipError(f"a count of {max(counts):#x} is past 10 bits; check the wiring")
        return counts


def _count(bus: SMBus, address: int, sensor: int) -> int:
    _command(bus, address, sensor)
    count = int.from_bytes(read_bytes(bus, address, 4), "little")
    time.sleep(PAUSE_S)
    return count


def _command(bus: SMBus, address: int, command: int) -> None:
    bus.write_byte(address, command)
    time.sleep(PAUSE_S)
