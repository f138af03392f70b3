"""Whether anything but clean air is there, from the signal alone.

The baseline follows the sensors until their offset from it passes a threshold, and then holds.
Each channel's threshold is learned from its own noise and from how the room wanders.
"""

import math

from enose.models.kernel.jit import jitted
from enose.models.kernel.layout import BASELINE, FAST, FASTEST, LEVEL, ODOR, SLOW, WORKING, Nose
from enose.models.kernel.tracking import smoothing

BASELINE_S, YOUNGEST_S = 300.0, 2.0  # time constants: slower than a smell, faster than a room
RELEASE = 0.5  # the intensity at which a detection ends
# Sensors take long to shed the last of a large response, and that share of it is no new smell.
RESIDUE = 0.15
RESIDUE_S = 300.0
# After a detection the baseline counts as this young, so that it takes up the residue.
RESTART_S = 30.0
# The signal rests while it moves by less than this share of its offset, or of a threshold.
RESTING_SHARE, RESTING = 0.05, 0.3

LEARNING_S = 7200.0  # how far back the noise and the wander look
FEWEST_FRAMES = 4
# Thresholds start high, and are within twice their final height after this much air.
CAUTION_S, CAUTION_FRAMES = 20.0, 10
# In mean deviations. The noise of many channels averages out, so their margin is nearer the first.
NOISE_MARGINS = (2.5, 5.0)
# A room is calm for hours and then moves all at once, so the margin is wide.
WANDER_MARGIN = 20.0
MOST_WANDER = 0.3  # a level; however restless the room, a change by a third is something
# A coarse sensor has no noise until it flips by one count.
COUNTS, COARSEST = 2.5, 0.1
VOUCH_S = 60.0  # the most by which air can lead, or trail, in `vouched_s`


@jitted
def detect(nose: Nose) -> None:
    """intensity = rms((2 s average − baseline) / threshold), over the working channels"""
    memory = nose.memory
    power = pace = working = 0.0
    for slot in range(nose.weights.lanes):
        sensitivity = memory.sensitivity[slot]
        power += ((memory.change[BASELINE, slot] - memory.change[FASTEST, slot]) * sensitivity) ** 2
        pace += ((memory.change[SLOW, slot] - memory.change[FAST, slot]) * sensitivity) ** 2
        working += sensitivity > 0
    memory.intensity = math.sqrt(power / max(working, 1))
    resting = pace < working * max(RESTING_SHARE * memory.intensity, RESTING) ** 2
    memory.rest_s = memory.rest_s + memory.step_s if resting else 0.0
    was_detected = memory.detected
    threshold = max(RELEASE if was_detected else 1.0, RESIDUE * memory.peak_intensity)
    memory.detected = memory.intensity > threshold
    if memory.detected:
        memory.peak_intensity = max(memory.peak_intensity, memory.intensity)
        memory.quiet_s, memory.rest_s = 0.0, memory.rest_s * was_detected
        return
    if was_detected:
        memory.air_s = min(memory.air_s, RESTART_S)
    memory.peak_intensity *= 1 - smoothing(memory.step_s, RESIDUE_S)
    memory.quiet_s += memory.step_s
    memory.air_s += memory.step_s
    # A young baseline is the mean of all the air so far.
    rate = smoothing(memory.step_s, min(BASELINE_S, memory.air_s + YOUNGEST_S))
    for slot in range(nose.weights.lanes):
        offset = memory.level[slot] - memory.reference[BASELINE, slot]
        memory.reference[BASELINE, slot] += rate * offset * (nose.screen.health[slot] == WORKING)


@jitted
def learn_thresholds(nose: Nose, elapsed_s: float) -> None:
    """threshold = √(noise² + wander² + resolution²), each with its margin, within the model's range

    The room goes on wandering under a detection. Unless that is a known odor, the baseline may
    therefore move by the wander's margin each hour, or one false alarm would last for ever.
    """
    weights, memory = nose.weights, nose.memory
    rate = 0.0
    if elapsed_s > 0 and not memory.detected and memory.peak_intensity < 2:
        memory.learned += 1
        memory.learned_s += elapsed_s
        rate = elapsed_s / max(min(memory.learned_s, LEARNING_S), elapsed_s)
    caution = 1e9
    if memory.learned >= FEWEST_FRAMES:
        caution = 1 + max(CAUTION_S / memory.learned_s, CAUTION_FRAMES / memory.learned)
    noise_margin = NOISE_MARGINS[0] + NOISE_MARGINS[1] / math.sqrt(weights.gases)
    # White noise leaves √(Δt / 2τ) of itself in the 32 s average. A little more is taken off.
    noise_left = 1.25 * min(math.sqrt(elapsed_s / 64), 1.0)
    loose = memory.detected and not memory.odorous and memory.state != ODOR
    hours = elapsed_s / 3600 * loose
    for slot in range(weights.gases):
        working = nose.screen.health[slot] == WORKING
        jump = abs(memory.level[slot] - memory.reviewed_level[slot])
        memory.reviewed_level[slot] = memory.level[slot]
        resolution = min(memory.resolution[slot], COUNTS * jump + (jump == 0))
        memory.resolution[slot] = resolution
        offset = memory.change[BASELINE, slot]
        fast, slow = min(jump, 1.0) / math.sqrt(2), abs(offset - memory.change[SLOW, slot])
        memory.noise[slot] += rate * working * (fast - memory.noise[slot])
        memory.wander[slot] += rate * working * (slow - memory.wander[slot])
        wander = max(memory.wander[slot] - noise_left * memory.noise[slot], 0.0)
        wander, noise = min(WANDER_MARGIN * wander, MOST_WANDER), noise_margin * memory.noise[slot]
        memory.reference[BASELINE, slot] += min(max(offset, -wander * hours), wander * hours)
        spread = noise * noise + wander * wander + (memory.learned < FEWEST_FRAMES)
        threshold = math.sqrt(caution * caution * spread + resolution * resolution)
        lowest, highest = weights.threshold_range[0, slot], weights.threshold_range[1, slot]
        memory.sensitivity[slot] = working * (highest > 0) / max(min(threshold, highest), lowest)


@jitted
def adopt_baseline(nose: Nose) -> None:
    """Take the present levels as clean air."""
    memory = nose.memory
    # After a wrong guess nobody has said that these levels are air, so they keep their meaning.
    first = LEVEL + (nose.weights.air < 0 or memory.guessed)
    for slot in range(nose.screen.count):
        if nose.screen.health[slot] == WORKING:
            memory.anchor[slot] = memory.level[slot]
            for scale in range(first, BASELINE + 1):
                memory.reference[scale, slot] = memory.level[slot]
                memory.change[scale, slot] = 0.0
    memory.vouched_s = 0.0 if memory.guessed else VOUCH_S
    memory.air_s = memory.peak_intensity = 0.0
    memory.primed = memory.adopt = memory.detected = memory.opposite = memory.guessed = False
