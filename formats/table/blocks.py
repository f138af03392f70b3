"""A log's text in blocks of whole lines, and what to do with a last line that has no end."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from enose.formats.faults import BadLog
from enose.formats.table.numerals import MISSING

_RECENT_LINES = 50
_FINE = re.compile(r"-?\d+[.,]\d{9,}")
_NUMERIC = re.compile(r"[-+−.]?\d")


class Row(NamedTuple):
    line: int  # from 1; 0 in a file that has no lines to speak of
    cells: list[str]


class Block(NamedTuple):
    first_line: int
    text: str  # whole lines
    tail: str = ""  # what follows the file's last line end; a run of NULs is cut to one

    @property
    def lines(self) -> list[str]:
        return self.text.split("\n")[:-1]

    def rows(self, delimiter: str, strict: bool = True) -> Iterator[Row]:
        """The rows that are not empty, with their cells stripped."""
        lines = io.StringIO(self.text)
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)
        line = self.first_line
        try:
            for raw in reader:
                cells = list(map(str.strip, raw))
                if any(cells):
                    if delimiter == " " and not cells[-1]:
                        cells.pop()
                    yield Row(line, cells)
                line = self.first_line + reader.line_num
        except csv.Error:
            raise BadLog('a quote (") is left open or has text after it; fix it', line) from None


def untorn(
    blocks: Iterable[Block], rows: Callable[[Block], Iterable[Row]], note: Callable[[str], None]
) -> Iterator[Block]:
    """The blocks, and a last line with no line end unless it stops short of the `rows` above."""
    before = Block(1, "")
    for block in blocks:
        if block.text:
            yield (before := block)
        if not block.tail.strip(" \t\x1a"):  # DOS ends a file with 0x1A
            continue
        last = Block(block.first_line + len(block.lines), block.tail + "\n")
        if block.tail == "\0":
            note("ignored the NUL bytes at the end, which a power cut leaves")
        elif _is_torn(last, before, rows):
            note(f"dropped line {last.first_line}, a torn last line; if it is whole, end it")
        else:
            note(f"kept line {last.first_line}, which has no line end but looks whole")
            yield last


def _is_torn(last: Block, before: Block, rows: Callable[[Block], Iterable[Row]]) -> bool:
    if re.search("[\0\udc80-\udcff]", last.text) or last.text.count('"') % 2:
        return True
    recent = [row.cells for row in rows(Block(1, "\n".join(before.lines[-_RECENT_LINES:]) + "\n"))]
    cells = next((row.cells for row in rows(last)), None)
    if not cells or not recent:
        return False
    if len(cells) < min(map(len, recent)):
        return True
    above = [other[-1] for other in recent if len(other) == len(cells)]
    return not last.text.rstrip().endswith('"') and _is_cut(cells[-1], above)


def _is_cut(cell: str, above: list[str]) -> bool:
    if cell in above and not _NUMERIC.match(cell):
        return False
    numbers = [other for other in above if _NUMERIC.match(other)]
    if cell in MISSING or not _NUMERIC.match(cell):
        return any(other.startswith(cell) for other in above) or (cell in MISSING and bool(numbers))
    lengths = sorted(len(other.lstrip("-")) for other in numbers)
    plain = not any("e" in other.casefold() for other in numbers)
    if plain and lengths and len(cell.lstrip("-")) >= lengths[0] and _FINE.fullmatch(cell):
        return False  # full precision varies in length, and a cut this late changes nothing
    # The numbers of a few typed rows vary in length far more than a logger's do.
    usual = lengths[len(lengths) // 2] if len(lengths) >= 10 else min(lengths, default=0)
    return len(cell.lstrip("-")) < usual or cell.endswith((*".,eE+-",))
