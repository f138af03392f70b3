"""The step's first stages over many rows, so that training sees what the daemon will."""

import math

from enose.models.kernel.features import make_inputs
from enose.models.kernel.layout import MISSING, ODOR, SCALES, WORKING, Array, Nose
from enose.models.kernel.step import sense
from enose.models.kernel.tracking import WINDOW


def track_rows(
    noses: Array, intervals_s: Array, values: Array, keep: Array, changes: Array
) -> None:
    """Go on through a run of frames. Those to `keep` fill `changes`."""
    nose: Nose = noses[0]
    memory = nose.memory
    kept = 0
    memory.best, memory.state = -1, ODOR  # as a classifier that never doubts
    for row in range(len(values)):
        for slot in range(nose.screen.count):
            nose.screen.value[slot] = values[row, slot]
            nose.screen.health[slot] = WORKING if math.isfinite(values[row, slot]) else MISSING
        memory.idle_s = intervals_s[row]
        sense(nose)
        memory.primed = memory.run_frames >= WINDOW
        if keep[row]:
            for scale in range(changes.shape[1]):
                for slot in range(nose.weights.gases):
                    changes[kept, scale, slot] = memory.change[scale, slot]
            kept += 1


def input_rows(noses: Array, changes: Array, faulty: Array, inputs: Array) -> None:
    """Turn each channel × time-scale matrix into a row of `inputs`, which starts as zeros."""
    nose: Nose = noses[0]
    for row in range(len(changes)):
        for slot in range(nose.weights.gases):
            channel = nose.weights.source[slot]
            nose.screen.health[slot] = MISSING if faulty[row, channel] else WORKING
            for scale in range(SCALES):
                nose.memory.change[scale, slot] = changes[row, scale, channel]
        for index in range(make_inputs(nose)):
            inputs[row, index] = nose.memory.inputs[index]
