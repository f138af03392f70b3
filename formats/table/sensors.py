"""Telling a sensor's column from the others, by its heading and its first values."""

from itertools import groupby, pairwise

from enose.formats.table import dates, headings
from enose.formats.table.layout import Layout
from enose.formats.table.numerals import MISSING, is_number


def _numbers(layout: Layout, column: int, count: int = 20) -> list[float]:
    cells = (row.cells[column] for row in layout.rows[:count] if column < len(row.cells))
    try:
        return [float(cell.replace(",", ".")) for cell in cells]
    except ValueError:
        return []


def _steps(layout: Layout, column: int) -> list[float]:
    return [after - before for before, after in pairwise(_numbers(layout, column))]


def rises(layout: Layout, column: int) -> bool:
    steps = _steps(layout, column)
    return bool(steps) and min(steps) > 0


def rises_evenly(layout: Layout, column: int, step: float | None = 1) -> bool:
    """By `step` exactly or, with None, by any step that jitters as a logger's clock does."""
    steps = _steps(layout, column)
    if step is not None:
        return set(steps) == {step}
    return len(steps) > 1 and 0 < max(steps) <= 1.5 * min(steps)


def is_wall_clock(layout: Layout, column: int) -> bool:
    cells = layout.rows[0].cells
    if column < len(cells) and dates.is_moment(cells[column]):
        return True
    first = _numbers(layout, column, 1)
    if not first or not any(1e9 < first[0] / scale < 4e9 for scale in (1, 1e3, 1e6, 1e9)):
        return False
    steps = _steps(layout, column)
    return bool(steps) and min(steps) >= 0 and sum(steps) < first[0] * 1e-4


def is_text(layout: Layout, column: int) -> bool:
    cells = layout.rows[0].cells
    if column < len(cells) and is_number(cells[column]):
        return False
    cells = layout.cells(column)
    # A few words, or numbers with units, are a channel's bad cells and deserve an error.
    enough = len(cells) >= 3 or (len(cells) > 0 and not layout.is_own_form)
    numeric = (cell.lstrip("+-−.")[:1].isdigit() and not dates.is_date(cell) for cell in cells)
    return enough and not any(numeric) and not {"inf", "ovf"} & set(cells)


def _ticks(layout: Layout, column: int) -> bool:
    """T is also a thermometer and MS1100 a sensor, which may rise evenly for a few rows."""
    name = layout.names[column]
    timed = headings.may_be_time(name) or headings.time_unit(name) in ("ms", "us")
    return timed and len(layout.rows) >= 8 and rises_evenly(layout, column, step=None)


def _has_positions(layout: Layout) -> bool:
    names = [name for name in layout.names if name and not headings.why_no_channel(name)]
    return 1 < sum(map(headings.may_be_position, names)) < len(names)


def _is_set(layout: Layout, column: int) -> bool:
    """Whether a concentration is held at a few levels. A measured one wanders or flickers."""
    rows = [row.cells for row in layout.ahead() if column < len(row.cells)]
    lengths = [len(list(run)) for _, run in groupby(cells[column] for cells in rows)]
    levels = {cells[column] for cells in rows} - MISSING
    if len(levels) > 20 or min(lengths[1:-1], default=3) < 3 or len(rows) < 3 * len(lengths):
        return False
    # In clean air, a sensor that prints whole ppm stays at 0.
    return headings.is_dose(layout.names[column]) or any(cell.strip("0.,") for cell in levels)


def why_no_sensor(layout: Layout, column: int) -> str | None:
    name = layout.names[column]
    if name in layout.spare:
        return "no gas sensor"
    if reason := headings.why_no_channel(name):
        return reason
    if is_wall_clock(layout, column) or _ticks(layout, column):
        return "a clock"
    if is_text(layout, column):
        return "text"
    if headings.may_be_counter(name) and rises_evenly(layout, column):
        return "a row number"
    if headings.may_be_position(name) and _has_positions(layout):
        return "a position"
    if headings.may_be_dose(name) and _is_set(layout, column):
        return "a set concentration"
    if name:
        return None
    if column == 0 and rises_evenly(layout, column, step=None):
        return "a row number or a clock"
    if layout.header or not layout.cells(column):
        return "no name"
    levels = set(_numbers(layout, column, len(layout.rows)))
    return "a flag" if len(levels) <= 2 and levels & {0, 1} else None
