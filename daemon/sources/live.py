"""Frames from devices: warm-up, faults, and silence that is never taken for an answer."""

import asyncio
import logging
import time
from pathlib import Path
from time import monotonic

from msgspec.structs import replace

from enose.core.errors import UserError
from enose.core.frame import Frame
from enose.core.reading import Reading
from enose.daemon.config import Config
from enose.daemon.feed import Feed
from enose.daemon.journal import Journal
from enose.daemon.sources.baseline import BaselineKeeper
from enose.daemon.sources.source import Source
from enose.drivers.rig import Rig
from enose.models.screen import Board, Screen

TICK_S = 1.0
SILENCE_EVERY_S = 1.0
LATE_S = 0.5  # for a deadline, or for news of a fault
CATCH_UP_S = 0.1  # to read what piled up while the daemon was held up

log = logging.getLogger(__name__)


class Live(Source):
    kind = "live"

    def __init__(self, config: Config) -> None:
        model_path = Path(config.model) if config.model else None
        super().__init__(Feed(time.time()), model_path, config.max_exposure)
        self._rig = Rig(config.devices, asyncio.get_running_loop(), self._on_frame, self._on_change)
        self.channels = tuple(self._rig.channels)
        self._device_channels = {d.name: d.channels for d in config.devices}
        self._devices = config.devices
        self._boards: list[Board] = []
        self._warmup_s = config.warmup
        state_path = Path(config.state) if config.state else None
        self._baseline = BaselineKeeper(self, state_path, config.warmup)
        self._journal = Journal()
        self._screen: Screen | None = None  # for the channels that the nose does not screen
        self._unused: set[str] = set()
        self._other_faults: dict[str, str] = {}
        self._model_fault: dict[str, str] = {}
        self._rig_faults_shown: set[str] = set()  # readings show one for a while after it heals
        self._rig_changed_at_frame = 0
        self._warm_since_power_at: float | None = None  # the power-up whose warm-up is over
        self._frame_at = monotonic()
        self._silence_said_at = self._check_at = 0.0
        self._catching_up: asyncio.TimerHandle | None = None

    async def prepare(self) -> None:
        self.nose = await asyncio.to_thread(self._untrained_nose)
        try:
            await self.load_model()
        except UserError as error:
            if self._model_fault:
                log.error("running untrained: %s", error)
            else:
                self.model_error = None
                log.info("no model yet: detecting only. `enose teach` or `enose train` makes one")
            await self._adopt_nose()
        await self._baseline.load()

    async def load_model(self) -> None:
        before = self.model
        try:
            await super().load_model()
        except UserError:
            if not self.model and self.model_path and not _absent(self.model_path):
                self._model_fault = {"model": "unusable"}
            raise
        if self.model is not before:
            self._model_fault = {}
            await self._adopt_nose()

    async def unload_model(self) -> None:
        await super().unload_model()
        await self._adopt_nose()

    async def _adopt_nose(self) -> None:
        used = {name.casefold() for name in self.nose.slots}
        self._unused = {name for name in self.channels if name.casefold() not in used}
        self._other_faults, self._boards = {}, []
        self._baseline.good_frame_at = None
        self._baseline.save_soon()
        self._tell_boards()
        if self._unused and not self._screen:
            self._screen = await asyncio.to_thread(Screen, self.channels)
            self._screen.set_boards(self._boards)

    def _tell_boards(self) -> None:
        boards = [
            Board(device.channels, device.still, round(period_s))
            for device, period_s in zip(self._devices, self._rig.periods_s, strict=True)
        ]
        if boards != self._boards:
            self._boards = boards
            self.nose.set_boards(boards)
            if self._screen:
                self._screen.set_boards(boards)

    async def run(self) -> None:
        self._rig.start()
        self._frame_at = self._check_at = monotonic()
        if self._warmup_s:
            log.info("warming up for %g s", self._warmup_s)
        try:
            while True:
                self._check()
                self._tell_boards()
                self._journal.update(monotonic(), self.feed.reading, self._logged_elsewhere())
                self._baseline.save_if_due()
                await asyncio.sleep(min(TICK_S, max(0.01, self._check_at - monotonic())))
        finally:
            saved = asyncio.create_task(self._baseline.close())
            await asyncio.sleep(0)  # the write runs while the devices close
            self._rig.close()
            await saved

    def refresh(self) -> None:
        if monotonic() >= self._check_at:
            self._check()

    def health(self) -> dict[str, object]:
        left_s = max(0.0, self._rig.powered_at + self._warmup_s - monotonic())
        return {
            "warmup_left_s": left_s,
            "period_s": self._rig.period_s,
            "devices": self._rig.status(),
        }

    def rebaseline(self) -> None:
        super().rebaseline()
        self._baseline.save_soon()

    @property
    def _warm(self) -> bool:
        return self._warm_since_power_at == self._rig.powered_at

    def _on_frame(self, frame: Frame) -> None:
        self._notice_hold_up(monotonic())
        if not self._warm:
            self._follow_warmup(frame.time_s)
        reading = self._judge(frame)
        reading.seq, reading.time = self.feed.frames, time.time()
        device_faults = self._rig.faults()
        if device_faults or self._other_faults or self._model_fault:
            reading.faults = reading.faults | self._other_faults | device_faults | self._model_fault
        self.feed.publish(reading, frame, self.channels)
        # What is left can wait until the watchers have their reading.
        self._frame_at = frame.time_s
        self._check_at = frame.time_s + self._rig.stale_after_s
        if self._screen and self._unused:
            self._screen.step(frame.time_s, frame.values)
            faults = self._screen.faults()
            self._other_faults = {name: faults[name] for name in faults if name in self._unused}

    def _judge(self, frame: Frame) -> Reading:
        """A frame's state: `fault` goes before `warming_up`, and that before the nose's answer."""
        if self._catching_up:  # the nose must not remember it, but meet the gap that there was
            return Reading(0, 0.0, "fault")
        reading = self._step(frame)
        if reading.state == "fault":
            return reading
        if not self._warm:
            return Reading(0, 0.0, "warming_up", faults=reading.faults)
        self._baseline.good_frame_at = frame.time_s
        return reading

    def _follow_warmup(self, time_s: float) -> None:
        if self._warm_since_power_at is not None:
            self._warm_since_power_at = None
            self._baseline.set_aside()
            if self._warmup_s:
                log.info("a device is back: warming up for %g s", self._warmup_s)
        over = not self._warmup_s or time_s - self._rig.powered_at >= self._warmup_s
        # Starting afresh in the middle of a fault would forget it, and make it the baseline.
        if over and not self.nose.in_fault:
            self._warm_since_power_at = self._rig.powered_at
            if self._warmup_s:
                log.info("warm-up is over")
            self._baseline.take_up()

    def _on_change(self) -> None:
        self._rig_faults_shown.update(self._rig.faults())
        self._rig_changed_at_frame = self.feed.frames
        self._check()
        asyncio.get_running_loop().call_later(LATE_S + 0.01, self._check)

    def _check(self) -> None:
        """Say `fault` as soon as the latest frame is stale, and then once a second."""
        now = monotonic()
        self._notice_hold_up(now)
        silent = self._silence_said_at > self._frame_at
        if not silent:
            self._check_at = self._frame_at + self._rig.stale_after_s
        latest, faults = self.feed.reading, self._rig.faults() | self._model_fault
        news = not faults.items() <= latest.faults.items()
        if now >= self._check_at or (silent and news):
            self._silence_said_at, self._check_at = now, now + SILENCE_EVERY_S
            latest = Reading(latest.seq, time.time(), "fault", faults=faults)
            self.feed.publish_between_frames(latest)
        elif news and now - self._frame_at > LATE_S:  # a slow device's next frame is far off
            self.feed.publish_between_frames(replace(latest, faults=latest.faults | faults))

    def _notice_hold_up(self, now: float) -> None:
        """A missed deadline means that the loop stood still. Lines that waited then look fresh."""
        if now > self._check_at + LATE_S:
            if self._catching_up:
                self._catching_up.cancel()
            # A timer and no deadline, since it cannot fire before the loop has read what waited.
            self._catching_up = asyncio.get_running_loop().call_later(CATCH_UP_S, self._caught_up)

    def _caught_up(self) -> None:
        self._catching_up = None

    def _logged_elsewhere(self) -> set[str]:
        # Unused channels are screened after the reading has left, and so heal a frame later.
        if self.feed.frames >= self._rig_changed_at_frame + 2:
            self._rig_faults_shown = set(self._rig.faults())
        names = {*self._rig_faults_shown, *self._model_fault}
        return names.union(*(self._device_channels.get(name, ()) for name in names))


def _absent(path: Path) -> bool:
    """Unlike `Path.exists`, this does not take a folder that we may not enter for an empty one."""
    try:
        path.stat()
    except OSError as error:
        return isinstance(error, FileNotFoundError)
    return False
