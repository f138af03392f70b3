"""Turning the blocks of one log into recordings."""

import codecs
import io
import math
import re
import warnings
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import count, islice
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from enose.formats.faults import BadLog, BadRow
from enose.formats.names import from_cell
from enose.formats.options import LogOptions
from enose.formats.recording import Recording
from enose.formats.table.blocks import Block, Row
from enose.formats.table.clock import Clock
from enose.formats.table.columns import choose_columns
from enose.formats.table.labels import MAX_LABELS, MAX_SAMPLES, Labeller, Spellings
from enose.formats.table.layout import Layout
from enose.formats.table.numerals import MISSING, Numerals, find_mark, is_number

_QUOTED = re.compile(rb'"[^"\n]*"')
_RECENT_ROWS = 50
_FINE = re.compile(r"-?\d+[.,]\d{9,}")
# From 3.1 on, pandas always rounds correctly, and the option is on its way out.
_ALWAYS_EXACT = tuple(map(int, pd.__version__.split(".")[:2])) >= (3, 1)

Table = dict[int, NDArray[np.float64]]  # by column


class Parser:
    """pandas reads a block whose rows are all plain. Any other is read cell by cell."""

    def __init__(
        self, path: Path, layout: Layout, options: LogOptions, note: Callable[[str], None]
    ) -> None:
        self._name, self._layout, self._note = str(path), layout, note
        slowly = options.exact and not _ALWAYS_EXACT
        self._round_trip = {"float_precision": "round_trip"} if slowly else {}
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
        mark = options.decimal or find_mark(cells, layout.delimiter)
        self._numerals = Numerals(mark, stated=options.decimal is not None)
        self._clock = Clock(layout, columns, self._numerals, options, note)
        self.labeller = Labeller(path, layout, columns, options, note)
        self._labels = Spellings("label", MAX_LABELS, note)
        self._samples = Spellings("sample", MAX_SAMPLES, note)
        self._named = [c for c in (self.labeller.column, columns.sample) if c is not None]
        self._dated: dict[int, Callable[[str], float]] = {}
        if self._clock.calendar and columns.time is not None:
            self._dated[self._numeric.pop(0)] = self._clock.calendar.moment_s
            if columns.date is not None:
                self._dated[columns.date] = self._clock.calendar.day_s
        # A row may stop before columns of text that are left out, but not before numbers:
        # then any of its cells could be the lost one.
        self._last_used = max([*self._numeric, *self._named, *self._dated])
        rest = range(self._last_used + 1, len(layout.names))
        numbers = [column for column in rest if any(map(is_number, layout.cells(column)))]
        self._min_width = max([self._last_used, *numbers]) + 1

    def parse(self, block: Block) -> Recording | None:
        """None if the block has no rows."""
        if not block.text.strip(self._layout.delimiter + " \n"):
            return None
        codes = self._new_codes()
        table = self._read_plain(block, codes)
        if table is None:
            codes = self._new_codes()
            table = self._read_cells(block, codes)
        try:
            return self._recording(table, codes)
        except BadRow as error:
            lines = (row.line for row in islice(self._rows(block), error.row, None))
            raise BadLog(str(error), next(lines, None), error.column) from None

    def is_torn(self, last: Block, before: str) -> bool:
        """Whether a last line with no line end stops short, beside the lines before it."""
        lines = "\n".join(before.rsplit("\n", _RECENT_ROWS + 1)[-_RECENT_ROWS - 1 :])
        recent = list(Block(1, lines).rows(self._layout.delimiter, strict=False))
        try:
            last.text.encode()
            self._read_cells(last, self._new_codes())
            row = next(self._rows(last), None)
        except (BadLog, UnicodeEncodeError):
            return True
        if row is None or len(row.cells) > self._last_used + 1 or last.text.rstrip()[-1] == '"':
            return False
        above = [r.cells[self._last_used] for r in recent if self._min_width <= len(r.cells)]
        return _is_cut(row.cells[-1], above, is_name=self._last_used in self._named)

    def _new_codes(self) -> dict[int, dict[str, int]]:
        """For each column of names, a table that numbers the cells as it is asked for them."""
        return {column: defaultdict(count().__next__) for column in self._named}

    def _converters(self, codes: dict[int, dict[str, int]]) -> dict[int, Callable[[str], float]]:
        return {**self._dated, **{column: table.__getitem__ for column, table in codes.items()}}

    def _read_plain(self, block: Block, codes: dict[int, dict[str, int]]) -> Table | None:
        delimiter, data = self._layout.delimiter, block.text.encode()
        if data.startswith(codecs.BOM_UTF8):
            return None
        if b"#" in data and re.search(rb'(?m)^[ \t"]*#', data):
            return None
        if delimiter == " " and re.search(rb"(?m)^ |  | $", data):
            return None  # spare spaces would spoil the count of cells
        if self._round_trip and self._numerals.mark == "," and b"." in data:
            return None  # that parser takes a point for a decimal mark as well
        unquoted = _QUOTED.sub(b"", data) if b'"' in data else data
        if b'"' in unquoted:
            return None
        try:
            with warnings.catch_warnings(action="ignore"):
                frame = pd.read_csv(  # type: ignore[call-overload]
                    io.BytesIO(data),
                    sep=delimiter,
                    header=None,
                    decimal=self._numerals.mark,
                    skipinitialspace=b" " in data,
                    converters=self._converters(codes),
                    keep_default_na=False,
                    na_values=MISSING,
                    low_memory=False,
                    **self._round_trip,
                )
        except (ValueError, IndexError, OverflowError):
            return None
        rows, width = frame.shape
        # pandas pads a short row in silence.
        delimiters = np.count_nonzero(np.frombuffer(unquoted, np.uint8) == ord(delimiter))
        if width < self._min_width or delimiters != rows * (width - 1):
            return None
        if (
            width > len(self._layout.names)
            and frame.iloc[:, len(self._layout.names) :].count().any()
        ):
            return None
        used = [*self._numeric, *self._dated, *self._named]
        matrix = (frame if len(used) == width else frame.take(sorted(used), axis=1)).to_numpy()
        if matrix.dtype.kind not in "fi":
            return None
        table = dict(zip(sorted(used), matrix.T, strict=True))
        # A row with no number at all may be an empty one, which is no frame.
        empty = np.ones(rows, dtype=bool)
        for column in (*self._dated, *self._numeric):
            empty &= np.isnan(table[column])
            if not empty.any():
                return table
        return None

    def _rows(self, block: Block) -> Iterator[Row]:
        return (row for row in block.rows(self._layout.delimiter) if self._layout.is_data(row))

    def _read_cells(self, block: Block, codes: dict[int, dict[str, int]]) -> Table:
        readers = dict.fromkeys(self._numeric, self._numerals.parse)
        by_column = sorted({**readers, **self._converters(codes)}.items())
        width = len(self._layout.names)
        numbers = array("d")
        for line, cells in self._rows(block):
            if len(cells) < self._min_width or any(cells[width:]):
                raise BadLog(
                    f"the row has {len(cells)} cells where the log has {width} columns; "
                    "correct or delete it",
                    line,
                    min(len(cells), width),
                )
            for column, read in by_column:
                try:
                    numbers.append(read(cells[column]))
                except ValueError as error:
                    raise BadLog(str(error), line, column) from None
        matrix = np.frombuffer(numbers, np.float64).reshape(-1, len(by_column))
        return {column: matrix[:, place] for place, (column, _) in enumerate(by_column)}

    def _recording(self, table: Table, codes: dict[int, dict[str, int]]) -> Recording | None:
        columns = self._columns
        values = np.array([table[column] for column in columns.channels], np.float64).T.copy()
        if not len(values):
            return None
        if (infinite := np.isinf(values)).any():
            values[infinite] = math.nan
            self._note("read infinite values as missing samples")
        times = np.full(len(values), math.nan) if columns.time is None else table[columns.time]
        if columns.date is not None and self._dated:
            times = times + table[columns.date]

        def indexes(column: int | None, index: Callable[[str], int]) -> NDArray[np.int32]:
            cells = [""] if column is None else codes[column]
            rows = np.zeros(len(values), np.intp) if column is None else table[column]
            found = []
            for code, cell in enumerate(cells):
                try:
                    found.append(index(cell))
                except ValueError as error:
                    raise BadRow(str(error), np.argmax(rows == code), column) from None
            return np.array(found, np.int32)[rows.astype(np.intp)]

        labels = indexes(self.labeller.column, lambda c: self._labels.index(self.labeller.label(c)))
        samples = None
        if columns.sample is not None:
            samples = indexes(columns.sample, lambda cell: self._samples.index(from_cell(cell)))
        amounts = None
        if columns.amount is not None:
            amounts = np.where(np.isfinite(table[columns.amount]), table[columns.amount], math.nan)
        return Recording(
            self._name,
            columns.channel_names,
            self._clock.seconds(np.asarray(times, np.float64)),
            values,
            labels,
            tuple(self._labels.names),
            samples,
            tuple(self._samples.names),
            amounts,
        )


def _is_cut(cell: str, above: list[str], is_name: bool) -> bool:
    if is_name or cell in MISSING:
        return cell not in above and any(other.startswith(cell) or not is_name for other in above)
    lengths = sorted(len(other.lstrip("-")) for other in above if other not in MISSING)
    plain = not any("e" in other.casefold() for other in above)
    if plain and lengths and len(cell.lstrip("-")) >= lengths[0] and _FINE.fullmatch(cell):
        return False  # full precision varies in length, and a cut this late changes nothing
    # The numbers of a few typed rows vary in length far more than a logger's do.
    usual = lengths[len(lengths) // 2] if len(lengths) >= 10 else min(lengths, default=0)
    return len(cell.lstrip("-")) < usual or cell.endswith((".", ","))
