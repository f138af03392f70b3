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
from enose.drivers.polling import BusThread, PolledDevice

GATHER_S = 1.0  # how long the first frame waits for every device to have a sample in it
ROOM_CELSIUS = 25.0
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
        self._threads: list[BusThread[Any]] = []
        self._devices = [config.device(loop, self) for config in devices]
        self._pacer: Device | None = None
        # A chip's first sample comes at a known time, but a board's may never come.
        chips = [device for device in self._devices if isinstance(device, PolledDevice)]
        self._gather_s = GATHER_S + max((chip.config.boot_s for chip in chips), default=0.0)
        self._hygrometer = _find_hygrometer(self._devices)
        self._gathering = True
        self._faults: dict[str, str] = {}
        self._framed_at = 0.0

    def start(self) -> None:
        self.powered_at = self._started_at = time.monotonic()
        buses: dict[str, list[PolledDevice[Any]]] = {}
        for device in self._devices:
            device.start()
            if isinstance(device, PolledDevice):
                buses.setdefault(device.bus_name, []).append(device)
        for devices in buses.values():
            self._threads.append(BusThread(devices))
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
        if self._framed_at:
            return self._pacer.timeout_s + HANDOVER_S if self._pacer else 0.0
        patience_s = max((d.patience_s for d in self._devices if not d.fault), default=0.0)
        return patience_s + (self._gather_s if self._pacer else 0.0)

    @property
    def period_s(self) -> float | None:
        """The time between frames, once it is known."""
        return round((self._pacer or self._devices[0]).period_s, 3) or None

    @property
    def periods_s(self) -> list[float]:
        """The time between each device's samples."""
        return [device.period_s for device in self._devices]

    def faults(self) -> dict[str, str]:
        """By the name of a device or a channel. Never changed afterwards, so do not change it."""
        return self._faults

    def status(self) -> dict[str, dict[str, Any]]:
        return {device.config.name: device.status() for device in self._devices}

    def climate(self) -> tuple[float, float] | None:
        """From any thread: degrees Celsius and %RH, NaN if missing. None without a hygrometer."""
        if not self._hygrometer:
            return None
        device, temperature, humidity = self._hygrometer
        values = device.values
        return ROOM_CELSIUS if temperature is None else values[temperature], values[humidity]

    def sampled(self, device: Device) -> None:
        if self._gathering and device.sampled_at < self._started_at + self._gather_s:
            return
        # The first frame does not wait for a slow pacer's second sample.
        if device is self._pacer or not self._framed_at:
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


def _find_hygrometer(devices: Sequence[Device]) -> tuple[Device, int | None, int] | None:
    """The first device with a humidity, and the indices of its temperature and that humidity."""

    def index(device: Device, *words: str) -> int | None:
        names = enumerate(name.casefold() for name in device.config.channels)
        return next((at for at, name in names if words[0] in name or name in words), None)

    for device in devices:
        if (humidity := index(device, "humidity", "hum", "rh")) is not None:
            return device, index(device, "temperature", "temp", "tempc"), humidity
    return None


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
    """Read the devices for a while, unless all are absent. Returns the frames and the status."""
    frames: list[Frame] = []

    async def listen() -> dict[str, dict[str, Any]]:
        rig = Rig(devices, asyncio.get_running_loop(), frames.append)
        rig.start()
        try:
            end = time.monotonic() + seconds
            absent = {config.name: "absent" for config in devices}
            while (left_s := end - time.monotonic()) > 0 and rig.faults() != absent:
                await asyncio.sleep(min(left_s, 0.1))
            return rig.status()
        finally:
            rig.close()

    return frames, asyncio.run(listen())
