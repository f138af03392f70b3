"""What a nose knows of clean air, carried over a restart or a change of model."""

from collections.abc import Sequence

import numpy as np

from enose.core.names import match_channels
from enose.models.kernel.layout import BASELINE, LEVEL, SLOWEST
from enose.models.weights import Array

# A snapshot is the drift, the baseline and these per slot, and then the clocks and flags.
SPREADS = ("noise", "wander", "resolution")
PER_SLOT = ("anchored", "anchor", "knock", *SPREADS)
SCALARS = (
    *("air_s", "exposure_s", "learned", "learned_s", "quiet_s", "vouched_s", "peak_intensity"),
    *("detected", "guessed", "named", "foreign", "opposite"),
)
_TRANSFORM = ("knee", "level_gain", "level_offset")
_STEP = 1e-6  # of a level, to find the slope between two transforms
FORMAT_1 = (3, 2)  # it held only the first so many of each


def _rows(memory: Array, slots: int) -> list[Array]:
    rows = (
        memory["reference"][LEVEL],
        memory["reference"][BASELINE],
        *(memory[n] for n in PER_SLOT),
    )
    return [row[:slots] for row in rows]


def _shape(snapshot: Array, slots: int) -> tuple[int, int] | None:
    shapes = ((2 + len(PER_SLOT), len(SCALARS)), FORMAT_1)
    return next(((n, more) for n, more in shapes if snapshot.shape == (n * slots + more,)), None)


def take(memory: Array, slots: int) -> Array:
    return np.concatenate([*_rows(memory, slots), [memory[name] for name in SCALARS]])


def check(snapshot: Array, slots: int) -> None:
    fits = snapshot.dtype == np.float64 and _shape(snapshot, slots)
    if not fits or not (np.abs(snapshot) < 1e15).all():
        raise ValueError("the snapshot is not of this model")


def put(snapshot: Array, memory: Array, slots: int) -> None:
    """Fill a fresh memory from a snapshot that has been checked."""
    rows, scalars = _shape(snapshot, slots) or FORMAT_1
    for row, saved in zip(
        _rows(memory, slots), snapshot[:-scalars].reshape(rows, -1), strict=False
    ):
        row[:] = saved
    for name, value in zip(SCALARS, snapshot[-scalars:], strict=False):
        memory[name] = value
    if (rows, scalars) == FORMAT_1:
        memory["anchor"] = memory["reference"][BASELINE]
    _resume(memory)


def translate(old: Array, old_slots: Sequence[str], new: Array, new_slots: Sequence[str]) -> None:
    """Fill a fresh kernel record from one of another model, whose levels have other knees."""
    before, memory = old["memory"][0], new["memory"][0]
    places, _ = match_channels(new_slots, old_slots, ())
    for slot, place in enumerate(places):
        if place < 0 or not before["anchored"][place]:
            continue
        baseline, anchor = before["reference"][BASELINE, place], before["anchor"][place]
        if slot < new["weights"]["gases"][0]:
            levels = np.array([baseline, anchor, baseline + _STEP])
            baseline, anchor, stepped = _levels(new, slot, _values(old, place, levels))
            slope = (stepped - baseline) / _STEP
            for name in SPREADS:
                memory[name][slot] = before[name][place] * slope
        memory["reference"][BASELINE, slot], memory["anchor"][slot] = baseline, anchor
        memory["anchored"][slot] = True
    for name in ("air_s", "learned", "learned_s", "quiet_s", "detected"):
        memory[name] = before[name]
    _resume(memory)


def _values(record: Array, slot: int, levels: Array) -> Array:
    knee, gain, offset = (record["weights"][name][0, slot] for name in _TRANSFORM)
    values: Array = knee * np.sinh((levels - offset) / gain)
    return values


def _levels(record: Array, slot: int, values: Array) -> Array:
    knee, gain, offset = (record["weights"][name][0, slot] for name in _TRANSFORM)
    levels: Array = gain * np.arcsinh(values / knee) + offset
    return levels


def _resume(memory: Array) -> None:
    """Whatever differs from the baseline now counts as having just arrived."""
    memory["reference"][SLOWEST] = memory["reference"][BASELINE] + memory["knock"]
    memory["started"] = memory["anchored"].any()
