"""Frames from devices: warm-up, faults, and silence that is never taken for an answer."""

import asyncio
import logging
import time
from pathlib import Path
from time import monotonic

from msgspec import UNSET
from msgspec.structs import replace

from enose.core.errors import UserError
from enose.core.frame import Frame, is_context
from enose.core.reading import Reading
from enose.daemon.config import Config
from enose.daemon.feed import Feed
from enose.daemon.journal import Journal
from enose.daemon.sources.baseline import BaselineKeeper
from enose.daemon.sources.source import Source
from enose.drivers.rig import Rig
from enose.models.screen import Screen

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
        # The user has said how long these may hold still, and their drivers judge that.
        self._coarse = {name for d in config.devices if d.still for name in d.channels}
        self._warmup_s = config.warmup
        state_path = Path(config.state) if config.state else None
        self._baseline = BaselineKeeper(self, state_path, config.warmup)
        self._journal = Journal()
        self._screen: Screen | None = None  # for the channels that the nose does not screen
        self._unused = set(self.channels)
        self._other_faults: dict[str, str] = {}
        self._model_fault: dict[str, str] = {}
        self._rig_faults_shown: set[str] = set()  # readings show one for a while after it heals
        self._rig_changed_at_frame = 0
        self._powered_at = self._frame_at = monotonic()
        self._check_at = self._catching_up_until = 0.0
        self._warming = True
        self._silent = False
        self._too_few_channels = False

    async def prepare(self) -> None:
        try:
            await self.load_model()
        except UserError as error:
            if self._model_fault:
                log.error("running untrained: %s", error)
            else:
                self.model_error = None
                log.info("no model yet: record with `enose record`, then `enose train`")
            await self._screen_anew()
        await self._baseline.load()

    async def load_model(self) -> None:
        before = self.model
        try:
            await super().load_model()
        except UserError:
            if not self.model and self.model_path and not _absent(self.model_path):
                self._model_fault = {"model": "unusable"}
            raise
        if self.model and self.model is not before:
            used = {self.model.channels[index].casefold() for index in self.model.front.source}
            self._unused = {name for name in self.channels if name.casefold() not in used}
            self._other_faults, self._model_fault = {}, {}
            self._baseline.good_frame_at = None
            self._baseline.save_soon()
            await self._screen_anew()

    async def unload_model(self) -> None:
        await super().unload_model()
        self._unused = set(self.channels)
        await self._screen_anew()

    async def _screen_anew(self) -> None:
        self._screen = await asyncio.to_thread(Screen, self.channels) if self._unused else None

    async def run(self) -> None:
        self._rig.start()
        self._frame_at = self._check_at = monotonic()
        if self._warmup_s:
            log.info("warming up for %g s", self._warmup_s)
        try:
            while True:
                self._check()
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

    def _on_frame(self, frame: Frame) -> None:
        now = monotonic()
        if now > self._check_at:
            self._notice_hold_up(now)
        if self._warming or self._rig.powered_at != self._powered_at:
            self._follow_warmup(frame.time_s)
        waited = now < self._catching_up_until
        if waited:  # the nose must not remember it either, but meet the gap that there really was
            reading = Reading(0, 0.0, "fault")
        elif self.nose:
            reading = self._step(self.nose, frame)
        else:
            self._screen_unused(frame)
            working = any(not is_context(c) for c in self._unused - self._other_faults.keys())
            reading = Reading(0, 0.0, "untrained" if working or not self._other_faults else "fault")
        reading.seq, reading.time = self.feed.frames, time.time()
        if not waited:
            self._too_few_channels = reading.state == "fault"
            if self._warming:
                reading.state = "fault" if self._too_few_channels else "warming_up"
                reading.odor = reading.confidence = reading.belief = None
                reading.note = UNSET
            elif not self._too_few_channels:
                self._baseline.good_frame_at = frame.time_s
        device_faults = self._rig.faults()
        if device_faults or self._other_faults or self._model_fault:
            reading.faults = reading.faults | self._other_faults | device_faults | self._model_fault
        self.feed.publish(reading, frame, self.channels)
        # What is left can wait until the watchers have their reading.
        self._frame_at, self._silent = frame.time_s, False
        self._check_at = frame.time_s + self._rig.stale_after_s
        if self.nose:
            self._screen_unused(frame)

    def _screen_unused(self, frame: Frame) -> None:
        if self._screen:
            self._screen.step(frame.time_s, frame.values)
            faults = self._screen.faults()
            self._other_faults = {
                name: why
                for name, why in faults.items()
                if name in self._unused and not (why == "stuck" and name in self._coarse)
            }

    def _follow_warmup(self, time_s: float) -> None:
        if self._rig.powered_at != self._powered_at:
            self._powered_at = self._rig.powered_at
            if not self._warming:
                self._warming = True
                self._baseline.set_aside()
                if self._warmup_s:
                    log.info("a device is back: warming up for %g s", self._warmup_s)
        warm = not self._warmup_s or time_s - self._powered_at >= self._warmup_s
        # Starting afresh in the middle of a fault would forget it, and make it the baseline.
        if warm and not self._too_few_channels:
            self._warming = False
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
        if not self._silent:
            self._check_at = self._frame_at + self._rig.stale_after_s
        latest, faults = self.feed.reading, self._rig.faults() | self._model_fault
        news = not faults.items() <= latest.faults.items()
        if now >= self._check_at or (self._silent and news):
            self._silent, self._check_at = True, now + SILENCE_EVERY_S
            latest = Reading(latest.seq, time.time(), "fault", faults=faults)
            self.feed.publish_between_frames(latest)
        elif news and now - self._frame_at > LATE_S:  # a slow device's next frame is far off
            self.feed.publish_between_frames(replace(latest, faults=latest.faults | faults))

    def _notice_hold_up(self, now: float) -> None:
        """A missed deadline means that the loop stood still. Lines that waited then look fresh."""
        if now > self._check_at + LATE_S:
            self._catching_up_until = now + CATCH_UP_S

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
