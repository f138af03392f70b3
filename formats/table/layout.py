"""A table's header and first rows, found among a title, comments and a row of units."""

import re
import statistics
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass

from enose.formats.faults import shown
from enose.formats.names import from_cell
from enose.formats.table import dates, headings
from enose.formats.table.blocks import Block, Row
from enose.formats.table.numerals import MISSING, is_number

HEAD_LINES = 200
_SPREADSHEET_ERROR = re.compile(r"###+|#N/A|#[A-Z/0]+[!?]")


@dataclass(frozen=True)
class Layout:
    names: list[str]  # per column; "" where it has none
    rows: list[Row]  # the first rows of data
    ahead: Callable[[], Iterable[Row]]  # those and many more, for the rare question that needs them
    header: Row | None = None
    title: str = ""
    units: Row | None = None
    delimiter: str = ""  # of a text
    decimal: str | None = None  # the mark, where the form settles it
    spare: Collection[str] = ()  # columns that the form knows to be no gas sensors
    restarts: bool = False  # the times may be a board's, which start again at a reset

    @property
    def is_own_form(self) -> bool:
        return _is_own_header(self.names)

    def is_data(self, row: Row) -> bool:
        return not _is_aside(row, self.header)

    def data_rows(self, block: Block, strict: bool = True) -> Iterator[Row]:
        return filter(self.is_data, block.rows(self.delimiter, strict))

    def cells(self, column: int) -> list[str]:
        """A column's first cells, without the missing ones."""
        cells = (row.cells[column] for row in self.rows if column < len(row.cells))
        return [cell for cell in cells if cell not in MISSING]

    def describe(self, column: int) -> str:
        name = self.names[column] if column < len(self.names) else ""
        if name and not self.header:  # an importer's own numbers would mean nothing to the user
            return f"column {shown(name)}"
        return f"column {column + 1}" + (f" ({shown(name)})" if name else "")


def find_layout(rows: list[Row], note: Callable[[str], None]) -> Layout | None:
    """None if there is no row of data."""
    ahead, rows = rows, rows[:HEAD_LINES]
    header = next((row for row in rows if _is_own_header(_names(row))), None)
    header = header or _find_header(rows)
    start = rows.index(header) + 1 if header else _first_data(rows)
    title = rows[: start - 1 if header else start]
    names = _names(header) if header else []
    data = [row for row in rows[start:] if not _is_aside(row, header)]
    units = None
    if len(data) > 1 and header and _is_units(data[0], data[1]):
        units = data.pop(0)
        note(f"skipped line {units.line}, which looks like a row of units")
    if not data:
        return None
    if title:
        note(f"took the text above line {rows[len(title)].line} for a title")
    if len(data) > 2 and not _is_own_header(names) and _is_torn(data[0], data[1:3]):
        note(f"dropped line {data.pop(0).line}, a torn first row")
    names = names or [""] * statistics.mode(len(row.cells) for row in data)
    text = " ".join(cell for row in title for cell in row.cells)
    return Layout(names, data, lambda: ahead[rows.index(data[0]) :], header, text, units)


def count_data(row: Row) -> int:
    return sum(is_number(cell) or dates.is_moment(cell) for cell in row.cells)


def _names(row: Row) -> list[str]:
    names = [from_cell(cell) for cell in row.cells]
    if names[0] != "#":
        names[0] = names[0].removeprefix("#").strip()  # as numpy.savetxt writes a header
    return names


def _is_own_header(names: list[str]) -> bool:
    return {"time", "label"} <= {name.casefold() for name in names}


def _first_data(rows: list[Row]) -> int:
    """The index of the first row that has about as many numbers as the last ones."""
    last = [row for row in rows if not row.cells[0].startswith("#")][-9:]
    counts = [count for count in map(count_data, last) if count]
    if not counts:
        return len(rows)
    usual = statistics.median_high(counts)
    for index, row in enumerate(rows):
        named = row.cells[0].startswith("#") or any(map(headings.is_time, row.cells))
        if not named and 2 * count_data(row) > usual:
            return index
    return len(rows)


def _find_header(rows: list[Row]) -> Row | None:
    start = _first_data(rows)
    width = sum(map(bool, rows[start].cells)) if start < len(rows) else 3

    def merit(row: Row) -> tuple[int, bool, int]:
        names = {name for name in _names(row) if name}
        timed = any(map(headings.is_time, names))
        count = len(names) - (0 if timed else count_data(row))
        return (count if 2 * len(row.cells) > width else 0), timed, row.line

    best = max(rows[:start], key=merit, default=None)
    return best if best and 2 * merit(best)[0] >= width else None


def _is_aside(row: Row, header: Row | None) -> bool:
    """A comment, or the header again, as where logs were joined."""
    if header and row.cells == header.cells:
        return True
    if not row.cells[0].startswith("#") or _is_failed_cell(row):
        return False
    return not (header and _holds_names(header.cells[0]) and len(row.cells) == len(header.cells))


def _is_failed_cell(row: Row) -> bool:
    """Whether a row starts with a spreadsheet's error, such as #REF!, or its #### for no room."""
    return bool(_SPREADSHEET_ERROR.fullmatch(row.cells[0])) and any(map(is_number, row.cells))


def _holds_names(heading: str) -> bool:
    return headings.is_label(heading) or heading.casefold() == "sample"


def _is_units(row: Row, following: Row) -> bool:
    """Whether a row has no numbers, and words or dashes where the next one has."""
    pairs = zip(row.cells, following.cells, strict=False)
    words = [cell for cell, below in pairs if is_number(below)]
    words = [cell for cell in words if cell not in MISSING or set(words) <= {"-", "[-]"}]
    return bool(words) and not any(cell[:1].isdigit() or is_number(cell) for cell in row.cells)


def _is_torn(first: Row, following: list[Row]) -> bool:
    """A logger that opens a serial port in mid-line gets only the line's end."""
    filled = sum(map(bool, first.cells))
    short = all(len(first.cells) < len(row.cells) for row in following)
    padded = all(2 * filled < sum(map(bool, row.cells)) for row in following)
    return short or (padded and all(first.cells[:filled]))
