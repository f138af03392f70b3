"""The .nos of Airsense's PEN3: INI sections, with a row per interval under [Data]."""

import re
from collections.abc import Iterator

from enose.formats.faults import BadLog
from enose.formats.importers.table import Table, named_table, numbered_lines
from enose.formats.source import Source
from enose.formats.table.blocks import Row

_FORM = re.compile(r"\s*\[FileInfo\]")
_CHANNELS = re.compile(r"(?m)^\[Channels\]\s*((?:[^\[\n].*\n+)+)")
_INTERVAL = re.compile(r"(?m)^SampleInterval *= *(\d+(?:[.,]\d+)?)")


def read(source: Source) -> Table | None:
    if not _FORM.match(source.head):
        return None
    listing, interval = _CHANNELS.search(source.head), _INTERVAL.search(source.head)
    if not listing or not interval:
        raise BadLog("a PEN3 file with no [Channels] or no SampleInterval; is it cut short?")
    channels = [line.split() for line in listing[1].split("\n") if line.strip()]
    # A sensor is listed with what it smells, and the rest with a unit in brackets.
    spare = {name for name, *rest in channels if "".join(rest).startswith(("(", "["))}
    rows = _rows(source, len(channels), float(interval[1].replace(",", ".")))
    return named_table(["time", *(name for name, *_ in channels)], rows, spare=spare)


def _rows(source: Source, width: int, interval_s: float) -> Iterator[Row]:
    section, index = "", 0
    for line, text in numbered_lines(source):
        if text.startswith("["):
            section = text.strip()
        elif section == "[Data]" and text.strip() and not text.startswith(";"):
            cells = text.replace(",", ".").split("\t" if "\t" in text else None)
            source.found_data()
            yield Row(line, [repr(index * interval_s), *map(str.strip, cells[:width])])
            index += 1
