"""The one way into the step, for a single frame or for many.

Two entry points would be optimised apart, and a replay would differ from `classify` in the last
digits. A batch comes as addresses, because unpacking arrays would slow every single step.
"""

from typing import Any

import numba
from numba.extending import intrinsic

from enose.models.kernel.layout import NOSE, Array, Nose, array_type
from enose.models.kernel.step import step

ENTRY_TYPES = (array_type(NOSE), numba.float64, *[numba.intp] * 5)
# The columns of `outcomes`.
OUTCOME_COLUMNS = 9
TIME, PLANE_X, PLANE_Y, NOVELTY, STATE, NOTICE, DETECTED, INTENSITY, AMOUNT = range(OUTCOME_COLUMNS)


def _pointer(_: Any, address: Any, element: Any) -> Any:
    kind = numba.types.CPointer(element.instance_type)

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return builder.inttoptr(arguments[0], context.get_value_type(kind))

    return kind(address, element), generate


pointer = intrinsic(_pointer)


def enter(
    noses: Array, time_s: float, rows: int, values: int, beliefs: int, health: int, outcomes: int
) -> None:
    """With no rows, step `memory.frame` at `time_s`. Each outcome of a batch brings its time."""
    nose: Nose = noses[0]
    memory, slots = nose.memory, nose.screen.count
    channels, classes = nose.weights.channels, nose.weights.classes
    outcome = pointer(outcomes, numba.float64)
    for row in range(max(rows, 1)):
        at = row * OUTCOME_COLUMNS
        if rows:
            time_s = outcome[at + TIME]
            for channel in range(channels):
                memory.frame[channel] = pointer(values, numba.float64)[row * channels + channel]
        step(nose, time_s)
        if rows:
            for label in range(classes):
                pointer(beliefs, numba.float64)[row * classes + label] = memory.belief[label]
            for slot in range(slots):
                pointer(health, numba.uint8)[row * slots + slot] = nose.screen.health[slot]
            outcome[at + PLANE_X], outcome[at + PLANE_Y] = memory.point[0], memory.point[1]
            outcome[at + NOVELTY] = memory.novelty
            outcome[at + DETECTED] = memory.present
            outcome[at + INTENSITY] = memory.intensity
            outcome[at + AMOUNT] = memory.amount
            outcome[at + STATE] = memory.state
            outcome[at + NOTICE] = memory.notice_s
