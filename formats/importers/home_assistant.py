"""Home Assistant's history export: a row per change of one entity."""

import math
import re
from array import array
from collections.abc import Iterator

import numpy as np

from enose.core.limits import MAX_CHANNELS
from enose.core.names import listed
from enose.formats.faults import BadLog, shown
from enose.formats.importers.table import Table, named_table
from enose.formats.source import Source
from enose.formats.table.blocks import Block, Row, untorn
from enose.formats.table.dates import Calendar, local_to_unix
from enose.formats.table.numerals import Numerals, is_number

MAX_CHANGES = 5_000_000
_TOGETHER_S = 1.0  # one device's entities report within this time
_FORM = re.compile(r'^"?entity_id"?([,;\t])"?state"?\1"?last_changed', re.IGNORECASE | re.MULTILINE)


def read(source: Source) -> Table | None:
    header = _FORM.search(source.head[:4096])
    if not header:
        return None
    entities, changes = _changes(source, header[1], source.head.count("\n", 0, header.start()) + 1)
    numeric = sorted(set(changes[~np.isnan(changes[:, 2]), 1].astype(int).tolist()))
    if others := [shown(name) for index, name in enumerate(entities) if index not in numeric]:
        source.note(f"left out {listed(others)}: no state is a number")
    if len(numeric) > 1:
        source.note("held each entity's state until it changes, as Home Assistant does")
    changes = changes[np.isin(changes[:, 1], numeric)]
    frames = _frames(changes[np.argsort(changes[:, 0], kind="stable")], numeric)
    return named_table(["time", *(entities[index] for index in numeric)], frames)


def _changes(source: Source, delimiter: str, header_line: int) -> tuple[list[str], np.ndarray]:
    """The entities, and a row of time, entity's index and value for each change."""

    def rows(block: Block) -> Iterator[Row]:
        return (row for row in block.rows(delimiter) if row.cells[0].lower() != "entity_id")

    calendar = Calendar(source.options.date_order)
    numerals = {mark: Numerals(mark, stated=True) for mark in ".,"}
    entities: dict[str, int] = {}
    numbers = array("d")
    for block in untorn(source.blocks(), rows, source.note):
        for line, cells in rows(block):
            if line < header_line:
                continue
            try:
                if len(cells) < 3 or math.isnan(time_s := calendar.moment_s(cells[2])):
                    raise ValueError("the row has no time; correct or delete it")
                state = cells[1]  # or `unavailable`, `unknown`, `on`, ...
                mark = source.options.decimal or ("," if "," in state and "." not in state else ".")
                value = numerals[mark].parse(state) if is_number(state) else math.nan
            except ValueError as error:
                raise BadLog(str(error), line) from None
            numbers.extend((time_s, entities.setdefault(cells[0], len(entities)), value))
            source.found_data()
        if len(numbers) > 3 * MAX_CHANGES or len(entities) > MAX_CHANNELS:
            raise BadLog(f"over {MAX_CHANGES:,} changes or {MAX_CHANNELS} entities; export fewer")
    changes = np.frombuffer(numbers).reshape(-1, 3)
    if not calendar.zoned:
        changes[:, 0] = local_to_unix(changes[:, 0])
    return list(entities), changes


def _frames(changes: np.ndarray, entities: list[int]) -> Iterator[Row]:
    states = dict.fromkeys(entities, "")
    changed: set[int] = set()
    start_s = -math.inf
    for time_s, entity, value in map(np.ndarray.tolist, changes):
        if entity in changed or time_s - start_s > _TOGETHER_S:
            if changed:
                yield Row(0, [repr(start_s), *states.values()])
            start_s, changed = time_s, set()
        changed.add(entity)
        states[int(entity)] = "" if math.isnan(value) else repr(value)
    if changed:
        yield Row(0, [repr(start_s), *states.values()])
