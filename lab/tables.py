"""Logs as DataFrames, and DataFrames as recordings."""

import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from enose.core.errors import UserError
from enose.formats.reader import in_order_of, print_note, read_log, read_logs
from enose.formats.recording import UNLABELLED, Recording
from enose.formats.table.labels import MAX_LABELS, MAX_SAMPLES, Spellings
from enose.lab.options import log_options

Tables = pd.DataFrame | Iterable[pd.DataFrame]
NOT_CHANNELS = ("time", "label", "sample", "amount")


def print_warning(text: str) -> None:
    print(f"warning: {text}", file=sys.stderr)


def read(path: str | Path, **options: Any) -> pd.DataFrame:
    """One log: time in seconds, label, sample and amount if it has them, then the channels.

    The options are the fields of `enose.formats.options.LogOptions`, such as `rate_hz=10`.
    """
    if Path(path).is_dir():
        raise UserError(f"{path} is a folder. lab.read_all gives a table for each log in it")
    return as_table(read_log(path, log_options(options)))


def read_all(*paths: str | Path, **options: Any) -> list[pd.DataFrame]:
    """A table for each of these logs, and for each log in and under these folders."""
    return [as_table(recording) for recording in read_logs(paths, log_options(options))]


def as_table(recording: Recording) -> pd.DataFrame:
    def spelled(codes: NDArray[np.int32], names: Sequence[str]) -> NDArray[np.object_]:
        return np.array([*names, None], object)[codes]

    first: dict[str, Any] = {
        "time": recording.time_s,
        "label": spelled(recording.labels, recording.label_names),
    }
    if recording.samples is not None:
        first["sample"] = spelled(recording.samples, recording.sample_names)
    if recording.amounts is not None:
        first["amount"] = recording.amounts
    values = pd.DataFrame(recording.values, columns=recording.channels)
    table = pd.concat([pd.DataFrame(first), values], axis=1)
    table.attrs["log"] = recording.name
    return table


def as_recordings(tables: Tables) -> list[Recording]:
    """With the first table's order of channels and one spelling per name, as logs are read."""
    labels = Spellings("label", MAX_LABELS, print_note)
    samples = Spellings("sample", MAX_SAMPLES, print_note)
    recordings: list[Recording] = []
    for number, table in enumerate([tables] if isinstance(tables, pd.DataFrame) else tables):
        if not isinstance(table, pd.DataFrame):
            raise UserError(f"give DataFrames, as lab.read returns, not {type(table).__name__}")
        name = table.attrs.get("log", f"table {number}")
        try:
            recording = _recording(table, name, labels, samples)
        except ValueError as error:
            raise UserError(f"{name}: {error}") from None
        recordings.append(in_order_of(recordings[0], recording) if recordings else recording)
    if not recordings:
        raise UserError("there are no tables. Read some logs with lab.read or lab.read_all")
    return recordings


def _recording(table: pd.DataFrame, name: str, labels: Spellings, samples: Spellings) -> Recording:
    titles = [str(title) for title in table.columns]
    keys = pd.Index([title.casefold() for title in titles])
    if keys.has_duplicates:
        raise ValueError(f"two columns are called {keys[keys.duplicated()][0]!r}; rename one")
    table = table.set_axis(keys, axis=1)
    if "time" not in keys:
        raise ValueError("it has no column 'time'. If that is the index, call reset_index()")
    channels = tuple(title for title in titles if title.casefold() not in NOT_CHANNELS)
    if not channels or table.empty:
        raise ValueError(f"it has no {'rows' if channels else 'channels'}")
    values = np.empty((len(table), len(channels)))
    for column, channel in enumerate(channels):
        values[:, column] = _numbers(table[channel.casefold()], channel)
    values[np.isinf(values)] = np.nan
    unlabelled = np.full(len(table), UNLABELLED, np.int32)
    return Recording(
        name=name,
        channels=channels,
        time_s=_seconds(table["time"]),
        values=values,
        labels=_codes(table["label"], labels) if "label" in keys else unlabelled,
        label_names=tuple(labels.names),
        samples=_codes(table["sample"], samples) if "sample" in keys else None,
        sample_names=tuple(samples.names),
        amounts=_numbers(table["amount"], "amount") if "amount" in keys else None,
    )


def _numbers(column: "pd.Series[Any]", title: str) -> NDArray[np.float64]:
    try:
        return column.to_numpy(np.float64, na_value=np.nan)
    except (TypeError, ValueError):
        raise ValueError(f"the column {title!r} is not all numbers; convert or drop it") from None


def _seconds(times: "pd.Series[Any]") -> NDArray[np.float64]:
    if times.dtype.kind == "M":
        zoned = times if times.dt.tz else times.dt.tz_localize("tzlocal()", ambiguous="infer")
        times = zoned - pd.Timestamp(0, tz="UTC")
    time_s = _numbers(times.dt.total_seconds() if times.dtype.kind == "m" else times, "time")
    if not np.isfinite(time_s).all():
        raise ValueError(f"row {times.index[~np.isfinite(time_s)][0]} has no time")
    if (back := np.diff(time_s) < 0).any():
        raise ValueError(
            f"time runs backwards at row {times.index[1:][back][0]}. "
            "Give each recording as a table of its own, in order of time"
        )
    return time_s


def _codes(column: "pd.Series[Any]", spellings: Spellings) -> NDArray[np.int32]:
    codes, names = pd.factorize(column)
    # One empty cell makes pandas turn a column of 1 and 2 into 1.0 and 2.0.
    texts = (f"{name:.15g}" if isinstance(name, float) else str(name) for name in names)
    return np.array([*map(spellings.index, texts), UNLABELLED], np.int32)[codes]
