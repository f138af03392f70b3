"""Workbooks of Excel and LibreOffice: .xlsx, .xlsm, .xlsb, .xls and .ods."""

import io
import zipfile
from collections.abc import Iterator, Sequence
from datetime import datetime, time, timedelta
from itertools import chain, islice
from typing import TYPE_CHECKING

from enose.core.names import listed
from enose.formats.faults import BadLog, shown
from enose.formats.importers.table import AHEAD_ROWS, Table
from enose.formats.options import LogOptions
from enose.formats.source import Notify
from enose.formats.table.blocks import Row
from enose.formats.table.layout import find_layout

if TYPE_CHECKING:
    from python_calamine import CalamineSheet, CalamineWorkbook

SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
MAX_BYTES = 512 << 20  # unpacked


def read(file: io.BufferedReader, options: LogOptions, note: Notify) -> Table:
    """The table on the sheet of `options`, or else the longest table of a visible sheet."""
    from python_calamine import CalamineError, CalamineWorkbook

    data = io.BytesIO(file.read(MAX_BYTES + 1))
    try:
        parts = zipfile.ZipFile(data).infolist() if zipfile.is_zipfile(data) else []
        if max(data.getbuffer().nbytes, sum(part.file_size for part in parts)) > MAX_BYTES:
            raise BadLog(f"over {MAX_BYTES >> 20} MB when unpacked; save the sheet as CSV")
        data.seek(0)
        book = CalamineWorkbook.from_filelike(data)
        return _longest_table(book, _sheet_names(book, options.sheet), note)
    except (CalamineError, zipfile.BadZipFile, NotImplementedError, UnicodeError) as error:
        raise BadLog(f"this is no workbook, or a damaged one: {shown(str(error))}") from None


def _sheet_names(book: "CalamineWorkbook", wanted: str | None) -> list[str]:
    from python_calamine import SheetTypeEnum, SheetVisibleEnum

    if wanted is None:
        plain = (SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible)
        return [sheet.name for sheet in book.sheets_metadata if (sheet.typ, sheet.visible) == plain]
    names = book.sheet_names
    found = [name for name in names if name.casefold() == wanted.casefold()]
    found += [name for number, name in enumerate(names, 1) if str(number) == wanted]
    if not found:
        raise BadLog(
            f"--sheet: there is no sheet {shown(wanted)}, only {listed(map(shown, names))}"
        )
    return found[:1]


def _longest_table(book: "CalamineWorkbook", names: list[str], note: Notify) -> Table:
    best = None
    tables = []
    for name in names:
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
        rows = _rows(sheet)
        first = list(islice(rows, AHEAD_ROWS))
        notes: list[str] = []
        if layout := find_layout(first, notes.append):
            tables.append(name)
            if best is None or sheet.height > best[0]:
                best = (sheet.height, name, notes, layout, chain(first, rows))
    if best is None:
        raise BadLog("no sheet has rows of numbers")
    _, name, notes, layout, below = best
    if others := [shown(other) for other in tables if other != name]:
        note(f"read the sheet {shown(name)} and not {listed(others)}; --sheet picks another")
    for text in notes:
        note(text)
    start = layout.rows[0].line
    return Table(layout, (row for row in below if row.line >= start and layout.is_data(row)))


def _rows(sheet: "CalamineSheet") -> Iterator[Row]:
    if sheet.start is None:
        return
    rows: Iterator[Sequence[object]] = sheet.iter_rows(preserve_errors=True)
    for line, values in enumerate(rows, 1):
        if any(cells := list(map(_cell, values))):
            yield Row(line, cells)


def _cell(value: object) -> str:
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    if isinstance(value, timedelta):
        return repr(value.total_seconds())
    if isinstance(value, datetime | time):
        return value.isoformat()
    return str(getattr(value, "value", value)).strip()  # an error such as #N/A has a value
