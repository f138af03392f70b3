"""Chips on an I²C bus: their keys, and what the bus's errors mean."""

import errno
from asyncio import AbstractEventLoop
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any, ClassVar, NamedTuple

from msgspec import Meta
from smbus2 import SMBus, i2c_msg

from enose.drivers.config import DeviceConfig, Text, check_choice
from enose.drivers.device import Device, Listener
from enose.drivers.polling import Chip, PolledDevice

_FREE_THE_BUS = "check SDA and SCL, and switch the boards off and on"


class Part(NamedTuple):
    name: str  # as printed on the chip
    keys: dict[str, Any]  # that a device needs for this part at this address


class I2cConfig(DeviceConfig, kw_only=True):
    """Each chip's file has a subclass, with its `address` or `addresses`."""

    usual_addresses: ClassVar[tuple[int, ...]]
    bus: Annotated[int, Meta(ge=0)] | Text = 1

    @staticmethod
    def identify(bus: SMBus, address: int) -> Part | None:
        """Ask what is there, and change nothing in it. None or an OSError if it is not ours."""
        raise NotImplementedError

    def chip(self) -> Chip[SMBus]:
        raise NotImplementedError

    @property
    def wired_addresses(self) -> list[int]:
        """Where the device's chips must answer."""
        raise NotImplementedError

    @property
    def bus_path(self) -> str:
        return f"/dev/i2c-{self.bus}" if str(self.bus).isdigit() else str(self.bus)

    @property
    def places(self) -> list[str]:
        return list(map(self.place, self.wired_addresses))

    def place(self, address: int) -> str:
        return f"{self.bus_path} address {address:#04x}"

    def device(self, loop: AbstractEventLoop, listener: Listener) -> Device:
        return I2cDevice(self, loop, listener, self.chip())

    def check_address(self, key: str, address: int) -> None:
        check_choice(key, hex(address), [hex(usual) for usual in self.usual_addresses])


class OneChipConfig(I2cConfig, kw_only=True):
    address: int

    @property
    def wired_addresses(self) -> list[int]:
        return [self.address]


def read_bytes(bus: SMBus, address: int, length: int) -> bytes:
    """A read with no register before it, for which SMBus has no call."""
    message = i2c_msg.read(address, length)
    bus.i2c_rdwr(message)
    return bytes(message)


def unanswered(error: OSError) -> bool:
    """Whether no chip may have acknowledged. Adapters differ in the number that they give this."""
    return error.errno in (errno.EREMOTEIO, errno.ENXIO, errno.EIO)


class I2cDevice(PolledDevice[SMBus]):
    config: I2cConfig
    stuck_detail = f"the bus is held; {_FREE_THE_BUS}"

    @property
    def bus_name(self) -> str:
        return self.config.bus_path

    @contextmanager
    def connect(self) -> Iterator[SMBus]:
        with SMBus() as bus:  # which closes also a file that turns out to be no bus
            bus.open(self.config.bus_path)
            yield bus

    def _explain(self, error: OSError) -> tuple[str, str]:
        if unanswered(error):
            detail = f"no answer at {self.place}; check the wiring and the address"
            # On a Pi, EIO is any error but a missing ACK. A Pi 5 may give either for a low SDA.
            if error.errno == errno.EIO or self._bus_is_mute:
                detail += f", or the bus may be held: {_FREE_THE_BUS}"
            return self._gone, detail
        cause = f"{self.config.bus_path}: {error.strerror}"
        match error.errno:
            case errno.ENOENT | errno.ENODEV:
                advice = "switch I²C on with: sudo raspi-config nonint do_i2c 0"
                return self._gone, f"{cause}; {advice}"
            case errno.EACCES | errno.EPERM:
                return "no permission", f"{cause}; add the user to the group i2c"
            case errno.EBUSY:
                return "busy", f"a kernel driver owns {self.place}; remove its overlay"
            case errno.ETIMEDOUT | errno.EAGAIN:
                return "bus stuck", self.stuck_detail
        return "unusable", f"{cause}; check that `bus` names an I²C bus"
