"""Edge Impulse's data acquisition JSON. Its CSV form is a plain table."""

import re

import msgspec

from enose.formats.faults import BadLog
from enose.formats.importers.table import Table, named_table
from enose.formats.source import Source
from enose.formats.table.blocks import Row

MAX_LENGTH = 16 << 20
_FORM = re.compile(r'\s*\{\s*"(protected|signature|payload)"\s*:')


class _Sensor(msgspec.Struct):
    name: str


class _Payload(msgspec.Struct):
    interval_ms: float
    sensors: list[_Sensor]
    values: list[list[float | None] | float]  # one sensor's may stand bare


class _Message(msgspec.Struct):
    payload: _Payload


def read(source: Source) -> Table | None:
    if not _FORM.match(source.head) or not re.search('"(protected|interval_ms)"', source.head):
        return None
    text = ""
    while piece := source.read():
        if len(text := text + piece) > MAX_LENGTH:
            raise BadLog(f"over {MAX_LENGTH >> 20} MB of JSON; export it as CSV")
    try:
        payload = msgspec.json.decode(text, type=_Message).payload
    except (ValueError, msgspec.DecodeError, RecursionError) as error:
        raise BadLog(f"this is not whole Edge Impulse data: {error}") from None
    names = [sensor.name for sensor in payload.sensors]

    def row(index: int, values: list[float | None] | float) -> Row:
        values = values if isinstance(values, list) else [values]
        if len(values) != len(names):
            raise BadLog(f"entry {index + 1} has {len(values)} values for {len(names)} sensors")
        cells = [index * payload.interval_ms / 1000, *values]
        return Row(0, list(map(repr, cells)))

    return named_table(["time", *names], (row(*entry) for entry in enumerate(payload.values)))
