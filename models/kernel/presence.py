"""What a model adds to detection: it knows which offsets are odors, however slowly they come."""

import math

from enose.models.kernel.jit import jitted
from enose.models.kernel.layout import BASELINE, FAST, LEVEL, ODOR, SLOWEST, WORKING, Nose
from enose.models.kernel.plausibility import level_distance
from enose.models.kernel.tracking import smoothing

# Sizes are in units of the odor's weak exposures.
FAINT = 0.25  # a smaller offset can have an odor's pattern by chance
CREPT_IN = 0.65  # daily swings reach less
TELLING_RESPONSE = 0.05  # a level; a smaller response drowns in the day's gain
LASTING_S = 120.0  # of rest, after which the running averages no longer show an offset
# Where levels name the odor too, the classifier is left to itself for longer.
LEVELS_TELL_S = 600.0
SETTLED_S = 300.0  # of quiet, after which what moves the baseline is drift and no recovery

# How fast the anchor follows the baseline: after a detection, in drift, and along an odor.
RECOVERY_S, DRIFT_S, ODOROUS_DRIFT_S = 60.0, 1200.0, 86400.0
LEVEL_DRIFT_S = 900.0  # how fast levels are corrected for drift

ORDINARY = 0.5  # a level; a knock may be this large even if training never saw the result
# An offset that was named while at rest, and is this close to a pattern, never becomes air.
NAMED_S, NEARLY_ALIKE = 10.0, 0.2
UNTRAINED_PATIENCE = 4  # times max_exposure, since any offset might be an odor
# An odor's opposite may be the leaving of a gas that the nose started in. It is believed once it
# has outlasted the baseline, or this long, unless the levels say otherwise by DAY_TO_DAY.
OPPOSITE_S = 1800.0
DAY_TO_DAY = 0.1
NOTICE_S = 600.0  # for which readings say that the baseline has moved


@jitted
def match_patterns(nose: Nose) -> tuple[int, float, float]:
    """Set `compared` against each odor, over the channels that are `counted`.

    Returns the odor whose pattern it has, or whose opposite, or else air, which has none. Then
    its size along that pattern, and by how much its cosine misses the nearest odor's likeness.
    """
    weights, memory = nose.weights, nose.memory
    power = 0.0
    for slot in range(weights.gases):
        memory.compared[slot] *= weights.response_gain[slot] * memory.counted[slot]
        power += memory.compared[slot] ** 2
    odor, size, largest, miss = 0, 0.0, 0.0, math.inf
    for label in range(weights.pattern_count):
        along = own = 0.0
        for slot in range(weights.lanes):
            along += memory.compared[slot] * weights.patterns[label, slot]
            own += memory.counted[slot] * weights.patterns[label, slot] ** 2
        cosine = memory.cosines[label] = along / math.sqrt(power * own + 1e-30)
        miss = min(miss, weights.likeness[label] - cosine)
        stronger = abs(along) > largest * own * weights.weakest[label]
        if stronger and abs(cosine) > weights.likeness[label]:
            odor, size = label, along / own
            largest = abs(size) / weights.weakest[label]
    return odor, size, miss


@jitted
def start_inside_gas(nose: Nose, odor: int, size: float) -> None:
    """The first levels are an odor's, so the air of training is a better baseline than they are."""
    weights, memory = nose.weights, nose.memory
    for slot in range(weights.gases):
        implied = size * weights.patterns[odor, slot] / max(weights.response_gain[slot], 1e-30)
        air = memory.level[slot] - implied  # where the level itself cannot tell
        if memory.counted[slot]:
            air = memory.reference[LEVEL, slot]
        memory.reference[BASELINE, slot] = memory.reference[SLOWEST, slot] = air
        memory.anchor[slot] = air


@jitted
def is_ordinary(nose: Nose) -> bool:
    """Whether the offset could be a knock, and is no failure."""
    weights, memory = nose.weights, nose.memory
    power = 0.0
    for slot in range(weights.gases):
        power += memory.change[BASELINE, slot] ** 2
    return memory.level_distance < weights.level_limit or power < weights.gases * ORDINARY**2


