"""The simulated reference device as a live one."""

import os
import time
from asyncio import AbstractEventLoop
from typing import Annotated

from msgspec import Meta

from enose.core.frame import AIR
from enose.drivers.config import DeviceConfig, Names, Rate, Seconds, Text, check_choice
from enose.drivers.device import Device, Listener
from enose.drivers.reference import CHANNELS, CLIMATE_CHANNELS, VAPORS

MAX_CONCENTRATION = 100.0


def read_control(path: str) -> tuple[str, float]:
    """The vapor and concentration in a control file, such as "ethanol 0.5". No file is air."""
    try:
        fd = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    except FileNotFoundError:
        return AIR, 1.0
    try:
        words = os.read(fd, 256).decode("utf-8-sig").casefold().split() or [AIR]
    finally:
        os.close(fd)
    concentration = float(words[1]) if len(words) > 1 else 1.0
    if len(words) > 2 or words[0] not in (AIR, *VAPORS):
        raise ValueError(f"no vapor {words[0]!r}")
    if not 0 <= concentration <= MAX_CONCENTRATION:
        raise ValueError(f"no concentration from 0 to {MAX_CONCENTRATION:g}")
    return words[0], concentration


class SimulatorConfig(DeviceConfig, tag="simulator", kw_only=True):
    channels: Names = CHANNELS
    rate: Rate = 10.0
    vapors: Names = VAPORS
    exposure: Seconds = 30.0
    pause: Seconds = 90.0
    control: Text | None = None
    speedup: Annotated[float, Meta(gt=0, le=1000)] = 1.0
    seed: Annotated[int, Meta(ge=0)] = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        for channel in self.channels:
            check_choice("channels", channel.casefold(), CHANNELS + CLIMATE_CHANNELS)
        for vapor in self.vapors:
            check_choice("vapors", vapor, VAPORS)

    def device(self, loop: AbstractEventLoop, listener: Listener) -> Device:
        return SimulatorDevice(self, loop, listener)


class SimulatorDevice(Device):
    config: SimulatorConfig

    def __init__(self, config: SimulatorConfig, loop: AbstractEventLoop, listener: Listener):
        from enose.drivers.simulation import SimulatedArray  # reading a file needs no numpy

        super().__init__(config, loop, listener)
        self.place = "simulated"
        self._array = SimulatedArray(config.seed, speedup=config.speedup)
        known = CHANNELS + CLIMATE_CHANNELS
        self._columns = [known.index(channel.casefold()) for channel in config.channels]
        self._presented = (AIR, 1.0)
        self._started_at = self._due_at = 0.0

    def start(self) -> None:
        super().start()
        self._started_at = self._due_at = time.monotonic()
        self._after(0.0, self._tick)

    def _tick(self) -> None:
        now = time.monotonic()
        self._due_at = max(self._due_at + 1 / self.config.rate, now)
        self._after(self._due_at - now, self._tick)
        age_s = now - self._started_at
        try:
            presented = self._wanted(age_s)
        except (OSError, ValueError) as error:
            advice = f"write one of {', '.join((AIR, *VAPORS))} into {self.config.control}"
            self.fail("unusable", f"{error}; {advice}")
            return
        if presented != self._presented:
            self._presented = presented
            self._array.present(age_s, *presented)
        self.deliver(self._array.sample([age_s])[0, self._columns].tolist(), {}, now)

    def _wanted(self, age_s: float) -> tuple[str, float]:
        config = self.config
        if config.control:
            return read_control(config.control)
        turn, into_s = divmod(age_s, config.pause + config.exposure)
        return AIR if into_s < config.pause else config.vapors[int(turn) % len(config.vapors)], 1.0

    def _overdue(self) -> None:
        """Its samples come from the loop itself, so they are late only when the loop is."""
