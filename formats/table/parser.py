"""Turning the rows of one log into recordings."""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import groupby
from pathlib import Path

import numpy as np

from enose.formats.faults import BadLog, BadRow
from enose.formats.names import from_cell
from enose.formats.options import LogOptions
from enose.formats.recording import Recording
from enose.formats.table.artefacts import Artefacts
from enose.formats.table.blocks import Block, Row
from enose.formats.table.clock import Clock
from enose.formats.table.columns import choose_columns
from enose.formats.table.labels import MAX_LABELS, MAX_SAMPLES, Labeller, Spellings
from enose.formats.table.layout import Layout
from enose.formats.table.numerals import Numerals, find_mark, is_number
from enose.formats.table.plain import Cells, Numbers, cut_plain


class Parser:
    def __init__(
        self, path: Path, layout: Layout, options: LogOptions, note: Callable[[str], None]
    ) -> None:
        self._name, self._layout = str(path), layout
        self._columns = columns = choose_columns(layout, options, note)
        self._numeric = [
            c for c in (columns.time, columns.amount, *columns.channels) if c is not None
        ]
        cells = (
            (row.line, column, row.cells[column])
            for row in layout.rows
            for column in self._numeric
            if column < len(row.cells)
        )
        mark = layout.decimal or options.decimal
        self._numerals = Numerals(mark or find_mark(cells, layout.delimiter), stated=bool(mark))
        self._clock = Clock(layout, columns, self._numerals, options, note)
        self._artefacts = Artefacts(columns.channel_names, note)
        self.labeller = Labeller(path, layout, columns, options, note)
        self._labels = Spellings("label", MAX_LABELS, note)
        self._samples = Spellings("sample", MAX_SAMPLES, note)
        remembered = lru_cache(MAX_SAMPLES)
        self._label = remembered(lambda cell: self._labels.index(self.labeller.label(cell)))
        self._sample = remembered(lambda cell: self._samples.index(from_cell(cell)))
        texts = [self.labeller.column, columns.sample, columns.date]
        if self._clock.calendar:
            texts.append(self._numeric.pop(0))
        # A row may stop before columns of text that are left out, but not before numbers:
        # then any of its cells could be the lost one.
        last_used = max(*self._numeric, 0, *filter(None, texts))
        rest = range(last_used + 1, len(layout.names))
        self._min_width = 1 + max(
            [last_used, *(column for column in rest if any(map(is_number, layout.cells(column))))]
        )
        self._numeric.sort()

    def parse(self, batch: Block | list[Row]) -> Recording | None:
        """None if there are no rows."""
        if isinstance(batch, Block):
            layout, mark = self._layout, self._numerals.mark
            if plain := cut_plain(batch.text, layout.delimiter, mark, set(self._numeric)):
                numbers, cells = plain
                width = len(cells) + len(self._numeric)
                beyond = (any(cells[column]) for column in range(len(layout.names), width))
                if width >= self._min_width and not any(beyond):
                    return self._recording(cells, numbers, range(batch.first_line, 1 << 62))
            batch = list(self._layout.data_rows(batch))
        if not batch:
            return None
        return self._recording(self._cut_rows(batch), None, [row.line for row in batch])

    def _cut_rows(self, rows: list[Row]) -> Cells:
        width = len(self._layout.names)
        for line, cells in rows:
            if len(cells) < self._min_width or any(cells[width:]):
                raise BadLog(
                    f"the row has {len(cells)} cells where the log has {width} columns; "
                    "correct or delete it",
                    line,
                    min(len(cells), width),
                )
        return dict(enumerate(zip(*(row.cells for row in rows), strict=False)))

    def _recording(self, cells: Cells, matrix: Numbers | None, lines: Sequence[int]) -> Recording:
        try:
            if matrix is None:
                matrix = np.stack([self._numbers(cells, c) for c in self._numeric], axis=1)
            return self._assemble(cells, matrix)
        except BadRow as error:
            raise BadLog(str(error), lines[error.row], error.column) from None

    def _numbers(self, cells: Cells, column: int) -> Numbers:
        plain = self._numerals.parse_plain(cells[column])
        return _each(self._numerals.parse, cells, column) if plain is None else plain

    def _assemble(self, cells: Cells, matrix: Numbers) -> Recording:
        columns, calendar = self._columns, self._clock.calendar
        numbers = dict(zip(self._numeric, matrix.T, strict=True))
        values = matrix.take([self._numeric.index(column) for column in columns.channels], axis=1)
        self._artefacts.mend(values)
        if columns.time is None:
            times = np.full(len(values), math.nan)
        elif calendar:
            times = _each(calendar.moment_s, cells, columns.time)
            if columns.date is not None:
                times += _each(calendar.day_s, cells, columns.date)
        else:
            times = numbers[columns.time]
        if self.labeller.column is None:
            labels = np.full(len(values), _each(self._label, {0: [""]}, 0)[0])
        else:
            labels = _each(self._label, cells, self.labeller.column)
        samples = amounts = None
        if columns.sample is not None:
            samples = _each(self._sample, cells, columns.sample).astype(np.int32)
        if columns.amount is not None:
            amounts = np.nan_to_num(numbers[columns.amount], True, math.nan, math.nan, math.nan)
        return Recording(
            self._name,
            columns.channel_names,
            self._clock.seconds(times),
            values,
            labels.astype(np.int32),
            tuple(self._labels.names),
            samples,
            tuple(self._samples.names),
            amounts,
        )


def _each(read: Callable[[str], float], cells: Cells, column: int) -> Numbers:
    """A column's values. A run of equal cells, as labels come, is read once. Raises BadRow."""
    values, lengths = [], []
    try:
        for cell, run in groupby(cells[column]):
            values.append(read(cell.strip()))
            lengths.append(len(list(run)))
    except ValueError as error:
        raise BadRow(str(error), sum(lengths), column) from None
    return np.array(values, np.float64).repeat(lengths)
