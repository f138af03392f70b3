"""Numbers as loggers and spreadsheets write them."""

import math
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from enose.formats.faults import BadLog, shown

MISSING = frozenset(
    ["", "-", "-nan", "NAN", "NaN", "nan", "NA", "na", "N/A", "n/a", "#N/A", "NULL", "null", "None"]
)
# Arduino prints "ovf" for a number that is too large.
_OVERFLOW = re.compile(r"[+-]?(inf|infinity|ovf)", re.IGNORECASE)
_PLAIN = {
    mark: re.compile(rf"[+-]?(\d+([{mark}]\d*)?|[{mark}]\d+)([eE][+-]?\d+)?", re.ASCII)
    for mark in ".,"
}
_PLAIN_COLUMN = {mark: re.compile(rf"[-+0-9eE \x00{mark}]*+") for mark in ".,"}
_GROUPED = {
    mark: re.compile(
        rf"[+-]?[1-9]\d{{0,2}}([{group} '’\xa0\u202f]\d{{3}})+([{mark}]\d*)?", re.ASCII
    )
    for mark, group in (".,", ",.")
}
_EITHER_WAY = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_MARK_FLAG = "say which the decimal mark is, with --decimal point or --decimal comma"


def _fits(cell: str, mark: str) -> bool:
    cell = cell.replace("−", "-")
    return bool(_PLAIN[mark].fullmatch(cell) or _GROUPED[mark].fullmatch(cell))


def is_number(cell: str) -> bool:
    return _fits(cell, ".") or _fits(cell, ",")


class Numerals:
    """Reads numbers with one decimal mark. With the other, 1,234 is refused unless `stated`."""

    def __init__(self, mark: str, stated: bool) -> None:
        self.mark = mark
        self._stated = stated

    def parse_plain(self, cells: Sequence[str]) -> NDArray[np.float64] | None:
        """A column at once, if it has no gap, no word and no thousands mark."""
        text = "\0".join(cells)
        if _PLAIN_COLUMN[self.mark].fullmatch(text) and text.count("\0") < len(cells):
            with suppress(ValueError):
                return np.fromiter(map(float, text.replace(",", ".").split("\0")), np.float64)
        return None

    def parse(self, cell: str) -> float:
        """The number, or NaN for a missing one. Raises ValueError."""
        text = cell.replace("−", "-")
        if _PLAIN[self.mark].fullmatch(text):
            return float(text.replace(",", "."))
        if text in MISSING:
            return math.nan
        if _OVERFLOW.fullmatch(text):
            return math.inf
        if _EITHER_WAY.fullmatch(text) and not self._stated:
            raise ValueError(f"{shown(cell)} can be read in two ways; {_MARK_FLAG}")
        if _GROUPED[self.mark].fullmatch(text):
            return float(re.sub(rf"[^-\d{self.mark}]", "", text).replace(",", "."))
        if is_number(text):
            raise ValueError(
                f"{shown(cell)} does not have the decimal mark {self.mark!r}; "
                f"use one mark throughout, or {_MARK_FLAG}"
            )
        raise ValueError(f"{shown(cell)} is not a number; correct it, or leave the cell empty")


def find_mark(cells: Iterable[tuple[int, int, str]], delimiter: str) -> str:
    """The decimal mark of (line, column, cell)s: that of the first which only one mark fits."""
    doubt = None
    for line, column, cell in cells:
        point, comma = _fits(cell, "."), _fits(cell, ",")
        if point != comma:
            return "." if point else ","
        # Only where semicolons part the cells is 1.234 likely to mean 1234.
        if not doubt and _EITHER_WAY.fullmatch(cell) and ("," in cell or delimiter == ";"):
            doubt = BadLog(f"{shown(cell)} can be read in two ways; {_MARK_FLAG}", line, column)
    if doubt:
        raise doubt
    return "," if delimiter == ";" else "."
