"""Re-cutting a streamed log so that each row is judged as if the whole log were in memory."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from enose.formats.recording import Recording

CHUNK_ROWS = 20_000  # a trace of this many stays within a few megabytes
_PER_ROW = ("time_s", "values", "labels", "samples", "amounts")


class Window(NamedTuple):
    """The rows from `first` up to `end` are to be judged now. The others are their context."""

    recording: Recording
    first: int
    end: int
    offset: int  # the row of the log at which the recording starts
    last: bool


def rows_of(recording: Recording, rows: slice) -> Recording:
    arrays = {name: getattr(recording, name) for name in _PER_ROW}
    return replace(recording, **{name: a[rows] for name, a in arrays.items() if a is not None})


def in_chunks(recording: Recording, rows: int = CHUNK_ROWS) -> Iterator[Recording]:
    for first in range(0, len(recording.time_s), rows):
        yield rows_of(recording, slice(first, first + rows))


def windows(chunks: Iterable[Recording], ahead_s: float, behind_s: float) -> Iterator[Window]:
    """A stretch waits until it has ended or lasted `ahead_s`, and comes with `behind_s` of past."""
    carried: Recording | None = None
    first = offset = 0
    for chunk in chunks:
        recording = chunk if carried is None else _joined(carried, chunk)
        time_s = recording.time_s
        changes = np.flatnonzero(np.diff(recording.labels)) + 1
        start = int(changes[-1]) if len(changes) else 0
        waits = start >= first and time_s[-1] - time_s[start] <= ahead_s
        end = start if waits else len(time_s)
        if end > first:
            yield Window(recording, first, end, offset, last=False)
        kept = max(int(np.searchsorted(time_s, time_s[max(end - 1, 0)] - behind_s)) - 1, 0)
        carried, first, offset = rows_of(recording, slice(kept, None)), end - kept, offset + kept
    if carried is not None:
        yield Window(carried, first, len(carried.time_s), offset, last=True)


def _joined(earlier: Recording, later: Recording) -> Recording:
    pairs = {name: (getattr(earlier, name), getattr(later, name)) for name in _PER_ROW}
    joined: dict[str, Any] = {n: np.concatenate(p) for n, p in pairs.items() if p[1] is not None}
    return replace(later, **joined)
