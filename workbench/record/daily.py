"""Recording all the time: a file a day, and the oldest deleted to stay under a cap."""

import itertools
import re
import shutil
from collections.abc import Callable, Iterator
from datetime import date
from pathlib import Path

from enose.core.errors import UserError
from enose.workbench.record.log import LogFile, Logs

FILES_PER_CAP = 5  # a day is split where it would take more than this part of the cap
KEEP_FREE_BYTES = 200_000_000  # for the system, the model and the baseline
CHECK_EVERY_BYTES = 1_000_000
CLOCK_STEP_S = 5.0
_OWN_NAME = re.compile(r"daily-(\d{4}-\d\d-\d\d)_(\d{3,})\.csv")


class DailyLogs(Logs):
    def __init__(self, folder: Path, cap_bytes: int, say: Callable[[str], None]) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        super().__init__(folder)
        self._cap_bytes, self._say = cap_bytes, say
        self._check_every = min(CHECK_EVERY_BYTES, cap_bytes // 20)
        self._check_at = 0
        self._day = date.min

    def write(
        self, time_s: float, label: str, values: dict[str, float | None], sample: str
    ) -> None:
        if not self.file or self.file.size >= self._check_at:
            self._make_room()
            self._check_at = (self.file.size if self.file else 0) + self._check_every
        super().write(time_s, label, values, sample)

    def wants_new_clock(self, time_s: float, wall_s: float) -> bool:
        # A Pi learns the time some while after it boots. A log's times never jump, so a new begins.
        if self.file and (
            date.fromtimestamp(time_s) != self._day
            or abs(wall_s - time_s) > CLOCK_STEP_S
            or self.file.size * FILES_PER_CAP >= self._cap_bytes
        ):
            self.close()
        return not self.file

    def channels_changed(self) -> None:
        self.close()

    def _opened(self, file: LogFile) -> None:
        self._say(f"Recording to {file.path}")

    def _names(self, time_s: float) -> Iterator[Path]:
        self._day = date.fromtimestamp(time_s)
        taken = [number for day, number, _ in self._own_files() if day == str(self._day)]
        for number in itertools.count(max(taken, default=0) + 1):
            yield self.folder / f"daily-{self._day}_{number:03}.csv"

    def _own_files(self) -> list[tuple[str, int, Path]]:
        """Oldest first. Nothing else in the folder is counted or deleted."""
        matches = ((_OWN_NAME.fullmatch(path.name), path) for path in self.folder.iterdir())
        return sorted((m[1], int(m[2]), path) for m, path in matches if m and path.is_file())

    def _make_room(self) -> None:
        """Enough for what may be written before the next check."""
        sizes = {path: path.stat().st_size for _, _, path in self._own_files()}
        over_cap = sum(sizes.values()) + 2 * self._check_every - self._cap_bytes
        short = KEEP_FREE_BYTES - shutil.disk_usage(self.folder).free
        if self.file:
            sizes.pop(self.file.path, None)
        if short > sum(sizes.values()):  # deleting the history would not even help
            raise UserError(
                f"the disk of {self.folder} has under {KEEP_FREE_BYTES // 10**6} MB free."
            )
        excess = max(over_cap, short)
        for path, size in sizes.items():
            if excess <= 0:
                break
            path.unlink(missing_ok=True)
            self._say(f"Deleted {path} to make room")
            excess -= size
