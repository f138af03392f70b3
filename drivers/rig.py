"""Several devices as one source of frames."""

import asyncio
import os
import time
from collections.abc import Callable, Sequence
from typing import Any

from enose.core.errors import UserError
from enose.core.frame import Frame
from enose.drivers.config import DeviceConfig
from enose.drivers.device import Device
from enose.drivers.i2c.bus import BusThread, I2cDevice

GATHER_S = 1.0  # how long the first frame waits for every device to have a sample in it
HANDOVER_S = 0.5  # for the next device to take over the pace from a silent one


class Rig:
    """The first live device sets the pace; the others add their latest values while fresh."""

    def __init__(
        self,
        devices: Sequence[DeviceConfig],
        loop: asyncio.AbstractEventLoop,
        on_frame: Callable[[Frame], None],
        on_change: Callable[[], None] = lambda: None,
    ) -> None:
        _check_places(devices)
        self.channels = tuple(channel for config in devices for channel in config.channels)
        self.powered_at = self._started_at = time.monotonic()
        self._on_frame = on_frame
        self._on_change = on_change
        self._threads: list[BusThread] = []
        self._devices = [config.device(loop, self) for config in devices]
        self._pacer: Device | None = None
        self._gathering = True
        self._faults: dict[str, str] = {}
        self._framed_at = 0.0

    def start(self) -> None:
        self.powered_at = self._started_at = time.monotonic()
        buses: dict[str, list[I2cDevice]] = {}
        for device in self._devices:
            device.start()
            if isinstance(device, I2cDevice):
                buses.setdefault(device.config.bus_path, []).append(device)
        for path, devices in buses.items():
            self._threads.append(BusThread(path, devices))
            self._threads[-1].start()

    def close(self) -> None:
        self._pacer = None
        for thread in self._threads:
            thread.close()
        for device in self._devices:
            device.close()

    @property
    def stale_after_s(self) -> float:
        """How long the latest frame, or the lack of a first one, may stand."""
        if self._pacer:
            return self._pacer.timeout_s + HANDOVER_S
        if self._framed_at:
            return 0.0
        return max((device.patience_s for device in self._devices if not device.fault), default=0.0)

    @property
    def period_s(self) -> float | None:
        """The time between frames, once it is known."""
        return round((self._pacer or self._devices[0]).period_s, 3) or None

    def faults(self) -> dict[str, str]:
        """By the name of a device or a channel. Never changed afterwards, so do not change it."""
        return self._faults

    def status(self) -> dict[str, dict[str, Any]]:
        return {device.config.name: device.status() for device in self._devices}

    def sampled(self, device: Device) -> None:
        if device is not self._pacer:
            return
        if self._gathering and device.sampled_at < self._started_at + GATHER_S:
            return
        self._emit(device.sampled_at)

    def health_changed(self) -> None:
        pacer_failed = self._pacer is not None and not self._pacer.live
        self._pacer = next((device for device in self._devices if device.live), None)
        self._gathering = not all(device.samples or device.fault for device in self._devices)
        faults = {}
        for device in self._devices:
            faults.update(device.channel_faults)
            if device.fault:
                faults[device.config.name] = device.fault
        changed, self._faults = faults != self._faults, faults
        if pacer_failed and self._pacer:
            # The last answer must not stand until a slower device has its next sample.
            self._emit(time.monotonic())
        if changed:
            self._on_change()

    def _emit(self, time_s: float) -> None:
        values: list[float] = []
        for device in self._devices:
            values += device.values
        # A sample from a bus's thread may be a little older than the last frame.
        self._framed_at = max(self._framed_at, time_s)
        self._on_frame(Frame(self._framed_at, values))


def _check_places(devices: Sequence[DeviceConfig]) -> None:
    owners: dict[str, DeviceConfig] = {}
    for config in devices:
        for place in config.places:
            owner = owners.setdefault(os.path.realpath(place), config)
            if owner is not config:
                raise UserError(
                    f"the devices {owner.name} and {config.name} both use {place}: "
                    "give each its own, or make them one device"
                )


def probe(
    devices: Sequence[DeviceConfig], seconds: float
) -> tuple[list[Frame], dict[str, dict[str, Any]]]:
    """Read the devices for a while, and return the frames and the last status."""
    frames: list[Frame] = []

    async def listen() -> dict[str, dict[str, Any]]:
        rig = Rig(devices, asyncio.get_running_loop(), frames.append)
        rig.start()
        try:
            await asyncio.sleep(seconds)
            return rig.status()
        finally:
            rig.close()

    return frames, asyncio.run(listen())
