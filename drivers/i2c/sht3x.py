"""Temperature and humidity from an SHT30, SHT31 or SHT35."""

import time
from contextlib import suppress

from smbus2 import SMBus

from enose.drivers.device import Sample
from enose.drivers.i2c.bus import Part
from enose.drivers.i2c.sensirion import ShtConfig, read_climate, read_words
from enose.drivers.polling import Chip

MEASURE = (0x24, 0x00)  # without clock stretching, which a Pi's controller gets wrong
LEAVE_PERIODIC_MODE = (0x30, 0x93)
HEATER_OFF = (0x30, 0x66)
READ_STATUS = (0xF3, 0x2D)  # no command of an SHT4x starts so


class Sht3xConfig(ShtConfig, tag="sht3x", kw_only=True):
    @staticmethod
    def identify(bus: SMBus, address: int) -> Part | None:
        bus.write_byte_data(address, *READ_STATUS)
        time.sleep(0.010)
        read_words(bus, address, 1)
        return Part("SHT3x", {"address": address})

    def chip(self) -> Chip[SMBus]:
        return Sht3x(self)


class Sht3x(Chip[SMBus]):
    def __init__(self, config: Sht3xConfig) -> None:
        self._address = config.address
        self._ready = False

    def read(self, bus: SMBus) -> Sample:
        if not self._ready:  # another program may have left it in any mode
            with suppress(OSError):
                bus.write_byte_data(self._address, *LEAVE_PERIODIC_MODE)
            time.sleep(0.002)
            bus.write_byte_data(self._address, *HEATER_OFF)
            time.sleep(0.002)
        self._ready = False
        bus.write_byte_data(self._address, *MEASURE)
        time.sleep(0.016)
        celsius, humidity = read_climate(bus, self._address)
        self._ready = True
        return Sample([celsius, 100 * humidity], {})
