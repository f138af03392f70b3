"""Chips that must be asked. Each bus has one thread, because a call can block for a second."""

import threading
import time
from asyncio import AbstractEventLoop
from collections.abc import Sequence
from contextlib import AbstractContextManager, suppress
from operator import attrgetter
from queue import Empty, SimpleQueue
from typing import Any, Generic, TypeVar

from enose.drivers.config import DeviceConfig
from enose.drivers.device import Device, Listener, Sample

Bus = TypeVar("Bus")

ERRORS_FOR_FAULT = 3
QUICK_RETRY_S = 0.1
RETRY_S = 0.5
HELD_UP_S = 0.5  # a timeout noticed so late is the fault of this process, and not of the bus
CLOSING_S = 0.5  # for the chips to be put to rest; the thread may be in a call that blocks


class ChipError(OSError):
    """The chip answered, but not with a reading."""

    def __init__(self, detail: str, reason: str = "garbled") -> None:
        super().__init__(detail)
        self.reason = reason


class Chip(Generic[Bus]):
    """Lives on its bus's thread."""

    part: str | None = None  # for a chip that tells which one it is
    lost_power = False  # set by the chip once its heaters may have cooled; cleared by the reader
    poll_s = 0.0  # for a chip that must be asked more often than it gives samples

    def read(self, bus: Bus) -> Sample | None:
        """Set the chip up if that is needed, and measure. Any failure is an OSError."""
        raise NotImplementedError

    def lose(self) -> None:
        """Called while it is at fault. What answers next may be another chip, or a cold one."""

    def rest(self, bus: Bus) -> None:
        """Called at the end."""


class PolledDevice(Device, Generic[Bus]):
    stuck_detail: str

    def __init__(
        self, config: DeviceConfig, loop: AbstractEventLoop, listener: Listener, chip: Chip[Bus]
    ) -> None:
        super().__init__(config, loop, listener)
        self.chip = chip
        self.due_at = self.answered_at = 0.0
        self.neighbours: Sequence[PolledDevice[Bus]] = ()  # all on its bus, itself included
        self._errors = 0
        self._errors_in_a_row = 0
        self._failing_since = 0.0
        self._has_sampled = False

    @property
    def bus_name(self) -> str:
        """Devices with the same one share a thread."""
        return self.place

    def connect(self) -> AbstractContextManager[Bus]:
        raise NotImplementedError

    def _explain(self, error: OSError) -> tuple[str, str]:
        """The fault and its detail, for any error but a ChipError."""
        raise NotImplementedError

    @property
    def down(self) -> bool:
        return self._errors_in_a_row >= ERRORS_FOR_FAULT

    @property
    def _gone(self) -> str:
        return "unplugged" if self.answered_at else "absent"

    @property
    def _bus_is_mute(self) -> bool:
        """Whether no chip on the bus is known to have outlived this one."""
        return all(d.down or d.answered_at <= self._failing_since for d in self.neighbours)

    def status(self) -> dict[str, Any]:
        return super().status() | {"errors": self._errors, "part": self.chip.part}

    def measure(self, bus: Bus) -> None:
        """On the bus's thread."""
        try:
            sample = self.chip.read(bus)
        except OSError as error:
            self.report(error)
            return
        now = self.answered_at = time.monotonic()
        self._errors_in_a_row = 0
        self.due_at = max(self.due_at + (self.chip.poll_s or self.config.period_s), now)
        if sample:
            # A chip that was powered up together with the daemon is in the first warm-up anyway.
            lost_power = self.chip.lost_power and (self._has_sampled or self._errors > 0)
            self.chip.lost_power, self._has_sampled = False, True
            self._post(self._receive, sample, lost_power, now)

    def report(self, error: OSError) -> None:
        """On the bus's thread. An error now and then only costs a sample."""
        now = time.monotonic()
        if not self._errors_in_a_row:
            self._failing_since = now
        if isinstance(error, ChipError) and error.reason == "bad supply":
            self.chip.lost_power = True
        self._errors += 1
        self._errors_in_a_row += 1
        self.due_at = now + (RETRY_S if self.down else QUICK_RETRY_S)
        if not self.down:
            return
        self.chip.lose()
        if isinstance(error, ChipError):
            self._post(self._receive_fault, error.reason, f"{self.place}: {error}")
        else:
            self._post(self._receive_fault, *self._explain(error))

    def _receive(self, sample: Sample, lost_power: bool, now: float) -> None:
        if not self._closed:
            self._lost_power |= lost_power
            self.deliver(*sample, now)

    def _receive_fault(self, reason: str, detail: str) -> None:
        if not self._closed:
            self._arrivals.clear()
            self._expected_since = time.monotonic()
            self.fail(reason, detail)

    def _overdue(self) -> None:
        now = time.monotonic()
        if self.live and now - self.sampled_at > self.timeout_s + HELD_UP_S:
            self.fail("silent", "no sample while the daemon was held up")
        elif now - self.answered_at < self.timeout_s / 2:
            self.fail("frozen", f"{self.place} answers, but ends no measurement; check its power")
        elif self.fault in (None, "silent"):  # the thread has reported nothing: it waits in a call
            self.fail("bus stuck", self.stuck_detail)


class BusThread(threading.Thread, Generic[Bus]):
    def __init__(self, devices: Sequence[PolledDevice[Bus]]) -> None:
        super().__init__(name=devices[0].bus_name, daemon=True)
        self._devices = devices
        self._stops: SimpleQueue[None] = SimpleQueue()  # far cheaper to wait on than an Event
        self._stopping = False

    def close(self) -> None:
        self._stopping = True
        self._stops.put(None)
        self.join(CLOSING_S)

    def run(self) -> None:
        for device in self._devices:
            device.due_at, device.neighbours = time.monotonic(), self._devices
        while not self._stopping:
            try:
                with self._devices[0].connect() as bus:
                    self._serve(bus)
            except OSError as error:
                for device in self._devices:
                    device.report(error)
                self._wait_for(self._devices[0])

    def _serve(self, bus: Bus) -> None:
        """Until the end, or until every device is down: a USB adapter may need opening anew."""
        while True:
            device = min(self._devices, key=attrgetter("due_at"))
            self._wait_for(device)
            if self._stopping:
                break
            device.measure(bus)
            if device.down and all(device.down for device in self._devices):
                return
        for device in self._devices:
            with suppress(OSError):
                device.chip.rest(bus)

    def _wait_for(self, device: PolledDevice[Bus]) -> None:
        with suppress(Empty):
            self._stops.get(timeout=max(0.0, device.due_at - time.monotonic()))
