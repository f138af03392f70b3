"""Temperature and humidity from an SHT40, SHT41 or SHT45."""

import time

from smbus2 import SMBus

from enose.drivers.config import Sht4xConfig
from enose.drivers.device import Sample
from enose.drivers.i2c.sensirion import read_measurement

MEASURE = 0xFD


class Sht4x:
    lost_power = False  # it needs no warm-up

    def __init__(self, config: Sht4xConfig) -> None:
        self._address = config.address

    def read(self, bus: SMBus) -> Sample:
        bus.write_byte(self._address, MEASURE)
        time.sleep(0.010)
        celsius, humidity = read_measurement(bus, self._address)
        return Sample([celsius, min(max(-6 + 125 * humidity, 0.0), 100.0)], {})
