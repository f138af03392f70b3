"""Chips on an I²C bus. Each bus has one thread, because a call can block for a second."""

import errno
import threading
import time
from asyncio import AbstractEventLoop
from operator import attrgetter
from queue import Empty, SimpleQueue
from typing import Annotated, Any, ClassVar, NamedTuple, Protocol

from msgspec import Meta
from smbus2 import SMBus, i2c_msg

from enose.drivers.config import DeviceConfig, Text, check_choice
from enose.drivers.device import Device, Listener, Sample

ERRORS_FOR_FAULT = 3
QUICK_RETRY_S = 0.1
RETRY_S = 0.5
HELD_UP_S = 0.5  # a timeout noticed so late is the fault of this process, and not of the bus
_STUCK = "the bus is held; check SDA and SCL, and switch the boards off and on"


class ChipError(OSError):
    """The chip answered, but not with a reading."""

    def __init__(self, detail: str, reason: str = "garbled") -> None:
        super().__init__(detail)
        self.reason = reason


class Chip(Protocol):
    lost_power: bool  # set by the chip once its heaters may have cooled; cleared by the reader

    def read(self, bus: SMBus) -> Sample:
        """Set the chip up if that is needed, and measure. Any failure is an OSError."""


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

    def chip(self) -> Chip:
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
        return [f"{self.bus_path} address {address:#04x}" for address in self.wired_addresses]

    def device(self, loop: AbstractEventLoop, listener: Listener) -> Device:
        return I2cDevice(self, loop, listener)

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
    """Whether no chip acknowledged. Adapters differ in the number that they give this."""
    return error.errno in (errno.EREMOTEIO, errno.ENXIO, errno.EIO)


class I2cDevice(Device):
    config: I2cConfig

    def __init__(self, config: I2cConfig, loop: AbstractEventLoop, listener: Listener) -> None:
        super().__init__(config, loop, listener)
        self.due_at = 0.0
        self._chip = config.chip()
        self._errors = 0
        self._errors_in_a_row = 0
        self._has_answered = False

    @property
    def down(self) -> bool:
        return self._errors_in_a_row >= ERRORS_FOR_FAULT

    def status(self) -> dict[str, Any]:
        return super().status() | {"errors": self._errors}

    def measure(self, bus: SMBus) -> None:
        """On the bus's thread."""
        try:
            sample = self._chip.read(bus)
        except OSError as error:
            self.report(error)
            return
        now = time.monotonic()
        # A chip that was powered up together with the daemon is in the first warm-up anyway.
        lost_power = self._chip.lost_power and (self._has_answered or self._errors > 0)
        self._chip.lost_power, self._has_answered, self._errors_in_a_row = False, True, 0
        self.due_at = max(self.due_at + self.config.period_s, now)
        self._post(self._receive, sample, lost_power, now)

    def report(self, error: OSError) -> None:
        """On the bus's thread. An error now and then only costs a sample."""
        self._errors += 1
        self._errors_in_a_row += 1
        self.due_at = time.monotonic() + (RETRY_S if self.down else QUICK_RETRY_S)
        if self.down:
            self._post(self._receive_fault, *self._explain(error))

    def _explain(self, error: OSError) -> tuple[str, str]:
        gone = "unplugged" if self._has_answered else "absent"
        if isinstance(error, ChipError):
            return error.reason, f"{self.place}: {error}"
        if unanswered(error):
            return gone, f"no answer at {self.place}; check the wiring and the address"
        cause = f"{self.config.bus_path}: {error.strerror}"
        match error.errno:
            case errno.ENOENT | errno.ENODEV:
                return gone, f"{cause}; switch I²C on with: sudo raspi-config nonint do_i2c 0"
            case errno.EACCES | errno.EPERM:
                return "no permission", f"{cause}; add the user to the group i2c"
            case errno.EBUSY:
                return "busy", f"a kernel driver owns {self.place}; remove its overlay"
            case errno.ETIMEDOUT | errno.EAGAIN:
                return "bus stuck", _STUCK
        return "unusable", f"{cause}; check that `bus` names an I²C bus"

    def _receive(self, sample: Sample, lost_power: bool, now: float) -> None:
        if not self._closed:
            self._lost_power |= lost_power
            self.deliver(*sample, now)

    def _receive_fault(self, reason: str, detail: str) -> None:
        if not self._closed:
            self._arrivals.clear()
            self.fail(reason, detail)

    def _overdue(self) -> None:
        if self.live and time.monotonic() - self.sampled_at > self.timeout_s + HELD_UP_S:
            self.fail("silent", "no sample while the daemon was held up")
        elif self.fault in (None, "silent"):  # the thread has reported nothing: it waits in a call
            self.fail("bus stuck", _STUCK)


class BusThread(threading.Thread):
    def __init__(self, path: str, devices: list[I2cDevice]) -> None:
        super().__init__(name=path, daemon=True)
        self._path = path
        self._devices = devices
        self._stops: SimpleQueue[None] = SimpleQueue()  # far cheaper to wait on than an Event
        self._stopping = False

    def close(self) -> None:
        """Return at once: the thread may be in a call that blocks."""
        self._stopping = True
        self._stops.put(None)

    def run(self) -> None:
        for device in self._devices:
            device.due_at = time.monotonic()
        while not self._stopping:
            with SMBus() as bus:
                try:
                    bus.open(self._path)
                except OSError as error:
                    for device in self._devices:
                        device.report(error)
                    self._wait_for(self._devices[0])
                else:
                    self._serve(bus)

    def _serve(self, bus: SMBus) -> None:
        """Until the end, or until every device is down: a USB adapter may need opening anew."""
        while True:
            device = min(self._devices, key=attrgetter("due_at"))
            self._wait_for(device)
            if self._stopping:
                return
            device.measure(bus)
            if device.down and all(device.down for device in self._devices):
                return

    def _wait_for(self, device: I2cDevice) -> None:
        try:
            self._stops.get(timeout=max(0.0, device.due_at - time.monotonic()))
        except Empty:
            return