@jitted
def judge_offset(nose: Nose, strength: float, miss: float) -> None:
    """Something is detected. Once it rests, it is an odor that stays or else a knock."""
    weights, memory = nose.weights, nose.memory
    memory.named |= memory.state == ODOR and memory.rest_s > NAMED_S and not memory.foreign
    memory.odorous = strength > FAINT or (memory.named and miss < NEARLY_ALIKE and strength == 0)
    levels_tell = weights.kept_count[LEVEL] > 0 and memory.state == ODOR
    lasted = memory.rest_s > (LEVELS_TELL_S if levels_tell else LASTING_S)
    memory.lasting_odor = memory.odorous and (memory.lasting_odor or lasted)
    memory.opposite &= memory.foreign or not memory.odorous
    if memory.rest_s > LASTING_S and strength <= 0 and not (memory.odorous or memory.foreign):
        memory.foreign, memory.opposite = True, strength < -FAINT and weights.follows_air
        for slot in range(weights.gases if weights.follows_air and is_ordinary(nose) else 0):
            memory.knock[slot] = memory.change[BASELINE, slot] - memory.change[FAST, slot]


@jitted
def doubt_baseline(nose: Nose, elapsed_s: float) -> None:
    """The three ways in which an offset becomes air: a bad start, an opposite, and time."""
    weights, memory = nose.weights, nose.memory
    memory.exposure_s += elapsed_s * is_ordinary(nose)
    if memory.odorous or memory.state == ODOR:
        memory.exposure_s = 0.0
    if memory.guessed and memory.level_distance < weights.level_limit:
        like_air = memory.like_air and weights.air >= 0
        memory.adopt |= like_air or memory.foreign or memory.best == weights.air
    if memory.opposite and memory.exposure_s > min(memory.air_s, OPPOSITE_S):
        nearer = 0.0  # than the baseline, to the air of training
        for slot in range(weights.gases):
            offset = memory.change[BASELINE, slot]
            nearer += offset * (offset - 2 * (memory.level[slot] - weights.rest_level[slot]))
        memory.adopt |= nearer > -weights.gases * DAY_TO_DAY**2
    if memory.exposure_s > weights.max_exposure_s * (1 if weights.classes else UNTRAINED_PATIENCE):
        memory.adopt, memory.notice_s = True, NOTICE_S


@jitted
def follow_drift(nose: Nose, elapsed_s: float, strength: float) -> None:
    """Nothing is detected. If what the baseline has followed adds up to an odor, put it back."""
    memory = nose.memory
    settled = memory.quiet_s > SETTLED_S
    memory.odorous = memory.lasting_odor = settled and strength > CREPT_IN
    for slot in range(nose.weights.gases if memory.foreign else 0):
        memory.reference[SLOWEST, slot] = memory.level[slot]  # a knock's end is no arrival
    memory.foreign = memory.named = False
    memory.guessed &= memory.vouched_s <= 0
    memory.exposure_s = 0.0
    time_constant_s = ODOROUS_DRIFT_S if strength else DRIFT_S
    rate = smoothing(elapsed_s, time_constant_s if settled else RECOVERY_S)
    level_rate = smoothing(elapsed_s, LEVEL_DRIFT_S) * (settled and memory.vouched_s > 0)
    for slot in range(nose.weights.gases):
        creep = memory.reference[BASELINE, slot] - memory.anchor[slot]
        memory.knock[slot] = 0.0
        if memory.odorous:
            memory.reference[BASELINE, slot] -= creep
            memory.reference[LEVEL, slot] -= creep
        else:
            memory.anchor[slot] += rate * creep
            memory.reference[LEVEL, slot] += level_rate * memory.change[LEVEL, slot]


@jitted
def review(nose: Nose, elapsed_s: float) -> None:
    """Look at the first levels, then at the offset if there is one, or else at the creep."""
    weights, memory = nose.weights, nose.memory
    memory.level_distance = level_distance(nose)
    excess = 0.0
    for slot in range(weights.gases):
        gain, level = weights.response_gain[slot], memory.change[LEVEL, slot]
        works, tells = nose.screen.health[slot] == WORKING, 0 < gain * TELLING_RESPONSE < 1
        excess += works * tells * ((level * gain) ** 2 - weights.start_size**2)
        offset = memory.change[BASELINE, slot] - memory.change[FAST, slot] - memory.knock[slot]
        creep = memory.reference[BASELINE, slot] - memory.anchor[slot]
        memory.compared[slot] = (offset if memory.detected else creep) if memory.started else level
        memory.counted[slot] = works and (memory.started or tells)
    memory.like_air = excess <= 0
    odor, size, miss = match_patterns(nose)
    strength = size / weights.weakest[odor] if size else 0.0
    if not memory.started:
        memory.started, memory.guessed = memory.primed, size > weights.start_size
        if memory.guessed:
            start_inside_gas(nose, odor, size)
        memory.guessed |= memory.level_distance > weights.level_limit
    elif memory.detected:
        judge_offset(nose, strength, miss)
        doubt_baseline(nose, elapsed_s)
    else:
        follow_drift(nose, elapsed_s, strength)
