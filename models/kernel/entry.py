"""The one way into the step, for a single frame or for many.

Two entry points would be optimised apart, and a replay would differ from `classify` in the last
digits. All comes as addresses, because unpacking arrays would slow every single step.
Those that are arguments come as floats, which hold them exactly and unpack faster than integers.
"""

from typing import Any

import numba
from numba.extending import intrinsic

from enose.models.kernel.layout import NOSE, Nose
from enose.models.kernel.step import step

ENTRY_TYPES = (numba.float64,) * 3
# The columns of `outcomes`.
OUTCOME_COLUMNS = 9
TIME, PLANE_X, PLANE_Y, NOVELTY, STATE, NOTICE, DETECTED, INTENSITY, AMOUNT = range(OUTCOME_COLUMNS)


def _at_address(kind: Any) -> Any:
    """A compiled function that takes an address for a value of this kind."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return builder.inttoptr(arguments[0], context.get_value_type(kind))

    return intrinsic(lambda _, address: (kind(address), generate))


nose_at = _at_address(numba.from_dtype(NOSE))
floats_at = _at_address(numba.types.CPointer(numba.float64))
bytes_at = _at_address(numba.types.CPointer(numba.uint8))


def enter(address: float, time_s: float, beliefs: float) -> None:
    """Step `memory.frame` at `time_s`, or else the waiting batch, whose outcomes bring times."""
    nose: Nose = nose_at(int(address))
    memory, slots = nose.memory, nose.screen.count
    channels, classes = nose.weights.channels, nose.weights.classes
    rows, values, outcome = memory.batch[0], floats_at(memory.batch[1]), floats_at(memory.batch[2])
    memory.batch[0] = 0
    for row in range(max(rows, 1)):
        at = row * OUTCOME_COLUMNS
        if rows:
            time_s = outcome[at + TIME]
            for channel in range(channels):
                memory.frame[channel] = values[row * channels + channel]
        step(nose, time_s)
        for label in range(classes):
            floats_at(int(beliefs))[row * classes + label] = memory.belief[label]
        if rows:
            for slot in range(slots):
                bytes_at(memory.batch[3])[row * slots + slot] = nose.screen.health[slot]
            outcome[at + PLANE_X], outcome[at + PLANE_Y] = memory.point[0], memory.point[1]
            outcome[at + NOVELTY] = memory.novelty
            outcome[at + DETECTED] = memory.present
            outcome[at + INTENSITY] = memory.intensity
            outcome[at + AMOUNT] = memory.amount
            outcome[at + STATE] = memory.state
            outcome[at + NOTICE] = memory.notice_s
