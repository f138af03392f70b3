"""Whether the levels are any that a working array gave in training."""

import math

from enose.models.kernel.jit import jitted
from enose.models.kernel.layout import LEVEL, LEVEL_AXES, WORKING, Nose

# With this many channels the strangest is excused, and then the next: one sensor may misbehave.
SPARE_ONE, SPARE_TWO = 8, 14


@jitted
def level_distance(nose: Nose) -> float:
    """x (I − AᵀA) x per channel, for levels x about their centre and the shrunk principal axes A

    It is infinite where all inputs read alike, as they do when they float.
    """
    weights, memory = nose.weights, nose.memory
    power = mean = working = 0.0
    for slot in range(weights.gases):
        level = memory.change[LEVEL, slot] - weights.level_centre[slot]
        works = nose.screen.health[slot] == WORKING
        # A faulty channel stands at what the others implied last time.
        memory.compared[slot] = level if works else memory.level_fit[slot]
        memory.level_fit[slot] = 0.0
        power += memory.compared[slot] ** 2
        mean += memory.median[slot] * works
        working += works
    for axis in range(LEVEL_AXES):
        along = 0.0
        for slot in range(weights.lanes):
            along += weights.level_axes[axis, slot] * memory.compared[slot]
        for slot in range(weights.lanes):
            memory.level_fit[slot] += weights.level_axes[axis, slot] * along
        power -= along * along
    worst = second = spread = 0.0
    for slot in range(weights.gases):
        share = (memory.compared[slot] - memory.level_fit[slot]) ** 2 * weights.level_influence[
            slot
        ]
        worst, second = max(worst, share), max(second, min(worst, share))
        spread += abs(memory.median[slot] - mean / working) * (nose.screen.health[slot] == WORKING)
    if spread < weights.least_spread * abs(mean):
        return math.inf
    power -= worst * (weights.gases >= SPARE_ONE) + second * (weights.gases >= SPARE_TWO)
    return power / weights.gases
