"""A table with a row per sensor and time, as a database or an MQTT logger exports it."""

from collections.abc import Iterator
from operator import eq

from enose.formats.faults import BadLog, shown
from enose.formats.importers.table import Table, named_table
from enose.formats.options import LogOptions
from enose.formats.source import Notify
from enose.formats.table import headings
from enose.formats.table.blocks import Row
from enose.formats.table.layout import Layout
from enose.formats.table.numerals import is_number
from enose.formats.table.sensors import is_text, why_no_sensor

_SENSOR = ("field", "topic", "channel", "sensor name", "sensor", "sensor id")  # the first counts
_VALUE = ("value", "reading", "payload")


def _find(layout: Layout, wanted: tuple[str, ...]) -> int | None:
    names = [" ".join(headings.words(name)) for name in layout.names]
    return next((names.index(name) for name in wanted if names.count(name) == 1), None)


def _take_turns(names: list[str]) -> bool:
    """Labels come in runs, and sensors one after the other."""
    count = len(set(names))
    again = sum(map(eq, names, names[count:]))
    return 1 < count <= len(names) / 3 and again >= 0.8 * (len(names) - count)


def _columns(layout: Layout) -> tuple[int, int] | None:
    """The sensors' and the values'. With no header, the value is a row's last number."""
    if any(layout.names):
        sensor, value = _find(layout, _SENSOR), _find(layout, _VALUE)
    else:
        cells = layout.rows[0].cells[: len(layout.names)]
        value = max((column for column, cell in enumerate(cells) if is_number(cell)), default=0)
        sensor = value - 1 if value and is_text(layout, value - 1) else None
    if sensor is None or value is None or (layout.names[value] and why_no_sensor(layout, value)):
        return None
    names = layout.cells(sensor)
    named = layout.names[sensor] and is_text(layout, sensor) and len(set(names)) > 1
    return (sensor, value) if named or _take_turns(names) else None


def fits(layout: Layout) -> bool:
    return _columns(layout) is not None


def fold(layout: Layout, rows: Iterator[Row], options: LogOptions, note: Notify) -> Table:
    """A frame ends when a sensor comes again, and has the other cells of its first row."""
    columns, width = _columns(layout), len(layout.names)
    assert columns
    sensor, value = columns
    sensors = dict.fromkeys(row.cells[sensor] for row in layout.ahead() if len(row.cells) >= width)
    others = [column for column in range(width) if column not in (sensor, value)]
    note(f"made a channel of each name in {layout.describe(sensor)}")

    def finished(frame: dict[str, Row]) -> Row:
        line, first = next(iter(frame.values()))
        values = (frame[name].cells[value] if name in frame else "" for name in sensors)
        return Row(line, [*(first[column] for column in others), *values])

    def folded() -> Iterator[Row]:
        frame: dict[str, Row] = {}
        for row in rows:
            if len(row.cells) < width:
                raise BadLog("the row lacks cells; correct or delete it", row.line)
            if (name := row.cells[sensor]) not in sensors:
                raise BadLog(f"{shown(name)} is new this late; split the log here", row.line)
            if name in frame:
                yield finished(frame)
                frame = {}
            frame[name] = row
        if frame:
            yield finished(frame)

    channels = (f"sensor{name}" if name.isdigit() else name.rstrip(":=") for name in sensors)
    names = [*(layout.names[column] for column in others), *channels]
    return named_table(names, folded(), layout.decimal, restarts=layout.restarts)
