"""Numbers as loggers and spreadsheets write them."""

import math
import re
import struct
from collections.abc import Iterable, Sequence

import msgspec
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
_GROUPED = {
    mark: re.compile(
        rf"[+-]?[1-9]\d{{0,2}}([{group} '’\xa0\u202f]\d{{3}})+([{mark}]\d*)?", re.ASCII
    )
    for mark, group in (".,", ",.")
}
_EITHER_WAY = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_MARK_FLAG = "say which the decimal mark is, with --decimal point or --decimal comma"
_ROW_END = -7_070_707
_decode_full = msgspec.json.Decoder(list[float]).decode
_decode_gappy = msgspec.json.Decoder(list[float | None]).decode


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

    def parse_plain(
        self, rows: Sequence[str], width: int = 1, delimiter: str = "\0"
    ) -> NDArray[np.float64] | None:
        """Rows × width numbers. None unless each row has so many cells, all plain or empty.

        Plain numbers are JSON's, whose decoder rounds exactly and outruns the CSV libraries.
        """
        # To count each row's cells would take as long as to decode them, so a number ends each.
        end = f"{delimiter}{_ROW_END}"
        text = (end + delimiter).join([f"[{rows[0]}", *rows[1:], "0]"])
        if delimiter != ",":
            if ("," if self.mark == "." else ".") in text:
                return None
            text = text.replace(",", ".").replace(delimiter, ",")
        elif self.mark == "," and "." in text:
            return None
        try:
            matrix = _decode(text)[:-1].reshape(len(rows), width + 1)
        except (msgspec.DecodeError, ValueError):
            return None
        return matrix[:, :-1] if (matrix[:, -1] == _ROW_END).all() else None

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


def _decode(text: str) -> NDArray[np.float64]:
    try:
        numbers = _decode_full(text)
        return np.frombuffer(struct.Struct(f"{len(numbers)}d").pack(*numbers))
    except msgspec.DecodeError:
        text = text.replace("[,", "[null,").replace(",,", ",null,").replace(",,", ",null,")
        text = text.replace("nan", "null") if "a" in text else text
        return np.fromiter(_decode_gappy(text), np.float64)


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
