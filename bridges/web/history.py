"""A week of what the nose said, minute by minute, and its latest episodes.

The file has a JSON line for each, and a later line replaces an earlier one with the same start. To
spare an SD card it is appended to only when one begins, and rewritten every few days.
"""

import logging
import threading
from contextlib import suppress
from pathlib import Path
from typing import Literal

import msgspec

from enose.core.atomic import atomic_write

MINUTES = 7 * 24 * 60
EPISODES = 12
MAX_LINES = 3 * MINUTES
# Each span's number of bars, and the minutes in a bar.
SPANS = {"hour": (60, 1), "day": (144, 10), "week": (168, 60)}
# Of all that happened in a bar, it shows what comes last here. So air hides no smell and no fault.
CONDITIONS = ("warming_up", "untrained", "quiet", "air", "fault", "detected", "unknown", "odor")

log = logging.getLogger(__name__)


class Minute(msgspec.Struct, array_like=True, tag="minute", gc=False):
    start: int  # minutes of UNIX time
    condition: Literal[CONDITIONS]  # type: ignore[valid-type]
    odor: str | None
    peak: float  # of the intensity

    def rank(self) -> tuple[int, float]:
        return CONDITIONS.index(self.condition), self.peak


class PastEpisode(msgspec.Struct, array_like=True, tag="episode", gc=False):
    start: float  # UNIX time, or a replayed log's own
    condition: str
    odor: str | None
    duration_s: float
    peak_confidence: float | None


class History:
    """One thread adds and saves, and any may read. With no path, nothing is saved."""

    def __init__(self, path: Path | None = None) -> None:
        self._path = path
        self._lock = threading.Lock()
        # The oldest go by count and not by age, so that a clock that is set wrong erases nothing.
        self._minutes: dict[float, Minute] = {}
        self._episodes: dict[float, PastEpisode] = {}
        self._unsaved: dict[tuple[type, float], Minute | PastEpisode] = {}
        self._lines = 0
        self._failing = False
        if path:
            self._load(path)

    def add(self, record: Minute | PastEpisode) -> None:
        with self._lock:
            known = (self._minutes if isinstance(record, Minute) else self._episodes).get(
                record.start
            )
            if isinstance(record, Minute) and isinstance(known, Minute):
                record = _merged([known, record])
            self._keep(record)
        if self._path:
            self._unsaved[type(record), record.start] = record
            if not known:
                self.save()

    def episodes(self) -> list[PastEpisode]:
        """Newest first."""
        with self._lock:
            return list(reversed(self._episodes.values()))

    def bars(self, span: str, time_s: float) -> dict[str, object]:
        """Up to `time_s`. A bar is null, or its condition, odor, peak and minutes of readings."""
        count, width = SPANS[span]
        first = (int(time_s // 60) // width - count + 1) * width
        bars: list[object] = []
        with self._lock:
            for start in range(first, first + count * width, width):
                minutes = list(filter(None, map(self._minutes.get, range(start, start + width))))
                bar = _merged(minutes) if minutes else None
                bars.append(bar and (bar.condition, bar.odor, bar.peak, len(minutes)))
        return {"start": 60 * first, "bar_s": 60 * width, "bars": bars}

    def save(self) -> None:
        records, self._unsaved = list(self._unsaved.values()), {}
        if not self._path or not records:
            return
        encode = msgspec.json.Encoder().encode_lines
        try:
            if self._failing or self._lines > MAX_LINES:
                records = [*self._minutes.values(), *self._episodes.values()]
                with atomic_write(self._path) as file:
                    file.write(encode(records))
                self._lines = 0
            else:
                with self._path.open("ab") as file:
                    file.write(b"\n" + encode(records))  # a power cut may have torn the last line
            self._lines += len(records)
            self._failing = False
        except OSError as error:
            if not self._failing:
                log.warning("cannot save the history in %s: %s.", self._path, error.strerror)
            self._failing = True

    def _load(self, path: Path) -> None:
        decode = msgspec.json.Decoder(Minute | PastEpisode).decode
        try:
            with path.open("rb") as file:
                for line in file:
                    self._lines += 1
                    with suppress(ValueError, RecursionError):
                        self._keep(decode(line))
        except FileNotFoundError:
            pass
        except OSError as error:
            log.warning("cannot read %s: %s. This run keeps no history.", path, error.strerror)
            self._path = None  # or a rewrite would replace what we could not read

    def _keep(self, record: Minute | PastEpisode) -> None:
        if isinstance(record, Minute):
            self._minutes[record.start] = record
        else:
            self._episodes[record.start] = record
        for records, most in ((self._minutes, MINUTES), (self._episodes, EPISODES)):
            if len(records) > most:
                del records[next(iter(records))]


def _merged(minutes: list[Minute]) -> Minute:
    chief = max(minutes, key=Minute.rank)
    return Minute(chief.start, chief.condition, chief.odor, max(m.peak for m in minutes))
