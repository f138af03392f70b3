"""Temperature and humidity from an SHT40, SHT41 or SHT45."""

import time

from smbus2 import SMBus

from enose.drivers.device import Sample
from enose.drivers.i2c.bus import Part
from enose.drivers.i2c.sensirion import ShtConfig, read_climate, read_words
from enose.drivers.polling import Chip

MEASURE = 0xFD
READ_SERIAL_NUMBER = 0x89  # half a command to an SHT3x


class Sht4xConfig(ShtConfig, tag="sht4x", kw_only=True):
    @staticmethod
    def identify(bus: SMBus, address: int) -> Part | None:
        bus.write_byte(address, READ_SERIAL_NUMBER)
        time.sleep(0.010)
        read_words(bus, address, 2)
        return Part("SHT4x", {"address": address})

    def chip(self) -> Chip[SMBus]:
        return Sht4x(self)


class Sht4x(Chip[SMBus]):
    def __init__(self, config: Sht4xConfig) -> None:
        self._address = config.address

    def read(self, bus: SMBus) -> Sample:
        bus.write_byte(self._address, MEASURE)
        time.sleep(0.010)
        celsius, humidity = read_climate(bus, self._address)
        return Sample([celsius, min(max(-6 + 125 * humidity, 0.0), 100.0)], {})
