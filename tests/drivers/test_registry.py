import pytest
from rigs import device
from smbus2 import SMBus

from enose.drivers.emulators.ads1115 import EmulatedAds1115
from enose.drivers.emulators.bme68x import EmulatedBme68x
from enose.drivers.emulators.grove_multichannel_v2 import EmulatedGrove
from enose.drivers.emulators.i2c_bus import EmulatedBus, attach
from enose.drivers.emulators.sgp4x import EmulatedSgp4x
from enose.drivers.emulators.sht import EmulatedSht3x, EmulatedSht4x
from enose.drivers.registry import CHIPS, find_chips


class Stranger:
    """Acknowledges everything, and answers with one byte."""

    def __init__(self, byte):
        self.byte, self.written = byte, []

    def write(self, data):
        self.written.append(data)

    def read(self, length):
        return bytes([self.byte]) * length


@pytest.fixture
def find(tmp_path):
    def find(chips, skip=()):
        attach()
        with EmulatedBus(tmp_path / "i2c", chips) as bus, SMBus(str(bus.path)) as smbus:
            return list(find_chips(smbus, skip))

    return find


def test_each_chip_is_told_from_the_others_and_its_keys_make_a_device(find):
    chips = {
        0x08: EmulatedGrove(lambda sensor: 300),
        0x44: EmulatedSht4x(lambda: (25, 40)),
        0x45: EmulatedSht3x(lambda: (25, 40)),
        0x4A: EmulatedAds1115(lambda pin: 1.0),
        0x59: EmulatedSgp4x(lambda: (30000, 15000)),
        0x76: EmulatedBme68x(lambda step: 1e5, "BME680"),
        0x77: EmulatedBme68x(lambda step: 1e5, "BME690"),
    }
    found = find(chips)
    assert {chip.address: chip.part for chip in found} == {
        0x08: "Grove Multichannel Gas Sensor V2",
        0x44: "SHT4x",
        0x45: "SHT3x",
        0x4A: "ADS1115",
        0x59: "SGP41",
        0x76: "BME680",
        0x77: "BME690",
    }
    assert {chip.keys["driver"] for chip in found} == set(CHIPS)
    for chip in found:
        assert device(**chip.keys).wired_addresses == [chip.address]
    assert not (chips[0x08].heating or chips[0x59].heating or chips[0x77].mode)


def test_strangers_are_not_claimed_and_only_our_addresses_are_asked(find):
    chips = {address: Stranger(0x60) for address in range(0x03, 0x78)}
    assert find(chips, skip=[0x48]) == []
    asked = {address for address, chip in chips.items() if chip.written}
    assert asked == {0x08, 0x44, 0x45, 0x46, 0x49, 0x4A, 0x4B, 0x59, 0x76, 0x77}
