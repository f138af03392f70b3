"""Finding the table in a text: its delimiter, and the lines that hold its rows."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice

from enose.formats.faults import BadLog
from enose.formats.names import NOT_TEXT
from enose.formats.source import Source
from enose.formats.table.blocks import Block, untorn
from enose.formats.table.layout import HEAD_LINES, Layout, count_data, find_layout

OWN_START = "time,label,"
_OWN_HEAD_LINES = 32
_DELIMITERS = "\t;|, "  # on a tie the first wins: 0,5;1,2 holds two numbers either way


def text_layout(head: str, note: Callable[[str], None]) -> Layout | None:
    """None if there is no row of data."""
    *lines, rest = head.split("\n", HEAD_LINES)
    # A last line that may be torn helps to find the layout only where little else can.
    if len(lines) < 4 and not rest.endswith("\0"):
        lines.append(rest)
    if not lines:
        return None
    if lines[0].startswith(OWN_START) and any(line[:1].isdigit() for line in lines[1:2]):
        lines = lines[:_OWN_HEAD_LINES]  # little is left to find, and such logs come in hundreds
    delimiter = _find_delimiter(lines)
    layout = find_layout(list(Block(1, "\n".join(lines)).rows(delimiter, strict=False)), note)
    if layout is None:
        return None
    if delimiter == " " and layout.names[:1] == ["#"]:
        del layout.names[0]
    later = head.split("\n", layout.rows[0].line - 1)[-1]
    return replace(
        layout, delimiter=delimiter, ahead=lambda: Block(1, later).rows(delimiter, strict=False)
    )


def data_blocks(source: Source, layout: Layout) -> Iterator[Block]:
    """The lines from the first row of data on."""

    def below_header() -> Iterator[Block]:
        for block in source.blocks():
            if (place := block.text.find("\0")) >= 0:
                raise BadLog(
                    f"NUL bytes; if a power cut left them, delete the line; if not, {NOT_TEXT}",
                    block.first_line + block.text.count("\n", 0, place),
                )
            if (above := layout.rows[0].line - block.first_line) > 0:
                lines = block.text.split("\n", above)
                block = Block(block.first_line + len(lines) - 1, lines[-1], block.tail)
            if "#" in block.text and re.search(r"(?m)^#(?!N/A|[A-Z/0]+[!?])", block.text):
                source.note("skipped the lines that start with #, as comments")
            if filled.search(block.text):
                source.found_data()
            elif not block.tail:
                continue
            yield block

    filled = re.compile(rf"(?m)^[ {layout.delimiter}]*+[^#\s]")
    return untorn(below_header(), lambda block: layout.data_rows(block, strict=False), source.note)


def _find_delimiter(lines: list[str]) -> str:
    """The one that sets the most numbers apart."""
    if lines[0].startswith(OWN_START):
        return ","
    filled = (line for line in reversed(lines) if line.strip(_DELIMITERS + '"')[:1] not in "#")
    text = "\n".join(islice(filled, 5))
    # Inside quotes, these are a label's own characters.
    sample = Block(1, re.sub(r'"[^"\n]*"', lambda cell: re.sub(r"[\t;|]", "_", cell[0]), text))
    present = [mark for mark in _DELIMITERS if mark in sample.text] or [","]
    if len(present) == 1:
        return present[0]

    def score(mark: str) -> int:
        rows = list(sample.rows(mark, strict=False))
        # Cutting 1 234,5;2 345,6 at its spaces or commas leaves numbers, and debris too.
        cells = (cell for row in rows for cell in row.cells)
        debris = sum(bool(re.search(r"\d[\t;]|[\t;]\d", cell)) for cell in cells)
        return sum(map(count_data, rows)) - 2 * debris

    return max(present, key=score)
