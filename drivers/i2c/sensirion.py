"""The reply that Sensirion's SHT3x and SHT4x share."""

from smbus2 import SMBus

from enose.drivers.i2c.bus import ChipError, read_bytes


def crc8(data: bytes) -> int:
    """Polynomial 0x31, starting from 0xFF."""
    crc = 0xFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = (crc << 1 ^ 0x31 if crc & 0x80 else crc << 1) & 0xFF
    return crc


def read_measurement(bus: SMBus, address: int) -> tuple[float, float]:
    """Degrees Celsius, and humidity as a share of the chip's scale."""
    reply = read_bytes(bus, address, 6)
    if crc8(reply[0:2]) != reply[2] or crc8(reply[3:5]) != reply[5]:
        raise ChipError("wrong CRC; check the wiring, and whether the chip is an SHT3x or an SHT4x")
    return -45 + 175 * int.from_bytes(reply[0:2]) / 65535, int.from_bytes(reply[3:5]) / 65535
