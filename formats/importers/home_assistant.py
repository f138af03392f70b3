"""Home Assistant's history export: a row per change of one entity."""

import math
from array import array
from collections.abc import Iterator

import numpy as np

from enose.core.limits import MAX_CHANNELS
from enose.core.names import listed
from enose.formats.faults import BadLog, shown
from enose.formats.importers.table import Table, named_table
from enose.formats.options import LogOptions
from enose.formats.source import Notify
from enose.formats.table import headings
from enose.formats.table.blocks import Row
from enose.formats.table.dates import Calendar, local_to_unix
from enose.formats.table.layout import Layout
from enose.formats.table.numerals import MISSING, Numerals, is_number

MAX_CHANGES = 5_000_000
_TOGETHER_S = 1.0  # one device's entities report within this time
_HEADINGS = (("last", "changed"), ("entity", "id"), ("state",))
_NO_STATE = MISSING | {"unavailable", "unknown"}


def fits(layout: Layout) -> bool:
    return set(map(headings.words, layout.names)).issuperset(_HEADINGS)


def fold(layout: Layout, rows: Iterator[Row], options: LogOptions, note: Notify) -> Table:
    entities, changes, worded = _changes(layout, rows, options)
    numeric = sorted(set(changes[~np.isnan(changes[:, 2]), 1].astype(int).tolist()))
    if others := [shown(name) for index, name in enumerate(entities) if index not in numeric]:
        note(f"left out {listed(others)}: no state is a number")
    if lines := [worded[index] for index in numeric if index in worded]:
        note(f"read states that are no numbers as missing samples, as in line {min(lines)}")
    if len(numeric) > 1:
        note("held each entity's state until it changes, as Home Assistant does")
    changes = changes[np.isin(changes[:, 1], numeric)]
    frames = _frames(changes[np.argsort(changes[:, 0], kind="stable")], numeric)
    return named_table(["time", *(entities[index] for index in numeric)], frames)


def _changes(
    layout: Layout, rows: Iterator[Row], options: LogOptions
) -> tuple[list[str], np.ndarray, dict[int, int]]:
    """The entities; each change's time, entity and value; each entity's first line with a word."""
    time, entity, state = map(list(map(headings.words, layout.names)).index, _HEADINGS)
    calendar = Calendar(options.date_order)
    # The first rows may all be of an entity with whole numbers, so each state shows its own mark.
    numerals = {mark: Numerals(mark, stated=True) for mark in ".,"}
    entities: dict[str, int] = {}
    worded: dict[int, int] = {}
    numbers = array("d")
    for line, cells in rows:
        try:
            if len(cells) <= max(time, entity, state) or not cells[time]:
                raise ValueError("the row lacks cells; correct or delete it")
            index = entities.setdefault(cells[entity], len(entities))
            mark = options.decimal or ("," if "," in cells[state] else ".")
            value = numerals[mark].parse(cells[state]) if is_number(cells[state]) else math.nan
            if math.isnan(value) and cells[state] not in _NO_STATE:
                worded.setdefault(index, line)
            numbers.extend((calendar.moment_s(cells[time]), index, value))
        except ValueError as error:
            raise BadLog(str(error), line) from None
        if len(numbers) > 3 * MAX_CHANGES or index == MAX_CHANNELS:
            raise BadLog(f"over {MAX_CHANGES:,} changes or {MAX_CHANNELS} entities; export fewer")
    changes = np.frombuffer(numbers).reshape(-1, 3)
    if not calendar.zoned:
        changes[:, 0] = local_to_unix(changes[:, 0])
    return list(entities), changes, worded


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
