"""From a frame to the channel × time-scale matrix: levels, and changes against references.

Row 0 of `reference` is the level of clean air as the model knows it, plus drift. The next rows
are plain running averages, and the last is the baseline, which detection.py moves.
"""

import math

from enose.models.kernel.jit import inlined, jitted
from enose.models.kernel.layout import BASELINE, LEVEL, REFERENCES, SCALES, SLOWEST, WORKING, Nose
from enose.models.kernel.simd import log

TIME_CONSTANTS_S = (2.0, 8.0, 32.0, 300.0)
WINDOW = 3
MEDIAN_BELOW_S = 2.0  # at slower rates the median's delay of one frame costs more than it saves
LARGEST = 1e30
# A channel that was left out for longer takes its references from the others when it returns.
REJOIN_S = 10.0


@inlined
def to_level(value: float, knee: float) -> float:
    """asinh(value / knee): the logarithm, but straight through zero and negative values."""
    ratio = min(abs(value) / knee, 1e12)
    return math.copysign(log(ratio + math.sqrt(ratio * ratio + 1)), value)


@inlined
def smoothing(step_s: float, time_constant_s: float) -> float:
    """α = Δt / (τ + Δt / 2), which is close to 1 − exp(−Δt / τ)"""
    return min(step_s / (time_constant_s + step_s / 2), 1.0)


@jitted
def take_levels(nose: Nose) -> None:
    """level = asinh(median of the last three values / knee)"""
    weights, memory = nose.weights, nose.memory
    young, slow = False, memory.step_s >= MEDIAN_BELOW_S
    for slot in range(nose.screen.count):
        if nose.screen.health[slot] != WORKING:
            memory.imputed_s[slot] += memory.step_s
            continue
        value = nose.screen.value[slot]
        last, before = memory.window[0, slot], memory.window[1, slot]
        if memory.after_gap:
            last = before = value
        memory.window[0, slot], memory.window[1, slot] = value, last
        if memory.imputed_s[slot] > REJOIN_S:
            memory.samples[slot] = 0
            memory.anchored[slot] = False
        memory.imputed_s[slot] = 0.0
        memory.samples[slot] += 1
        if slow and memory.samples[slot] > 1:
            memory.samples[slot] += WINDOW
            memory.anchored[slot] = True
        elif memory.samples[slot] >= WINDOW:
            value = max(min(value, last), min(max(value, last), before))
        # Context keeps its own units, since 0 °C is no special value.
        memory.level[slot] = memory.median[slot] = min(max(value, -LARGEST), LARGEST)
        young |= memory.samples[slot] <= WINDOW
    for slot in range(weights.gases):
        level = to_level(memory.median[slot], weights.knee[slot])
        memory.level[slot] = weights.level_gain[slot] * level + weights.level_offset[slot]
    if young:
        for slot in range(nose.screen.count):
            if nose.screen.health[slot] == WORKING and memory.samples[slot] <= WINDOW:
                seed_references(nose, slot)


@jitted
def seed_references(nose: Nose, slot: int) -> None:
    """Start from this level, until the median has enough values to reject a wild first one."""
    memory = nose.memory
    for scale in range(1, SLOWEST if memory.anchored[slot] else SCALES):
        gain = nose.weights.gain[scale, slot]
        # For a channel that returns, `scaled` is still what the others implied.
        implied = memory.scaled[scale, slot] / gain if gain > 0 and memory.primed else 0.0
        memory.reference[scale, slot] = memory.level[slot] - implied
    if not memory.anchored[slot]:
        memory.anchor[slot] = memory.reference[BASELINE, slot] = memory.reference[SLOWEST, slot]
        memory.anchored[slot] = memory.samples[slot] == WINDOW


@jitted
def discount_weather(nose: Nose) -> None:
    """Take from each change what the weather explains, but never more than there is.

    Context can therefore hide a response, and cannot make one.
    """
    weights, memory = nose.weights, nose.memory
    for scale in range(1, REFERENCES):
        for slot in range(weights.gases):
            expected = 0.0
            for context in range(weights.gases, nose.screen.count):
                slope = weights.weather[context - weights.gases, slot]
                expected += slope * memory.change[scale, context]
            change = memory.change[scale, slot]
            memory.change[scale, slot] -= min(max(expected, min(change, 0.0)), max(change, 0.0))


@jitted
def track(nose: Nose) -> None:
    """reference += α (level − reference); change = level − reference, or 0 in a faulty channel"""
    memory = nose.memory
    take_levels(nose)
    # The slowest average would catch up with an odor that stays, and leave nothing to name.
    pinned = memory.lasting_odor or nose.weights.from_baseline
    for slot in range(nose.screen.count if pinned else 0):
        memory.reference[SLOWEST, slot] = memory.reference[BASELINE, slot] + memory.knock[slot]
    for scale in range(REFERENCES):
        rate = 0.0
        if LEVEL < scale < BASELINE - pinned:
            rate = smoothing(memory.step_s, TIME_CONSTANTS_S[scale - 1])
        for slot in range(nose.weights.lanes):
            change = memory.level[slot] - memory.reference[scale, slot]
            change = change if nose.screen.health[slot] == WORKING else 0.0
            memory.reference[scale, slot] += rate * change
            memory.change[scale, slot] = change - rate * change
    for slot in range(nose.weights.gases if memory.foreign else 0):
        memory.change[LEVEL, slot] -= memory.knock[slot]
    if nose.screen.count > nose.weights.gases:
        discount_weather(nose)
