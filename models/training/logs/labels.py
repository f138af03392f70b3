"""The classes in labelled logs: naming, merging, dropping and counting them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np

from enose.core.errors import UserError
from enose.core.frame import AIR, is_context
from enose.core.limits import MAX_CHANNELS, MAX_CLASSES
from enose.core.names import listed
from enose.formats.names import tidy
from enose.formats.recording import UNLABELLED, Recording

MIN_ROWS_PER_CLASS = 6


def relabel(
    recordings: Sequence[Recording],
    merge: Mapping[str, str] | None = None,
    drop: Collection[str] = (),
) -> list[Recording]:
    """Merge labels, as in `{"sour": "bad", "mouldy": "bad"}`, and take dropped ones off their rows.

    Those rows stay, as the sensors' history. Case does not matter. An unknown label is an error.
    """
    names = {**(merge or {}), **dict.fromkeys(drop, "")}
    require_labels(names, {name for recording in recordings for name in recording.label_names})
    return [rename(recording, names) for recording in recordings]


def require_labels(wanted: Collection[str], labels: Collection[str]) -> None:
    present = {label.casefold() for label in labels}
    for name in wanted:
        if tidy(name).casefold() not in present:
            choice = f"The labels are {listed(sorted(labels))}" if labels else "No row has a label"
            raise UserError(f"no row is labelled {name!r}. {choice}.")


def rename(recording: Recording, names: Mapping[str, str]) -> Recording:
    """From old labels to new ones, or to "" for none. A label spelt like a new one joins it."""
    pairs = [*((new, new) for new in names.values()), *names.items()]
    names = {tidy(old).casefold(): new for old, new in pairs}
    renamed = [names.get(name.casefold(), name) for name in recording.label_names]
    unique = tuple(dict.fromkeys(filter(None, renamed)))
    codes = [unique.index(name) if name else UNLABELLED for name in [*renamed, ""]]
    return replace(
        recording, labels=np.array(codes, np.int32)[recording.labels], label_names=unique
    )


def standardise(recordings: Sequence[Recording], air: str) -> list[Recording]:
    """Give the clean class its fixed name and all recordings one order of channels."""
    recordings = [recording for recording in recordings if len(recording.time_s)]
    if not recordings:
        raise UserError("there are no logs to train on")
    labels = {name.casefold() for recording in recordings for name in recording.label_names}
    if air.casefold() not in labels | {AIR}:
        raise UserError(
            f"no row is labelled {air!r}. Give --air one of: {', '.join(sorted(labels))}"
        )
    first = recordings[0]
    standard = []
    for recording in recordings:
        if sorted(recording.channels) != sorted(first.channels):
            raise UserError(
                f"{recording.name} and {first.name} have different channels. "
                "Train on logs of one board, or choose channels with --columns."
            )
        values = recording.values
        if recording.channels != first.channels:
            values = values.take([recording.channels.index(name) for name in first.channels], 1)
        ordered = replace(recording, channels=first.channels, values=values)
        standard.append(rename(ordered, {air: AIR}))
    return standard


def count_classes(recordings: Sequence[Recording]) -> dict[str, int]:
    """Usable rows per class, air first. Raises UserError if they cannot make a model."""
    gases = np.array([not is_context(name) for name in recordings[0].channels])
    if not gases.any() or len(gases) > MAX_CHANNELS:
        raise UserError(
            f"a model needs from 1 to {MAX_CHANNELS} gas channels, and temperature, humidity and "
            f"pressure are not. The logs have {gases.sum()}: choose them with --columns."
        )
    rows: dict[str, int] = {}
    for recording in recordings:
        usable = np.asarray(np.isfinite(recording.values)[:, gases].any(1))
        for start, end, label in recording.stretches():
            if label:
                rows[label] = rows.get(label, 0) + int(usable[start:end].sum())
    if len(rows) < 2:
        found = f"only the label {next(iter(rows))!r}" if rows else "no labelled rows"
        raise UserError(
            f"the logs have {found}, and a model needs two classes or more.\nRecord air and an "
            "odor with `enose record`, or label a log with `enose convert --label NAME`."
        )
    if len(rows) > MAX_CLASSES:
        raise UserError(
            f"the logs have {len(rows)} labels, and the limit is {MAX_CLASSES}. "
            "Check that the label column is the right one."
        )
    for label, count in rows.items():
        if count < MIN_ROWS_PER_CLASS:
            raise UserError(
                f"too little data: {label!r} has {count} rows with values, and needs at least "
                f"{MIN_ROWS_PER_CLASS}.\nRecord more of it, or correct the label if it is a typo."
            )
    return dict(sorted(rows.items(), key=lambda item: (item[0] != AIR, item[0])))
