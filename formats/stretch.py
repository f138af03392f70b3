"""Labelling a stretch of a log, given in seconds or by the time of day."""

import math
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import datetime

import numpy as np

from enose.core.errors import UserError
from enose.formats.reader import Notify
from enose.formats.recording import UNLABELLED, Recording
from enose.formats.table.clock import MAX_TIME_S
from enose.formats.table.dates import DAY_S, Calendar, is_time_of_day, local_to_unix
from enose.formats.table.labels import MAX_LABELS, Spellings

_UNIX_FROM_S = 1e8  # smaller times count from a logger's start, or from midnight


def label_stretch(
    chunks: Iterable[Recording], label: str, start: str | None, end: str | None, notify: Notify
) -> Iterator[Recording]:
    """Give `label` to the rows from `start` up to, but not including, `end`."""
    spellings = Spellings("label", MAX_LABELS + 1, notify)
    first_s = None
    rows = 0
    for chunk in chunks:
        if first_s is None:
            first_s = float(chunk.time_s[0])
            start_s, end_s, again_s = _bounds(start, end, first_s)
        if chunk.time_s[-1] >= again_s:
            raise UserError(
                f"{chunk.name} has that time of day more than once; "
                "add the date, as in --from '2027-01-31 14:05'"
            )
        indexes = np.array([*map(spellings.index, chunk.label_names), UNLABELLED], np.int32)
        labels = indexes[chunk.labels]
        inside = (chunk.time_s >= start_s) & (chunk.time_s < end_s)
        if inside.any():
            labels[inside] = spellings.index(label)
            rows += int(inside.sum())
        yield replace(chunk, labels=labels, label_names=tuple(spellings.names))
    if not rows:
        raise UserError(
            f"{chunk.name}: no row lies in that stretch; "
            f"the log runs from {_told(first_s or 0.0)} to {_told(float(chunk.time_s[-1]))}"
        )
    notify(f"{chunk.name}: gave {rows:,} rows " + (f"the label {label!r}" if label else "no label"))


def _bounds(start: str | None, end: str | None, first_s: float) -> tuple[float, float, float]:
    """The stretch on the log's clock, and when its time of day comes round again."""
    daily = [text for text in (start, end) if text and is_time_of_day(text)]
    # A log that starts at 14:00:03 is under way at --from 14:00, as at --from 13:50 --to 14:10.
    lead_s = 60.0
    if len(daily) == 2:
        lead_s = _seconds(daily[1], 0, 0) - _seconds(daily[0], 0, 0)
        if lead_s < -DAY_S / 2:  # over midnight
            lead_s += DAY_S
    start_s = -math.inf if start is None else _seconds(start, first_s - lead_s, first_s)
    end_s = math.inf if end is None else _seconds(end, max(start_s, first_s), first_s)
    if end_s <= start_s or lead_s <= 0:
        raise UserError(f"--to {end} is not after --from {start}")
    if not daily:
        return start_s, end_s, math.inf
    return start_s, end_s, _seconds(daily[0], (start_s if start in daily else end_s) + 1, first_s)


def _seconds(text: str, after_s: float, first_s: float) -> float:
    """`text` on the log's clock. A time of day is the first such from `after_s` on."""
    with suppress(ValueError):
        if abs(seconds := float(text)) <= MAX_TIME_S:
            return first_s + seconds if text.startswith("+") else seconds
    calendar = Calendar(None)
    try:
        seconds = calendar.moment_s(text)
    except ValueError:
        seconds = math.nan
    if math.isnan(seconds):
        raise UserError(
            f"{text!r} is no time; give seconds on the log's clock (90), seconds after its start "
            "(+90), a time of day (14:05:30) or a date and time ('2027-01-31 14:05')"
        )
    moments = np.array([seconds])
    if not calendar.dated:
        moments = seconds + (after_s // DAY_S + np.arange(-2, 3)) * DAY_S
    if first_s >= _UNIX_FROM_S and not calendar.zoned:
        moments = local_to_unix(moments)
    return float(moments[np.argmax(moments >= after_s)])


def _told(time_s: float) -> str:
    if time_s < _UNIX_FROM_S:
        return f"{time_s:.15g} s"
    return f"{time_s:.15g} s ({datetime.fromtimestamp(time_s):%Y-%m-%d %H:%M:%S})"
