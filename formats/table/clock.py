"""Turning a log's time column, or a rate, into seconds that never go back."""

import math
from collections.abc import Callable
from contextlib import suppress
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from enose.formats.faults import BadLog, BadRow, shown
from enose.formats.options import SECONDS_PER_UNIT, LogOptions
from enose.formats.table import dates, headings
from enose.formats.table.columns import Columns
from enose.formats.table.layout import Layout
from enose.formats.table.numerals import Numerals, is_number

MAX_TIME_S = 1e11  # the year 5138; a larger number is UNIX time in a smaller unit
_SERIAL_1970 = 25_569  # a spreadsheet's number for 1 January 1970


class Clock:
    def __init__(
        self,
        layout: Layout,
        columns: Columns,
        numerals: Numerals,
        options: LogOptions,
        note: Callable[[str], None],
    ) -> None:
        self.calendar: dates.Calendar | None = None  # set where times are text
        self._columns = columns
        self._rate_hz = options.rate_hz
        self._note, self._restarts = note, layout.restarts
        self._offset_s, self._step_s = 0.0, 0.0
        self._unit_s = 1.0
        self._is_serial = False
        self._last_s = -math.inf
        self._rows = 0
        self._anchor = (0, 0.0)  # the latest row that had a time, and that time
        self._days = 0
        self._last_of_day_s = math.nan
        if columns.time is None:
            return
        cells = layout.cells(columns.time)
        where = layout.describe(columns.time)
        if cells and options.rate_hz:
            note(f"{where} has times; --rate fills only empty ones, unless --time-column is none")
        elif layout.names[columns.time] not in ("", "time") and not options.time_column:
            note(f"took {where} for the times; --time-column names another")
        if cells and not is_number(cells[0]) and (":" in cells[0] or _is_when(cells[0])):
            self.calendar = dates.Calendar(options.date_order)
            self._check_text(layout, cells)
            zoned = self._is_zoned(cells[0])
            if not zoned and (columns.date is not None or not dates.is_time_of_day(cells[0])):
                note("read the dates in this machine's time zone, as they name none")
        else:
            self._check_numbers(layout, cells)
            heading = layout.names[columns.time]
            below = "".join(layout.units.cells[columns.time :][:1]) if layout.units else ""
            unit = options.time_unit or headings.time_unit(f"{heading} {below}")
            self._restarts |= headings.is_uptime(heading)
            self._unit_s = SECONDS_PER_UNIT[unit or _find_unit(heading, cells, numerals, note)]
            with suppress(ValueError, IndexError):
                self._is_serial = unit == "d" and _is_serial_day(numerals.parse(cells[0]))

    def _is_zoned(self, cell: str) -> bool:
        assert self.calendar
        try:
            self.calendar.moment_s(cell)
        except ValueError:
            return True  # its row will be refused
        return self.calendar.zoned

    def _check_text(self, layout: Layout, cells: list[str]) -> None:
        assert self.calendar
        date = self._columns.date
        # A later date may show whether the day or the month comes first.
        with suppress(ValueError):
            if date is None:
                self.calendar.moment_s(cells[-1])
            else:
                self.calendar.day_s(layout.cells(date)[-1])
        # 19.01.26 is a time of day, but not under this heading.
        days = layout.names[self._columns.time or 0].casefold() == "date" and dates.is_date(
            cells[0]
        )
        coarse = days or not any(map(dates.has_seconds, cells))
        if coarse and (len(set(cells)) < len(cells) or (date is None and len(cells[0]) < 9)):
            raise BadLog(
                f"{shown(cells[0])} is not a time with hours, minutes and seconds; "
                "save the times in full, or use --time-column none --rate HZ",
                layout.rows[0].line,
                self._columns.time,
            )

    def _check_numbers(self, layout: Layout, cells: list[str]) -> None:
        """A spreadsheet saves a long number as 1.7989E+12, and with no time nothing changes."""
        rounded = all("e" in cell.casefold() and is_number(cell) for cell in cells)
        if len(cells) >= 20 and len(set(cells)) <= 2 and rounded:
            raise BadLog(
                f"the times were rounded to {shown(cells[0])}; "
                "save them in full, or use --time-column none --rate HZ",
                layout.rows[0].line,
                self._columns.time,
            )

    def seconds(self, raw: NDArray[np.float64]) -> NDArray[np.float64]:
        """The times of the next rows. `raw` is NaN where a row has none. Raises BadRow."""
        times = self._from_text(raw) if self.calendar else self._from_numbers(raw)
        self._fill(times)
        if self._restarts and not self.calendar:
            self._bridge_resets(times)
        before = np.concatenate(([self._last_s], times[:-1]))
        if (wrong := np.flatnonzero(np.abs(times) > MAX_TIME_S)).size:
            raise BadRow("the time is too large; check --time-unit", wrong[0], self._columns.time)
        if (wrong := np.flatnonzero(times < before)).size:
            raise BadRow(
                f"time goes back by {before[wrong[0]] - times[wrong[0]]:.6g} s; sort the rows, "
                "split the log here, or replace its times with --time-column none --rate HZ",
                wrong[0],
                self._columns.time,
            )
        self._last_s = times[-1]
        self._rows += len(times)
        return times

    def _from_numbers(self, raw: NDArray[np.float64]) -> NDArray[np.float64]:
        with np.errstate(over="ignore"):
            if self._is_serial and not (np.abs(raw) > MAX_TIME_S / dates.DAY_S).any():
                return dates.local_to_unix(np.round((raw - _SERIAL_1970) * dates.DAY_S, 3))
            # 2236 / 1000 is the nearest number to 2.236; 2236 * 0.001 is not.
            return raw / round(1 / self._unit_s) if self._unit_s < 1 else raw * self._unit_s

    def _from_text(self, raw: NDArray[np.float64]) -> NDArray[np.float64]:
        assert self.calendar
        if self.calendar.dated or self._columns.date is not None:
            return raw.copy() if self.calendar.zoned else dates.local_to_unix(raw)
        known = np.flatnonzero(~np.isnan(raw))
        times = raw.copy()
        if known.size:
            midnights = np.diff(raw[known], prepend=self._last_of_day_s) < -dates.DAY_S * 0.75
            days = self._days + np.cumsum(midnights)
            times[known] += days * dates.DAY_S
            self._days, self._last_of_day_s = days[-1], raw[known[-1]]
        return times

    def _bridge_resets(self, times: NDArray[np.float64]) -> None:
        """A board's clock starts again when it resets. How long that took is not known."""
        times += self._offset_s
        with np.errstate(all="ignore"):
            steps_s = np.diff(times, prepend=self._last_s)
            if (forward := steps_s[np.isfinite(steps_s) & (steps_s > 0)]).size:
                self._step_s = float(np.median(forward))
            if (back := steps_s < 0).any():
                self._note("the board's clock starts again, as at a reset; time was made to run on")
                shifts_s = np.cumsum(np.where(back, self._step_s - steps_s, 0))
                times[:] = np.maximum.accumulate(np.maximum(times + shifts_s, self._last_s))
                self._offset_s += shifts_s[-1]

    def _fill(self, times: NDArray[np.float64]) -> None:
        missing = np.isnan(times)
        if not self._rate_hz:
            if missing.any():
                reason = "the row has no time; fill it in, or give the rows a second with --rate HZ"
                raise BadRow(reason, missing.argmax(), self._columns.time)
            return
        rows = np.arange(len(times))
        latest = np.maximum.accumulate(np.where(missing, -1, rows))
        anchor_rows = np.where(latest < 0, self._anchor[0], latest + self._rows)
        anchor_s = np.where(latest < 0, self._anchor[1], times[latest])
        times[:] = anchor_s + (rows + self._rows - anchor_rows) / self._rate_hz
        self._anchor = (anchor_rows[-1], anchor_s[-1])


