"""Carrying the baseline across a warm-up, and across a restart."""

import asyncio
import logging
import math
from contextlib import suppress
from pathlib import Path
from time import monotonic

from enose.daemon.saved_state import Moment, Origin, SavedState, StateFile
from enose.daemon.sources.source import Source

SAVE_SOON_S = 2.0  # after the baseline was set anew, so that a crash cannot bring the old one back
SAVE_EVERY_S = 300.0
LAST_SAVE_S = 0.6  # of the second in which SIGTERM must end the daemon

log = logging.getLogger(__name__)


class BaselineKeeper:
    """The nose also steps during warm-up, to find faults. What it learns then is thrown away."""

    def __init__(self, source: Source, path: Path | None, warmup_s: float) -> None:
        self.good_frame_at: float | None = None  # the latest that was warm and no fault
        self._source = source
        self._file = StateFile(path) if path else None
        self._warmup_s = warmup_s
        self._aside: SavedState | None = None
        self._saved: SavedState | None = None
        self._saved_frame_at: float | None = None
        self._save_at = math.inf
        self._saving: asyncio.Future[None] | None = None

    async def load(self) -> None:
        if self._file:
            self._aside = self._saved = await self._file.load()

    def set_aside(self) -> None:
        """A warm-up begins."""
        self._aside, self.good_frame_at = self._state(), None

    def take_up(self) -> None:
        """A warm-up ends: go on from the baseline before it if that still holds, or afresh."""
        state, self._aside = self._aside, None
        nose = self._source.nose
        nose.reset()
        self.save_soon()
        if not state:
            return
        objection = state.objection(self._origin(0.0), self._warmup_s)
        if not objection:
            try:
                nose.restore(state.snapshot)
            except ValueError:
                objection = "another version of enose saved it"
        if objection:
            log.info("starting from a fresh baseline, because %s", objection)
        else:
            log.info("keeping the earlier baseline")

    def save_soon(self) -> None:
        self._saved_frame_at = None
        self._save_at = min(self._save_at, monotonic() + SAVE_SOON_S)

    def save_if_due(self) -> None:
        if monotonic() >= self._save_at and (not self._saving or self._saving.done()):
            self._save_at = monotonic() + SAVE_EVERY_S
            self._save()

    async def close(self) -> None:
        self._save()
        if self._saving:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._saving, LAST_SAVE_S)

    def _save(self) -> None:
        if self.good_frame_at is not None and self.good_frame_at == self._saved_frame_at:
            return
        if self._file and (state := self._state()) and state is not self._saved:
            self._saved, self._saved_frame_at = state, self.good_frame_at
            self._saving = self._file.save(state)

    def _state(self) -> SavedState | None:
        if self.good_frame_at is None:
            return self._aside
        origin = self._origin(monotonic() - self.good_frame_at)
        return SavedState(origin, self._source.nose.snapshot())

    def _origin(self, ago_s: float) -> Origin:
        return Origin(self._source.nose.model.digest, self._source.channels, Moment.now(ago_s))
