"""Seeed's Grove Multichannel Gas Sensor V2: four MOX sensors behind a microcontroller."""

import time

from smbus2 import SMBus

from enose.drivers.config import GroveConfig, per_channel
from enose.drivers.device import Sample
from enose.drivers.divider import sensor_ohms
from enose.drivers.i2c.bus import ERRORS_FOR_FAULT, ChipError, read_bytes, unanswered

HEATERS_ON = 0xFE
SELECT = (0x01, 0x03, 0x05, 0x07)  # GM-102B, GM-302B, GM-502B, GM-702B
TOP_COUNT = 1023
PAUSE_S = 0.001


class GroveMultichannelV2:
    def __init__(self, config: GroveConfig) -> None:
        self.lost_power = False
        self._address = config.address
        self._loads_ohms = per_channel("load_ohms", config.load_ohms, config.channels)
        self._settled = False
        self._unanswered = 0

    def read(self, bus: SMBus) -> Sample:
        try:
            # The board cannot say whether it was reset, so the heaters are asked for each time.
            self._command(bus, HEATERS_ON)
            if not self._settled:  # the first reading after power-up can be wild
                self._counts(bus)
            counts = self._counts(bus)
        except OSError as error:
            self._settled = False
            self._unanswered += unanswered(error)
            self.lost_power |= self._unanswered >= ERRORS_FOR_FAULT
            raise
        self._settled, self._unanswered = True, 0
        return Sample.of(
            "saturated" if count == TOP_COUNT else sensor_ohms(count, TOP_COUNT, load_ohms, "load")
            for count, load_ohms in zip(counts, self._loads_ohms, strict=True)
        )

    def _counts(self, bus: SMBus) -> list[int]:
        counts = []
        for sensor in SELECT:
            self._command(bus, sensor)
            counts.append(int.from_bytes(read_bytes(bus, self._address, 4), "little"))
            time.sleep(PAUSE_S)
        if max(counts) > TOP_COUNT:
            raise ChipError(f"a count of {max(counts):#x} is past 10 bits; check the wiring")
        return counts

    def _command(self, bus: SMBus, command: int) -> None:
        bus.write_byte(self._address, command)
        time.sleep(PAUSE_S)
