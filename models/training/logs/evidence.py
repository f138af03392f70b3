"""Whether the signals in the logs can support a model, judged without fitting one."""

import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from enose.core.frame import AIR, is_context
from enose.core.names import listed
from enose.formats.recording import Recording
from enose.models.weights import Array

# Below these a held-out part has a handful of rows, and its accuracy is luck.
ENOUGH_ROWS, ENOUGH_ROWS_PER_CLASS = 40, 10
# More stretches of a label than this would not change a median.
SAMPLED_STRETCHES = 30
# Of a channel's level. Polymers respond by less, and MOX sensors by far more.
LARGE_CHANGE = 0.05
# Of a channel's level: a recording that moves by less is steady.
STEADY = 0.01
# In standard deviations of air: what chance reaches on some channel in one exposure, and the
# least that counts however many agree.
CHANCE, FAINTEST = 4.0, 1.5


class Stretch(NamedTuple):
    recording: Recording
    rows: slice
    air_before: slice | None  # with no other label in between
    air_after: slice | None


def doubts(recordings: Sequence[Recording], counts: dict[str, int]) -> Iterator[str]:
    """What the logs lack, and what to record."""
    total = sum(counts.values())
    few = [label for label, count in counts.items() if count < ENOUGH_ROWS_PER_CLASS]
    if few or total < ENOUGH_ROWS:
        yield (
            f"There are too few rows of {listed(few or counts, 5)} to train or test a model "
            f"({total:,} labelled rows in all). Record each odor three times or more, with air "
            "before it, for 30 rows or more each time."
        )
        return
    gases = np.array([not is_context(name) for name in recordings[0].channels])
    stretches = _sample_stretches(recordings)
    odors = [label for label in counts if label != AIR]
    with warnings.catch_warnings(action="ignore"):  # of channels that have no values
        levels = {
            label: np.array([_level(one.recording, one.rows) for one in own])
            for label, own in stretches.items()
        }
        if _lack_baseline([one for odor in odors for one in stretches[odor]], levels, gases):
            found = (
                f"The recordings of {listed(odors, 5)} are steady, with no air before them, and "
                "their levels differ by no more than drift. Sensors such as polymers need a "
                "baseline: record clean air, labelled air, just before each odor in the same log."
            )
        elif AIR in counts and (
            silent := [odor for odor in odors if not _responds(odor, stretches, levels, gases)]
        ):
            found = (
                f"No sensor responds to {listed(silent, len(silent))}: every channel stays as in "
                "air. Check the label, or record a stronger sample, closer or for longer."
            )
        else:
            return
    yield found


def _sample_stretches(recordings: Sequence[Recording]) -> dict[str, list[Stretch]]:
    found = defaultdict(list)
    for recording in recordings:
        runs = [(slice(start, end), label) for start, end, label in recording.stretches() if label]
        airs = [None, *(rows if label == AIR else None for rows, label in runs), None]
        for at, (rows, label) in enumerate(runs):
            found[label].append(Stretch(recording, rows, airs[at], airs[at + 2]))
    return {label: own[:: -(-len(own) // SAMPLED_STRETCHES)] for label, own in found.items()}


def _settled(column: Array, rows: slice) -> Array:
    return column[(rows.start + rows.stop) // 2 : rows.stop]


def _median(values: Array) -> Array:
    median: Array = (np.nanmedian if np.isnan(values).any() else np.median)(values, 0)
    return median


def _level(recording: Recording, rows: slice) -> Array:
    return _median(_settled(recording.values, rows))


def _lack_baseline(exposures: list[Stretch], levels: dict[str, Array], gases: Array) -> bool:
    """Whether only small differences of level, which drift also makes, tell the classes apart."""
    if 2 * sum(one.air_before is not None for one in exposures) >= len(exposures):
        return False
    centres = np.array([_median(own) for own in levels.values()])
    size = np.abs(_median(centres))
    movement = _median(np.array([np.nanstd(x.recording.values[x.rows], 0) for x in exposures]))
    drift = _median(np.array([np.ptp(own, axis=0) for own in levels.values()]))
    apart = np.nanmax(centres, 0) - np.nanmin(centres, 0) > LARGE_CHANGE * size + drift
    return not ((movement > STEADY * size) | apart)[gases].any()


def _responds(
    odor: str, stretches: dict[str, list[Stretch]], levels: dict[str, Array], gases: Array
) -> bool:
    """Whether some channel, in some third of the odor's exposures, leaves the air's level."""
    airs = [one.recording.values[one.rows] for one in stretches[AIR]]
    wander = _median(np.array([np.nanstd(air, 0) for air in airs]))
    usual = _median(levels[AIR])
    if exposures := [one for one in stretches[odor] if one.air_before]:
        faintest = max(CHANCE / np.sqrt(len(exposures)), FAINTEST) * wander
    else:  # air's level is known only from other times, and more exposures don't mend that
        exposures, faintest = stretches[odor], CHANCE * np.hypot(wander, np.nanstd(levels[AIR], 0))
    change = np.abs(_median(np.array([_changes(one, usual) for one in exposures])))
    # Air that recovers or warms up wanders far, and must not hide a large response. A share of
    # the level means nothing on a channel that swings about zero.
    large = (change > LARGE_CHANGE * usual) & np.all([np.nanmin(air, 0) > 0 for air in airs], 0)
    return bool(((change > faintest) | large)[:, gases].any())


def _changes(exposure: Stretch, usual: Array) -> Array:
    """Thirds × channels: the level less that of air, which drifts from before to after."""
    recording, rows, before, after = exposure
    values = recording.values[rows] - (_level(recording, before) if before else usual)
    if before and after:
        start_s, end_s = (_settled(recording.time_s, air).mean() for air in (before, after))
        drift = np.nan_to_num(_level(recording, after) - _level(recording, before))
        values -= np.outer((recording.time_s[rows] - start_s) / (end_s - start_s), drift)
    return np.array([_median(third) for third in np.array_split(values, 3)])
