"""LabVIEW's measurement file (.lvm): a header, then segments with headers of their own."""

import re
from collections.abc import Iterator

from enose.formats.faults import BadLog
from enose.formats.importers.table import Table, named_table, numbered_lines
from enose.formats.source import Source
from enose.formats.table.blocks import Row
from enose.formats.table.dates import Calendar

_FORM = re.compile(r"\s*LabVIEW Measurement")
_DATA = re.compile(r"[-+.,\d\t]")


def read(source: Source) -> Table | None:
    if not _FORM.match(source.head):
        return None
    delimiter = "," if re.search(r"(?m)^Separator.Comma", source.head) else "\t"
    heading = re.search(r"(?m)^X_Value.*", source.head)
    if not heading:
        raise BadLog("a LabVIEW file with no line that starts with X_Value; is it cut short?")
    names = [name.strip() for name in heading[0].rstrip().split(delimiter)]
    # With `X_Columns Multi`, each channel has its own times beside it.
    channels = [c for c, name in enumerate(names) if name not in ("X_Value", "Comment", "")]
    rows = _rows(source, delimiter, channels)
    return named_table(["time", *(names[c] for c in channels)], rows, restarts=True)


def _rows(source: Source, delimiter: str, channels: list[int]) -> Iterator[Row]:
    header: dict[str, str] = {}  # of the latest segment, for its first channel
    index, in_data = 0, False
    first_start, offset_s, last_s = None, 0.0, 0.0
    for line, text in numbered_lines(source):
        cells = [cell.strip().replace(",", ".") for cell in text.split(delimiter)]
        if not any(cells):
            continue
        if not _DATA.match(text) or not in_data:
            header[cells[0]] = "".join(cells[1:2])
            in_data = in_data or cells[0] == "X_Value"
            index = 0 if cells[0] == "X0" else index
            continue
        try:
            time_s = float(cells[0] or float(header["X0"]) + index * float(header["Delta_X"]))
            if not index and "Date" in header and "Time" in header:
                start = Calendar("mdy").moment_s(f"{header['Date']} {header['Time']}")
                first_start = first_start or start
                if time_s + offset_s <= last_s:  # this segment counts from its own start
                    offset_s = start - first_start
        except (ValueError, KeyError):
            raise BadLog("the row has no time in X_Value or in the header above", line) from None
        index, last_s = index + 1, time_s + offset_s
        source.found_data()
        yield Row(line, [repr(last_s), *(cells[c] for c in channels if c < len(cells))])
