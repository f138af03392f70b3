"""The quick way through a block of plain rows, which makes no string of any number.

With its texts and empty cells blanked out, such a block is a JSON list. msgspec decodes that
with exact rounding, and faster than pandas or numpy read the CSV.
"""

import re
import struct
from collections.abc import Collection, Sequence

import msgspec
import numpy as np
from numpy.typing import NDArray

Cells = dict[int, Sequence[str]]  # by column
Numbers = NDArray[np.float64]

_NEWLINE, _COMMA, _POINT, _SPACE, _QUOTE, _PLUS, _ZERO = b'\n,. "+0'
_NANS = (b"nan", b"NaN")
_QUOTED = re.compile(r'"(?:[^"]|"")*+"')
_decode = msgspec.json.Decoder(list[float]).decode

# glibc keeps freed memory up to twice the largest piece that was ever freed. Without this, it
# returns each block's arrays to the system, and a third of the time goes to page faults.
np.empty(4 << 20, np.uint8)


def cut_plain(
    text: str, delimiter: str, mark: str, numeric: Collection[int]
) -> tuple[Numbers, Cells] | None:
    """The numeric columns in their order, and the cells of the others. None for any oddity."""
    data = bytearray(f"[{text}0]", "utf-8", "surrogateescape")
    chars = np.frombuffer(data, np.uint8)[1:-2]
    is_line_end = chars == _NEWLINE
    is_end = is_line_end | (chars == ord(delimiter))
    if quoted := '"' in text:
        is_end &= ~np.logical_xor.accumulate(chars == _QUOTE)
    ends: NDArray[np.intp] = np.flatnonzero(is_end)
    rows, width = np.count_nonzero(is_line_end), np.count_nonzero(is_end[: data.find(b"\n")])
    if len(ends) != rows * width or width <= max(numeric):
        return None
    sizes = np.diff(ends, prepend=-1).reshape(rows, width)  # of the cells, each with its end
    ends = ends.reshape(rows, width)
    # Spare spaces part no cells.
    if not is_line_end[ends[:, -1]].all() or (delimiter == " " and (sizes == 1).any()):
        return None
    others = [column for column in range(width) if column not in numeric]
    cells: Cells = {column: _take(chars, ends[:, column], sizes[:, column]) for column in others}
    if "#" in text and any("#" in cell for cell in cells.get(0, ())):  # a comment
        return None
    if quoted:
        for column, texts in cells.items():
            inner = {cell: cell[1:-1].replace('""', '"') for cell in set(texts) if '"' in cell}
            if not all(map(_QUOTED.fullmatch, inner)):
                return None
            cells[column] = list(map(inner.get, texts, texts))
    if mark == ",":
        if delimiter == "," or (chars == _POINT).any():
            return None
        chars[chars == _COMMA] = _POINT
    if b'"' in data or b"+" in data:
        sizes = _unwrap(chars, ends, sizes)
    filled = sizes > 1
    if b"n" in data or b"N" in data:
        places = ends[sizes == 4][:, None] - (3, 2, 1)
        filled[sizes == 4] = known = ~np.isin(chars[places].view("S3")[:, 0], _NANS)
        chars[places[~known]] = _SPACE
    filled[:, others] = False
    chars[ends if delimiter != "," else ends[:, -1]] = _COMMA
    chars[ends[~filled]] = _SPACE
    try:
        decoded = _numbers(data)
    except ValueError:
        return None
    if len(decoded) - 1 != np.count_nonzero(filled):
        return None
    numbers = np.frombuffer(struct.Struct(f"{len(decoded)}d").pack(*decoded))[:-1]
    if len(numbers) == rows * len(numeric):
        return numbers.reshape(rows, -1), cells
    if not filled.any(axis=1).all():  # such a row may be empty, and then it is no frame
        return None
    matrix = np.full((rows, len(numeric)), np.nan)
    matrix[filled[:, sorted(numeric)]] = numbers
    return matrix, cells


def _numbers(data: bytearray) -> list[float]:
    try:
        return _decode(data)
    except msgspec.DecodeError:  # JSON has no .5, 5. or 007
        body = bytes(data[1:-1])
        if body.translate(None, b"0123456789+-.eE, "):
            raise ValueError("not only numbers") from None
        return list(map(float, body.split(b",")))


def _unwrap(
    chars: NDArray[np.uint8], ends: NDArray[np.intp], sizes: NDArray[np.intp]
) -> NDArray[np.intp]:
    """Blanks the quotes around a number and the plus before it. Gives the sizes without quotes."""
    starts = ends - sizes + 1
    quoted = (chars[starts] == _QUOTE) & (chars[ends - 1] == _QUOTE)
    chars[starts[quoted]] = chars[ends[quoted] - 1] = _SPACE
    starts += quoted
    signs = starts[chars[starts] == _PLUS]
    chars[signs[chars[signs + 1] >= _ZERO]] = _SPACE
    return np.where(quoted, sizes - 2, sizes)


def _take(chars: NDArray[np.uint8], ends: NDArray[np.intp], sizes: NDArray[np.intp]) -> list[str]:
    """A column's cells, which leave spaces behind."""
    stops = sizes.cumsum()
    places = np.arange(stops[-1]) + (ends + 1 - stops).repeat(sizes)
    taken = chars[places]
    taken[stops - 1] = _NEWLINE
    chars[places] = _SPACE
    return str(taken[:-1].data, errors="surrogateescape").split("\n")
