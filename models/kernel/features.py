"""From the channel × time-scale matrix to the inputs of the projection."""

import math

from enose.models.kernel.jit import jitted
from enose.models.kernel.layout import LEVEL, SCALES, WORKING, Nose

# After the gain. Below it a change is noise, and its pattern fades out.
NOISE_FLOOR = 0.1


@jitted
def refit(nose: Nose) -> None:
    """Regress the left-out channels on the others: Gauss-Jordan on the precision matrix."""
    gases, left_out = nose.weights.gases, nose.memory.left_out
    for scale in range(SCALES):
        rows = nose.regression[scale]
        for row in range(gases):
            if left_out[row]:
                for column in range(gases):
                    rows[row, column] = nose.weights.precision[scale, row, column]
        for pivot in range(gases):
            if not left_out[pivot]:
                continue
            for row in range(gases):
                if left_out[row] and row != pivot:
                    factor = rows[row, pivot] / rows[pivot, pivot]
                    for column in range(gases):
                        rows[row, column] -= factor * rows[pivot, column]


@jitted
def leave_out_faulty(nose: Nose) -> bool:
    """x_D = −P_DD⁻¹ P_DA x_A for faulty channels D and working ones A. Return if D has any."""
    gases, memory = nose.weights.gases, nose.memory
    changed = any_faulty = False
    for slot in range(gases):
        faulty = nose.screen.health[slot] != WORKING
        changed |= faulty != memory.left_out[slot]
        any_faulty |= faulty
        memory.left_out[slot] = faulty
    if not any_faulty:
        return False
    if changed:
        refit(nose)
    for slot in range(gases):
        if memory.left_out[slot]:
            for scale in range(SCALES):
                total = 0.0
                for other in range(gases):
                    if not memory.left_out[other]:
                        total -= nose.regression[scale, slot, other] * memory.scaled[scale, other]
                memory.scaled[scale, slot] = total / nose.regression[scale, slot, slot]
    return True


@jitted
def make_inputs(nose: Nose) -> int:
    """Fill `inputs` from the variables that the mask keeps, and return their number.

    Levels come as they are. Each time scale gives its pattern x / |x|, which is free of
    concentration, and its strength log |x|. Flags for left-out channels follow, if any is set.
    """
    weights, memory = nose.weights, nose.memory
    for scale in range(SCALES):
        for slot in range(weights.lanes):
            memory.scaled[scale, slot] = memory.change[scale, slot] * weights.gain[scale, slot]
    any_faulty = leave_out_faulty(nose)
    memory.strength[LEVEL] = any_faulty
    count = 0
    for scale in range(SCALES):
        kept, shrink = weights.kept_count[scale], 1.0
        if scale != LEVEL:
            power = 0.0
            for slot in range(weights.lanes):
                power += memory.scaled[scale, slot] ** 2
            length = math.sqrt(power / max(kept, 1) + NOISE_FLOOR**2)
            shrink = 1 / length
            memory.inputs[count] = memory.strength[scale] = math.log(length)
            count += 1
        row, inputs = memory.scaled[scale], memory.inputs[count:]
        if kept == weights.gases:  # with no gaps to close, this loop vectorises
            for slot in range(weights.lanes):  # what spills over is overwritten, or not read
                inputs[slot] = row[slot] * shrink
        else:
            for index in range(kept):
                inputs[index] = row[weights.kept[scale, index]] * shrink
        count += kept
    if not any_faulty:
        return count
    for slot in range(weights.gases):
        memory.inputs[count + slot] = memory.left_out[slot]
    with_flags: int = count + weights.gases
    return with_flags
