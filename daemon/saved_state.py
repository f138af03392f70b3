"""The baseline that is kept over a short restart or loss of power."""

import asyncio
import logging
import math
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from enose.core.atomic import atomic_write
from enose.core.replacing import has_array, set_aside

FORMAT_VERSION = 2  # a longer snapshot; `Nose.restore` takes either
MAX_BREAK_S = 600.0
BOOT_ID = Path("/proc/sys/kernel/random/boot_id")
CLOCK_SYNCHRONISED = Path("/run/systemd/timesync/synchronized")

log = logging.getLogger(__name__)


class Moment(msgspec.Struct, frozen=True):
    boot_id: str | None
    since_boot_s: float
    unix_s: float | None  # None unless the clock was set from the network

    @classmethod
    def now(cls, ago_s: float = 0.0) -> "Moment":
        try:
            boot_id = BOOT_ID.read_text().strip()
        except OSError:
            boot_id = None
        unix_s = time.time() - ago_s if CLOCK_SYNCHRONISED.exists() else None
        return cls(boot_id, time.clock_gettime(time.CLOCK_BOOTTIME) - ago_s, unix_s)

    def seconds_since(self, earlier: "Moment") -> float:
        """NaN if no clock can tell.

        A Pi has no clock that runs while it is off. It boots with the time at which it stopped, so
        a night without power looks like a restart until the network has set the clock.
        """
        if self.boot_id and self.boot_id == earlier.boot_id:
            return self.since_boot_s - earlier.since_boot_s
        if self.unix_s is None or earlier.unix_s is None:
            return math.nan
        return self.unix_s - earlier.unix_s


class Origin(msgspec.Struct, frozen=True):
    model: str  # its digest
    channels: tuple[str, ...]
    last_frame: Moment


class SavedState(NamedTuple):
    origin: Origin
    snapshot: NDArray[np.float64]

    def objection(self, now: Origin, warmup_s: float) -> str | None:
        """Why this no longer holds at the end of a warm-up, which is no part of the break."""
        if self.origin.model != now.model:
            return "the model has changed"
        if self.origin.channels != now.channels:
            return "the channels have changed"
        away_s = now.last_frame.seconds_since(self.origin.last_frame)
        if not away_s >= 0:
            return "the clock cannot tell how old it is"
        if away_s - warmup_s > MAX_BREAK_S:
            return f"the break was longer than {MAX_BREAK_S / 60:.0f} minutes"
        return None


class StateFile:
    """Reads and writes on its own thread, in order. No failure here stops the daemon."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._worker = ThreadPoolExecutor(1)
        self._failing = False

    def load(self) -> asyncio.Future[SavedState | None]:
        return asyncio.get_running_loop().run_in_executor(self._worker, self._read)

    def save(self, state: SavedState) -> asyncio.Future[None]:
        return asyncio.get_running_loop().run_in_executor(self._worker, self._write, state)

    def _read(self) -> SavedState | None:
        try:
            if not self._path.is_file():
                return None
            with self._path.open("rb") as file, np.load(file, allow_pickle=False) as arrays:
                if arrays["format_version"] not in (1, FORMAT_VERSION):
                    raise ValueError("another format version")
                origin = msgspec.json.decode(arrays["origin"].tobytes(), type=Origin)
                return SavedState(origin, arrays["snapshot"])
        except Exception:  # zipfile and numpy raise a dozen kinds for a torn file
            log.warning("ignoring %s: it is damaged, unreadable or of another version", self._path)
            return None

    def _write(self, state: SavedState) -> None:
        origin = np.frombuffer(msgspec.json.encode(state.origin), np.uint8)
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            if self._path.is_file() and not has_array(self._path, "origin"):
                log.warning(
                    "%s held no saved state, and is now %s", self._path, set_aside(self._path)
                )
            with atomic_write(self._path) as file:
                np.savez(
                    file, format_version=FORMAT_VERSION, origin=origin, snapshot=state.snapshot
                )
        except OSError as error:
            if not self._failing:
                log.warning("cannot save the baseline to %s: %s", self._path, error.strerror)
            self._failing = True
        else:
            self._failing = False
