"""Deciding which column holds the times, the labels, the samples and each channel."""

from collections.abc import Callable
from dataclasses import dataclass

from enose.core.limits import MAX_CHANNELS
from enose.core.names import listed
from enose.formats.faults import BadLog, shown
from enose.formats.names import checked
from enose.formats.options import LogOptions
from enose.formats.table import dates, headings
from enose.formats.table.layout import Layout
from enose.formats.table.sensors import is_text, is_wall_clock, rises, rises_evenly, why_no_sensor


@dataclass(frozen=True)
class Columns:
    """Indexes from 0."""

    time: int | None
    date: int | None  # beside a time of day
    label: int | None
    phase: int | None
    sample: int | None
    amount: int | None
    channels: list[int]
    channel_names: tuple[str, ...]


def choose_columns(layout: Layout, options: LogOptions, note: Callable[[str], None]) -> Columns:
    names = layout.names
    chosen = [column for text in options.columns for column in _look_up_range(layout, text)]
    free = [column for column in range(len(names)) if column not in chosen]

    def take(matches: Callable[[str], bool]) -> int | None:
        return next((column for column in free if matches(names[column])), None)

    time = _time_column(layout, options, free)
    date = None
    if time is not None and any(map(dates.is_time_of_day, layout.cells(time)[:1])):
        dated = (c for c in free if c != time and any(map(dates.is_date, layout.cells(c)[:1])))
        date = next(dated, None)
    if options.label_column:
        label: int | None = _look_up(layout, options.label_column, "--label-column")
    else:
        label = take(lambda name: name.casefold() == "label")
        label = take(headings.is_label) if label is None else label
        if label is not None and names[label].casefold() != "label":
            note(f"took {layout.describe(label)} for the labels; --label-column names another")
    sample = take(lambda name: name.casefold() == "sample")
    if sample is not None and _counts_rows(layout, sample):
        sample = None
    if label is not None and label in (time, date):
        raise BadLog(f"{layout.describe(label)} cannot hold both the times and the labels")
    sample = None if sample in (time, label) else sample
    amount = next((c for c in free if c not in (time, label) and _is_amount(layout, c)), None)
    taken = [column for column in (time, date, label, sample, amount) if column is not None]
    if clash := [column for column in taken if column in chosen]:
        raise BadLog(f"{layout.describe(clash[0])} is no channel; take it out of --columns")
    _refuse_repeats(layout, [c for c in free if names[c].casefold() in ("time", "label", "sample")])
    channels = chosen or _channels(layout, [c for c in free if c not in taken], note)
    channel_names = _channel_names(layout, channels)
    if not chosen and not layout.is_own_form:
        note(f"took for channels: {listed(channel_names)}; --columns chooses others")
    phase = take(headings.is_phase)
    return Columns(time, date, label, phase, sample, amount, channels, channel_names)


def _counts_rows(layout: Layout, column: int) -> bool:
    """Whether `sample` numbers the rows, and does not name a bottle as in a log of ours."""
    ours = layout.names[:3] == ["time", "label", "sample"]
    return not ours and rises(layout, column) and (len(layout.rows) > 9 or not layout.is_own_form)


def _is_amount(layout: Layout, column: int) -> bool:
    """In an older log of ours, a sensor among the others may have this name."""
    if layout.names[column].casefold() != "amount" or is_text(layout, column):
        return False
    among_sensors = set(layout.names[:column]) - {"time", "label", "sample"}
    cells = layout.cells(column)
    wanders = 2 * len(set(cells)) > max(len(cells), 10)
    return not (layout.names[:2] == ["time", "label"] and among_sensors and wanders)


def _find(layout: Layout, text: str) -> int | None:
    wanted = " ".join(text.split()).casefold()
    names = [name.casefold() for name in layout.names]
    numbers = [str(column + 1) for column in range(len(names))]
    if wanted and wanted in names:
        return names.index(wanted)
    number = wanted.removeprefix("column")
    return numbers.index(number) if number in numbers else None


def _look_up(layout: Layout, text: str, flag: str) -> int:
    column = _find(layout, text)
    if column is None:
        known = listed([shown(name) for name in layout.names if name])
        raise BadLog(
            f"{flag}: there is no column {shown(text)}; give a number from 1 to {len(layout.names)}"
            + (f" or one of {known}" if known else "")
        )
    return column


def _look_up_range(layout: Layout, text: str) -> range:
    ends = text.split("..", 1) if _find(layout, text) is None else [text]
    columns = [_look_up(layout, end, "--columns") for end in ends]
    return range(min(columns), max(columns) + 1)


def _time_column(layout: Layout, options: LogOptions, free: list[int]) -> int | None:
    names = layout.names
    column = None
    if options.time_column is None:
        clocks = [c for c in free if headings.is_time(names[c])]
        clocks = clocks or [c for c in free if headings.may_be_time(names[c]) and rises(layout, c)]
        column = min(
            clocks,
            key=lambda c: (names[c].casefold() != "time", names[c].casefold() == "date"),
            default=None,
        )
    elif options.time_column.casefold() != "none":
        column = _look_up(layout, options.time_column, "--time-column")
    if column is None and options.rate_hz is None:
        likely = [c for c in free if is_wall_clock(layout, c)]
        likely += [c for c in free[:1] if rises_evenly(layout, c, step=None)]
        hint = f"{likely[0] + 1} if that column holds the times" if likely else "COLUMN"
        raise BadLog(
            "no column is named time; give the rows a second with --rate HZ, "
            f"or use --time-column {hint}"
        )
    return column


def _channels(layout: Layout, free: list[int], note: Callable[[str], None]) -> list[int]:
    channels, left_out = [], []
    for column in free:
        reason = why_no_sensor(layout, column)
        if reason is None:
            channels.append(column)
            if len(layout.rows) >= 10 and rises_evenly(layout, column):
                note(
                    f"{layout.describe(column)} rises like a row number, but has a sensor's name; "
                    "--columns can leave it out"
                )
        elif layout.names[column] or layout.cells(column):
            left_out.append(f"{layout.describe(column)}: {reason}")
    if not channels:
        raise BadLog("found no column of sensor values; name them with --columns")
    if left_out:
        note(f"left out {'; '.join(left_out)}. To take one, list the channels with --columns")
    return channels


def _refuse_repeats(layout: Layout, columns: list[int]) -> None:
    seen: dict[str, int] = {}
    for column in columns:
        name = layout.names[column].casefold() or f"column{column + 1}"
        if name in seen:
            fix = "give it once" if seen[name] == column else "rename one of them"
            line = layout.header.line if layout.header else None
            raise BadLog(f"column {seen[name] + 1} has this name too; {fix}", line, column)
        seen[name] = column


def _channel_names(layout: Layout, channels: list[int]) -> tuple[str, ...]:
    if len(channels) > MAX_CHANNELS:
        raise BadLog(
            f"{len(channels)} channels are over the limit of {MAX_CHANNELS}; "
            "choose some with --columns"
        )
    _refuse_repeats(layout, channels)
    names = []
    for column in channels:
        try:
            names.append(checked(layout.names[column]) or f"column{column + 1}")
            if names[-1].casefold() in ("time", "label", "sample"):
                raise ValueError("a channel cannot have this name; rename it")
        except ValueError as error:
            raise BadLog(str(error), layout.header.line if layout.header else 1, column) from None
    return tuple(names)
