"""What a model needs when its logs left the recovery after each exposure unlabelled."""

import math

from enose.models.kernel.jit import jitted
from enose.models.kernel.layout import BASELINE, FAST, Nose

ALIGNED = 0.6  # a cosine
MOVING = 0.1  # of the offset, against the 8 s average; sensors recover within a minute or so
PAST_PEAK = 0.9
RESTED_S = 20.0
NEWCOMER_PENALTY = 3.0  # a log-likelihood


@jitted
def follow_recovery(nose: Nose) -> None:
    """Is an odor's offset on its way back to the baseline?"""
    weights, memory = nose.weights, nose.memory
    along = recent = lasting = 0.0
    for slot in range(weights.lanes):
        change = memory.change[FAST, slot] * weights.response_gain[slot]
        offset = (memory.change[BASELINE, slot] - memory.knock[slot]) * weights.response_gain[slot]
        along += change * offset
        recent += change * change
        lasting += offset * offset
    clearly = max(ALIGNED * math.sqrt(recent * lasting), MOVING * lasting)
    # After a whiff the 8 s average lags, but the same pattern below its peak shows the fall.
    same = memory.cosines[memory.leaving] > weights.sameness[memory.leaving]
    shrinking = same and memory.intensity < PAST_PEAK * memory.peak_intensity and memory.rest_s == 0
    falling = memory.detected and (-along > clearly or (shrinking and along < clearly))
    memory.fading = falling and memory.leaving != weights.air
    if (memory.detected and along > clearly) or memory.rest_s > RESTED_S:
        memory.recovering = False
    memory.recovering |= falling
    if not memory.fading:
        memory.leaving = memory.best


@jitted
def rule_out_newcomers(nose: Nose, share: float) -> None:
    """What is left of one odor can resemble another, but a new odor makes the response rise."""
    memory, air = nose.memory, nose.weights.air
    likelihood, leaving = memory.log_likelihood, memory.leaving
    # Nor is it air while most of the response is still there.
    other = air if memory.intensity < memory.peak_intensity / 2 else leaving
    ceiling = max(likelihood[other], likelihood[leaving]) - share * NEWCOMER_PENALTY
    for label in range(nose.weights.classes):
        if label != other and label != leaving:
            likelihood[label] = min(likelihood[label], ceiling)
