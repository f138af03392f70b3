"""Dates and times of day, as text."""

import math
import re
import time
import warnings
from datetime import date, datetime

import numpy as np
from numpy.typing import NDArray

from enose.formats.faults import shown

DAY_S = 86_400
_EPOCH = datetime(1970, 1, 1)
_ISO = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d")
_MOMENT = re.compile(
    r"(?:(?P<date>[^:]{6,40}?)(?:T|_|,?\s+))?(?P<hour>\d\d?)"
    r"(?P<colon>:|\.(?=\d\d\.\d\d(?!\d)))(?P<minute>[0-5]\d)"  # some countries write 18.00.00
    r"(?:(?P=colon)(?P<second>[0-5]\d(?:[.,]\d+)?))?\s?(?:(?P<half>[AP])\.?M\.?)?"
    r"\s?(?P<zone>(?:Z|UTC|GMT)?(?:(?P<sign>[+-])(?P<east_h>\d\d):?(?P<east_min>\d\d)?)?)",
    re.IGNORECASE,
)
_NUMERIC_DATE = re.compile(r"(\d{4}|\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d?)")
_WORDED_DATE = re.compile(r"(?=.*[A-Za-z]{3})(?:\D*\d\d?\D+\d{4}|\d\d?-\w{3}-\d\d)")


def is_time_of_day(cell: str) -> bool:
    match = _MOMENT.fullmatch(cell)
    return match is not None and not match["date"]


def is_date(cell: str) -> bool:
    return len(cell) <= 40 and bool(_NUMERIC_DATE.fullmatch(cell) or _WORDED_DATE.fullmatch(cell))


def is_moment(cell: str) -> bool:
    return _MOMENT.fullmatch(cell) is not None


def has_seconds(cell: str) -> bool:
    match = _MOMENT.fullmatch(cell)
    return match is not None and match["second"] is not None


class Calendar:
    """Reads the dates and times of one log, which must all be of one kind."""

    def __init__(self, order: str | None) -> None:
        self._order = order
        self._kind: tuple[bool, bool] | None = None
        self._last_day = ("", math.nan)

    @property
    def dated(self) -> bool:
        return self._kind is not None and self._kind[0]

    @property
    def zoned(self) -> bool:
        return self._kind is not None and self._kind[1]

    def moment_s(self, cell: str) -> float:
        """Seconds since 1970, or since midnight, as if in UTC unless the cell names a zone."""
        cell = cell.strip()
        if not cell:
            return math.nan
        try:
            seconds, kind = _iso_moment(cell)
        except ValueError:
            seconds, kind = self._any_moment(cell)
        self._kind = self._kind or kind
        if kind != self._kind:
            raise ValueError(f"{shown(cell)} is not written like the times above; use one form")
        return seconds

    def _any_moment(self, cell: str) -> tuple[float, tuple[bool, bool]]:
        match = _MOMENT.fullmatch(cell)
        if (not match or self.dated) and is_date(cell):  # spreadsheets leave out midnight
            return self.day_s(cell), (True, False)
        if not match or int(match["hour"]) > (12 if match["half"] else 23 if match["date"] else 99):
            raise ValueError(f"{shown(cell)} is not a time; write it like 2027-01-31 14:05:00")
        hour = int(match["hour"])
        if match["half"]:
            hour = hour % 12 + (12 if match["half"] in "Pp" else 0)
        seconds = hour * 3600 + int(match["minute"]) * 60
        if match["sign"]:
            east_s = int(match["east_h"]) * 3600 + int(match["east_min"] or 0) * 60
            seconds += east_s if match["sign"] == "-" else -east_s
        day_s = self.day_s(match["date"] or "") if match["date"] else 0
        second = float((match["second"] or "0").replace(",", "."))
        return day_s + seconds + second, (bool(match["date"]), bool(match["zone"]))

    def day_s(self, cell: str) -> float:
        """Seconds from 1970 to the start of a day."""
        if not cell.strip():
            return math.nan
        if cell != self._last_day[0]:
            self._last_day = (cell, (self._date(cell.strip()) - _EPOCH.date()).days * DAY_S)
        return self._last_day[1]

    def _date(self, cell: str) -> date:
        parts = self._year_month_day(cell)
        try:
            if parts:
                return date(*parts)
            if is_date(cell):
                import pandas as pd  # slow to import, and few logs spell their months out

                with warnings.catch_warnings(action="ignore"):
                    return pd.Timestamp(cell).date()
        except (ValueError, OverflowError, NotImplementedError):
            pass
        raise ValueError(f"{shown(cell)} is not a date; write it like 2027-01-31")

    def _year_month_day(self, cell: str) -> tuple[int, int, int] | None:
        match = _NUMERIC_DATE.fullmatch(cell)
        if not match:
            return None
        first, second, last = int(match[1]), int(match[3]), int(match[4])
        if len(match[1]) == 4:
            return first, second, last
        if not self._order and (first > 12 or match[2] == "."):
            self._order = "dmy"
        elif not self._order and second > 12:
            self._order = "mdy"
        elif not self._order and first != second:
            raise ValueError(
                f"{shown(cell)} may have the day or the month first; "
                "say which with --date-order dmy or --date-order mdy"
            )
        year = last if last >= 100 else last + 2000
        return (year, second, first) if self._order == "dmy" else (year, first, second)


def _iso_moment(cell: str) -> tuple[float, tuple[bool, bool]]:
    if not _ISO.match(cell):
        raise ValueError
    moment = datetime.fromisoformat(cell)
    if moment.tzinfo:
        return moment.timestamp(), (True, True)
    return (moment - _EPOCH).total_seconds(), (True, False)


def local_to_unix(wall_s: NDArray[np.float64]) -> NDArray[np.float64]:
    """UNIX times for readings of this machine's wall clock. NaN stays NaN."""
    # Every change of a zone's offset falls on a quarter of an hour.
    quarters, index = np.unique(np.nan_to_num(wall_s) // 900 * 900, return_inverse=True)
    offsets = [time.mktime((*time.gmtime(start)[:8], -1)) - start for start in quarters.tolist()]
    return wall_s + np.array(offsets, dtype=np.float64)[index]
