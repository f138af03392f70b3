"""What an importer makes, and the lines that it makes it from."""

import re
from collections.abc import Collection, Iterator
from itertools import chain, islice
from typing import NamedTuple

from enose.formats.source import Source
from enose.formats.table.blocks import Block, Row, untorn
from enose.formats.table.layout import HEAD_LINES, Layout

AHEAD_ROWS = 2000
_SEPARATORS = re.compile(r"[,;\t|:= ]+")


class Table(NamedTuple):
    layout: Layout | None  # None if there are no rows
    rows: Iterator[Row]


def named_table(
    names: list[str],
    rows: Iterator[Row],
    decimal: str | None = ".",
    spare: Collection[str] = (),
    restarts: bool = False,
) -> Table:
    first = list(islice(rows, AHEAD_ROWS))
    layout = Layout(
        names, first[:HEAD_LINES], lambda: first, decimal=decimal, spare=spare, restarts=restarts
    )
    return Table(layout if first else None, chain(first, rows))


def numbered_lines(source: Source) -> Iterator[tuple[int, str]]:
    """The lines that are not empty, without a torn last one."""

    def pieces(block: Block) -> Iterator[Row]:
        return (Row(0, _SEPARATORS.split(line.strip())) for line in block.lines if line.strip())

    for block in untorn(source.blocks(), pieces, source.note):
        if not block.text.isspace():
            yield from (pair for pair in enumerate(block.lines, block.first_line) if pair[1])