def _is_when(cell: str) -> bool:
    return dates.is_date(cell) or dates.is_moment(cell)


def _is_serial_day(number: float) -> bool:
    """Whether a number could be a spreadsheet's date in the years 2000 to 2099."""
    return 36_526 <= number < 73_051


def _find_unit(
    heading: str, cells: list[str], numerals: Numerals, note: Callable[[str], None]
) -> str:
    try:
        times = [numerals.parse(cell) for cell in cells[:20]]
    except ValueError:
        return "s"  # the row will be refused
    if not times:
        return "s"
    for unit, name in (("ns", "nano"), ("us", "micro"), ("ms", "milli")):
        if times[0] * SECONDS_PER_UNIT[unit] * 1000 > MAX_TIME_S:
            note(f"read the times as UNIX time in {name}seconds; --time-unit changes that")
            return unit
    if heading.casefold() == "timestamp" and times[0] < 1e9:
        whole = all(time.is_integer() for time in times)
        note(f"read timestamp as {'milli' * whole}seconds; --time-unit changes that")
        return "ms" if whole else "s"
    steps = sorted(after - before for before, after in pairwise(times))
    usual = steps[len(steps) // 2] if steps else 1.0
    if _is_serial_day(times[0]) and 0 < usual < 9e-4:
        raise BadLog(
            "the times look like a spreadsheet's days; add --time-unit d, or --time-unit s"
        )
    if usual >= 100:
        note(f"read the times as seconds, so rows are {usual:g} s apart; --time-unit changes that")
    if len(steps) >= 19 and not any(steps):
        note(
            "the first rows all have one time; if it was rounded, use --time-column none --rate HZ"
        )
    return "s"
