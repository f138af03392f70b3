"""From distances to a belief, and from that to a state: air, a named odor, or unknown."""

from enose.models.kernel.bayes import update_belief
from enose.models.kernel.detection import VOUCH_S
from enose.models.kernel.jit import jitted
from enose.models.kernel.layout import AIR, ODOR, SLOWEST, UNKNOWN, Nose
from enose.models.kernel.presence import LASTING_S, SETTLED_S
from enose.models.kernel.projection import FAR, novelty
from enose.models.kernel.recovery import rule_out_newcomers
from enose.models.kernel.simd import log

BELIEF_MEMORY_S = 2.0  # successive frames repeat each other's evidence
MEAN_EPISODE_S = 3600.0
QUIET_S, FAINTEST = 30.0, 0.5  # an intensity
QUIET_EVIDENCE = 3.0  # a log-likelihood, where no class has one above 0

UNLIKE = 0.4  # a cosine; from a sound baseline, such an offset is a knock and no odor
NOVELTY_MEMORY_S = 4.0
ENTER_UNKNOWN, LEAVE_UNKNOWN = 0.4, -0.7
# These bound one frame's say, so that passing between two classes does not read as unknown.
FAMILIAR, FOREIGN = -2.0, 3.0
# A frame that fits several classes alike matches none of them.
LEAST_BELIEF, DOUBT_WEIGHT = 0.4, 10.0


@jitted
def weigh(nose: Nose, interval_s: float) -> None:
    """Update the belief with Student-t likelihoods: L_k = (1 + distance_k)^−sharpness a memory."""
    weights, memory = nose.weights, nose.memory
    share = interval_s / (BELIEF_MEMORY_S + interval_s) if memory.primed else 1.0
    for label in range(weights.classes):
        memory.log_likelihood[label] = -share * weights.sharpness * log(1 + memory.distance[label])
    if memory.fading:
        rule_out_newcomers(nose, share)
    # While nothing changes the classifier has only noise to go by, and air stays air.
    vouched = memory.vouched_s > 0 and memory.quiet_s > SETTLED_S
    still = weights.follows_air and memory.quiet_s > QUIET_S and memory.intensity < FAINTEST
    if vouched or (still and memory.like_air):
        memory.log_likelihood[weights.air] = share * QUIET_EVIDENCE
    stay = 1 - min(interval_s / MEAN_EPISODE_S, 0.5)
    memory.best = update_belief(
        memory.belief, memory.log_likelihood, weights.classes, stay, 1 - share
    )


@jitted
def is_novel(nose: Nose, interval_s: float) -> bool:
    """Whether frames have lately not matched the best class."""
    weights, memory = nose.weights, nose.memory
    best, was_unknown = memory.best, memory.state == UNKNOWN
    # An odor's very pattern is that odor at any strength, and no change at all is air.
    changed = memory.detected or memory.guessed
    familiar = memory.cosines[best] > weights.sameness[best] if changed else best == weights.air
    if not familiar or weights.novelty_limit[best] == FAR:  # training is about to set the limit
        memory.novelty = novelty(nose, best)
    mismatch = FAMILIAR if familiar else memory.novelty - weights.novelty_limit[best]
    mismatch = max(mismatch, DOUBT_WEIGHT * (LEAST_BELIEF - memory.belief[best]))
    mismatch = min(max(mismatch, FAMILIAR), FOREIGN)
    if not memory.primed:
        memory.mismatch = mismatch
        return mismatch > 0
    # A recovery looks novel to a model that saw none labelled, but nothing new has come.
    if mismatch < memory.mismatch or was_unknown or not memory.recovering:
        rate = interval_s / (NOVELTY_MEMORY_S + interval_s)
        memory.mismatch += rate * (mismatch - memory.mismatch)
    return memory.mismatch > (LEAVE_UNKNOWN if was_unknown else ENTER_UNKNOWN)


@jitted
def decide(nose: Nose, interval_s: float) -> None:
    """Name the best class, unless the frame is novel or the signal itself says otherwise."""
    weights, memory = nose.weights, nose.memory
    is_air, lasting = memory.best == weights.air, memory.detected and memory.rest_s > LASTING_S
    unknown = is_novel(nose, interval_s) or memory.level_distance > weights.level_limit
    memory.opposite &= memory.quiet_s < 2 * QUIET_S
    if is_air:
        too_strong = memory.strength[SLOWEST] > weights.air_strength
        stays = (memory.foreign or lasting) and (weights.follows_air or not memory.like_air)
        unknown |= memory.detected and (stays or too_strong)
    elif weights.air >= 0:
        sound = memory.detected and memory.air_s > SETTLED_S and not memory.foreign
        unknown |= weights.follows_air and sound and memory.cosines[memory.best] < UNLIKE
        # The end of an odor's opposite looks just like that odor.
        unknown |= memory.opposite or (weights.follows_air and lasting and not memory.odorous)
    memory.state = UNKNOWN if unknown else AIR if is_air else ODOR
    if not memory.detected:
        vote_s = memory.step_s if memory.state == AIR else -memory.step_s
        memory.vouched_s = min(max(memory.vouched_s + vote_s, -VOUCH_S), VOUCH_S)
