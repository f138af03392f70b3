"""How much of the named odor there is. models/amounts.py describes the curves."""

from enose.models.kernel.jit import jitted
from enose.models.kernel.layout import CURVE_KNOTS, CURVE_SCALES, WORKING, Nose


@jitted
def estimate_amount(nose: Nose, curve: int) -> float:
    """amount = table(slopes · features)^(1/p), or 0 off the curve or with a faulty channel"""
    weights, memory = nose.weights, nose.memory
    strength = size = 0.0
    for slot in range(weights.gases):
        if nose.screen.health[slot] != WORKING:
            return 0.0
        for feature, scale in enumerate(CURVE_SCALES):
            strength += weights.curve_slopes[curve, 0, feature, slot] * memory.change[scale, slot]
            size += weights.curve_slopes[curve, 1, feature, slot] * memory.change[scale, slot]
    if weights.curve_sizes[curve, 0] <= size <= weights.curve_sizes[curve, 1]:
        strengths, powered = weights.curve_knots[curve, 0], weights.curve_knots[curve, 1]
        for knot in range(CURVE_KNOTS - 1):
            if strengths[knot] <= strength < strengths[knot + 1]:
                share = (strength - strengths[knot]) / (strengths[knot + 1] - strengths[knot])
                between = powered[knot] + share * (powered[knot + 1] - powered[knot])
                return float(between ** (1 / weights.curve_powers[curve]))
    return 0.0
