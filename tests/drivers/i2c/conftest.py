import pytest
from smbus2 import SMBus

from enose.drivers.emulators.i2c_bus import EmulatedBus, attach


@pytest.fixture
def bus(tmp_path):
    attach()
    with EmulatedBus(tmp_path / "i2c") as bus:
        yield bus


@pytest.fixture
def smbus(bus):
    with SMBus(str(bus.path)) as smbus:
        yield smbus
