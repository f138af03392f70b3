"""Opening any log as a table: through the importer that knows its form, or as delimited text."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path

from enose.formats.faults import BadLog
from enose.formats.importers import (
    bosch,
    capture,
    edge_impulse,
    heater_steps,
    home_assistant,
    labview,
    pen3,
    value_rows,
    workbook,
)
from enose.formats.importers.table import Table
from enose.formats.names import NOT_TEXT
from enose.formats.options import LogOptions
from enose.formats.source import Notify, Source, as_text, check_lengths
from enose.formats.table.blocks import Block, Row
from enose.formats.table.delimited import OWN_START, data_blocks, text_layout
from enose.formats.table.layout import Layout

# Each gives None for a text that is not of its form.
_IMPORTERS = (bosch.read, edge_impulse.read, labview.read, pen3.read)
# These tables have a row per value, whatever file holds them, and are folded into frames.
_LONG_FORMS = (home_assistant, heater_steps, value_rows)
_BATCH_ROWS = 1024

Batches = Iterator[Block | list[Row]]


@contextmanager
def open_table(
    path: Path, options: LogOptions, note: Notify
) -> Iterator[tuple[Layout, Batches] | None]:
    """Any log as a table, in batches of rows or of lines. None if it has no rows."""
    with path.open("rb") as file:
        assert isinstance(file, io.BufferedReader)
        if file.peek(4).startswith(workbook.SIGNATURES):
            yield _batched(workbook.read(file, options, note), options, note)
            return
        with as_text(file) as text:
            yield _from_text(Source(path, text, options, note))


def _from_text(source: Source) -> tuple[Layout, Batches] | None:
    options, note = source.options, source.note
    if not source.head.startswith(OWN_START):
        for read in _IMPORTERS:
            if table := read(source):
                return _batched(table, options, note)
    check_lengths(source.head.rstrip("\0"), 1)
    notes: list[str] = []
    layout = text_layout(source.head, notes.append)
    if not (layout and home_assistant.fits(layout)) and (table := capture.read(source, layout)):
        return _batched(table, options, note)
    if layout is None:
        _refuse_other_text(source)
        return None
    for text in notes:
        note(text)
    blocks = data_blocks(source, layout)
    if any(form.fits(layout) for form in _LONG_FORMS):
        return _batched(
            Table(layout, chain.from_iterable(map(layout.data_rows, blocks))), options, note
        )
    return layout, blocks


def _refuse_other_text(source: Source) -> None:
    """A header alone, or a part of one, is an empty log."""
    if "\0" in source.head.rstrip("\0"):
        raise BadLog(f"no log of a known form; if it is a table, {NOT_TEXT}")
    block = next(source.blocks(), Block(1, ""))
    lines = [line for line in block.lines if line.strip(",;\t ")]
    if len(lines) > 1 and not block.tail and not any("time" in line.casefold() for line in lines):
        raise BadLog("found no rows of numbers; a log is CSV text: time,label,CHANNEL,...")


def _batched(table: Table, options: LogOptions, note: Notify) -> tuple[Layout, Batches] | None:
    for form in _LONG_FORMS:
        if table.layout and form.fits(table.layout):
            table = form.fold(table.layout, table.rows, options, note)
    if table.layout is None:
        return None
    return table.layout, iter(lambda: list(islice(table.rows, _BATCH_ROWS)), [])
