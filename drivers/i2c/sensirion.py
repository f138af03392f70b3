"""What Sensirion's chips share: words with a CRC, and the keys and reply of the SHTs."""

from typing import Annotated

from msgspec import Meta
from smbus2 import SMBus

from enose.drivers.config import Name
from enose.drivers.i2c.bus import OneChipConfig, read_bytes
from enose.drivers.polling import ChipError
from enose.drivers.reference import CLIMATE_CHANNELS


class ShtConfig(OneChipConfig, kw_only=True):
    usual_addresses = (0x44, 0x45, 0x46)
    channels: Annotated[tuple[Name, ...], Meta(min_length=2, max_length=2)] = CLIMATE_CHANNELS
    address: int = 0x44
    rate: Annotated[float, Meta(ge=0.016, le=10)] = 0.5  # measuring warms the chip

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check_address("address", self.address)


def crc8(data: bytes) -> int:
    """Polynomial 0x31, starting from 0xFF."""
    crc = 0xFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = (crc << 1 ^ 0x31 if crc & 0x80 else crc << 1) & 0xFF
    return crc


def read_words(bus: SMBus, address: int, count: int) -> list[int]:
    reply = read_bytes(bus, address, 3 * count)
    words = [reply[start : start + 2] for start in range(0, len(reply), 3)]
    if bytes(map(crc8, words)) != reply[2::3]:
        raise ChipError("wrong CRC; check the wiring, and that `driver` names this chip")
    return [int.from_bytes(word) for word in words]


def read_climate(bus: SMBus, address: int) -> tuple[float, float]:
    """Degrees Celsius, and humidity as a share of the chip's scale."""
    temperature, humidity = read_words(bus, address, 2)
    return -45 + 175 * temperature / 65535, humidity / 65535
