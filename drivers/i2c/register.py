"""A chip's register, for a driver that makes the same transfers many times a second."""

from smbus2 import SMBus, smbus2


class Register:
    """Makes the system calls of smbus2's I²C block methods, from requests that are built once.

    Building a request anew for each transfer would be most of the daemon's work.
    """

    def __init__(self, address: int, number: int, length: int) -> None:
        self._address = address
        self._length = length
        self._read, self._write = (
            smbus2.i2c_smbus_ioctl_data.create(way, number, smbus2.I2C_SMBUS_I2C_BLOCK_DATA)
            for way in (smbus2.I2C_SMBUS_READ, smbus2.I2C_SMBUS_WRITE)
        )
        self._write.data = self._read.data
        self._block = memoryview(self._read.data.contents.block).cast("B")  # a length, then bytes
        self._bytes = self._block[1 : 1 + length]

    def read(self, bus: SMBus) -> bytes:
        self._transfer(bus, self._read)
        return self._bytes.tobytes()

    def write(self, bus: SMBus, data: bytes) -> None:
        self._bytes[:] = data
        self._transfer(bus, self._write)

    def _transfer(self, bus: SMBus, request: smbus2.i2c_smbus_ioctl_data) -> None:
        if bus.address != self._address:
            smbus2.ioctl(bus.fd, smbus2.I2C_SLAVE, self._address)  # type: ignore[attr-defined]
            bus.address = self._address
        self._block[0] = self._length
        smbus2.ioctl(bus.fd, smbus2.I2C_SMBUS, request)  # type: ignore[attr-defined]
