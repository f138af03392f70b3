"""A BME68x's log with a row per heater step, folded into a row per scan as the driver gives it."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby

from enose.core.frame import scan_channels
from enose.core.names import listed
from enose.formats.faults import BadLog, shown
from enose.formats.importers.table import Table, named_table
from enose.formats.options import LogOptions
from enose.formats.source import Notify
from enose.formats.table import headings
from enose.formats.table.blocks import Row
from enose.formats.table.layout import Layout

_STEP = re.compile(r"gas (index|idx)|(heater |profile )+(step|index)( index)?")
_BARE_STEP = re.compile(r"step( index)?")  # may also count the rows, or a run's phases
_GAS = re.compile(r"(gas|(gas )?res(istance)?)( gassensor| gas sensor)?( k?ohms?)?")
_CHIP = re.compile(r"chip|sensor (index|num|number|no|id)")
_STATUS = re.compile(r"status")
_INDEXES = {f"{index}{point}": index for index in range(11) for point in ("", ".0")}
_NEW_DATA, _GAS_VALID, _HEAT_STABLE = 0x80, 0x20, 0x10
_CLIMATE = {"temperature": "temperature", "temp": "temperature", "humidity": "humidity"}


def _find(layout: Layout, heading: re.Pattern[str]) -> int | None:
    names = (" ".join(headings.words(name)) for name in layout.names)
    return next((column for column, name in enumerate(names) if heading.fullmatch(name)), None)


def _step_column(layout: Layout) -> int | None:
    step, bare = _find(layout, _STEP), _find(layout, _BARE_STEP)
    if step is not None or bare is None:
        return step
    cells = layout.cells(bare)
    runs = len(list(groupby(cells)))
    return bare if runs > max(len(set(cells)), len(cells) / 2) else None


def fits(layout: Layout) -> bool:
    step = _step_column(layout)
    if step is None or _find(layout, _GAS) is None:
        return False
    steps = set(layout.cells(step))  # Sensirion's gas index runs to 500
    return steps <= _INDEXES.keys() and (len(steps) > 1 or "chip" in layout.names)


def fold(layout: Layout, rows: Iterator[Row], options: LogOptions, note: Notify) -> Table:
    """A scan has the time and the other cells of its last step, and a label only if all agree."""
    step = _step_column(layout)
    gas, chips, status = (_find(layout, name) for name in (_GAS, _CHIP, _STATUS))
    assert step is not None and gas is not None
    first = [row.cells for row in layout.ahead() if len(row.cells) >= len(layout.names)]
    if chips is not None:
        wanted = _choose_chip({cells[chips] for cells in first}, options.chip, note)
        first = [cells for cells in first if cells[chips] == wanted]
        rows = (row for row in rows if row.cells[chips : chips + 1] == [wanted])
    steps = {_INDEXES.get(cells[step], 0) for cells in first} or {0}
    lowest = int(min(steps) == 1 and max(steps) != 9)  # Bosch counts from 0, and people from 1
    count = 1 + max(steps) - lowest
    others = [c for c in range(len(layout.names)) if c not in (step, gas, chips, status)]
    labels = [
        c
        for c in others
        if headings.is_phase(layout.names[c]) or headings.is_label(layout.names[c])
    ]
    note(f"made a row of each scan of {count} heater steps")

    def finished(scan: dict[int, Row]) -> Row:
        line, last = scan[max(scan)]
        mixed = [c for c in labels if any(row.cells[c] != last[c] for row in scan.values())]
        ohms = (scan[index].cells[gas] if index in scan else "" for index in range(count))
        return Row(line, [*ohms, *("" if c in mixed else last[c] for c in others)])

    def folded() -> Iterator[Row]:
        scan: dict[int, Row] = {}
        for line, cells in rows:
            if len(cells) < len(layout.names):
                raise BadLog("the row lacks cells; correct or delete it", line)
            flags = _flags("" if status is None else cells[status])
            if not flags & _GAS_VALID:
                note("skipped the rows whose status says that no gas was measured")
                continue
            index = _INDEXES.get(cells[step], -1) - lowest
            if not 0 <= index < count:
                raise BadLog(f"{shown(cells[step])} is none of the {count} heater steps", line)
            if not flags & _HEAT_STABLE:
                note("read a step as missing where its status says that the heater was unstable")
                cells = [*cells[:gas], "", *cells[gas + 1 :]]
            if scan and (index < max(scan) or count == 1):
                yield finished(scan)
                scan = {}
            scan[index] = Row(line, cells)
        if scan:
            yield finished(scan)

    names = [*scan_channels(count), *(_as_the_driver_names(layout.names[c]) for c in others)]
    return named_table(names, folded(), layout.decimal, layout.spare, restarts=True)


def _choose_chip(found: set[str], chip: int | None, note: Notify) -> str:
    chips = sorted(found, key=lambda name: (len(name), name))
    known = listed(name if name.isdecimal() else shown(name) for name in chips)
    if chip is not None and str(chip) not in found:
        raise BadLog(f"--chip: there is no chip {chip}; the log has {known}")
    if chip is None and len(chips) > 1:
        note(f"took the first of the chips {known}; --chip N picks another")
    return "".join(chips[:1]) if chip is None else str(chip)


def _flags(status: str) -> int:
    """Bosch's examples print B0 or 0xb0. A status of any other kind says nothing."""
    with suppress(ValueError):
        flags = int(status, 10 if len(status) == 3 else 16)
        if 0 < flags < 256 and flags & _NEW_DATA:
            return flags
    return _GAS_VALID | _HEAT_STABLE


def _as_the_driver_names(heading: str) -> str:
    return _CLIMATE.get(re.sub(r" *\((deg C|%+)\)$", "", heading).casefold(), heading)
