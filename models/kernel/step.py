"""One frame, from values to a belief and a state."""

import math

from enose.models.kernel.amount import estimate_amount
from enose.models.kernel.decision import decide, weigh
from enose.models.kernel.detection import adopt_baseline, detect, learn_thresholds
from enose.models.kernel.features import make_inputs
from enose.models.kernel.jit import jitted
from enose.models.kernel.layout import FAULT, ODOR, UNKNOWN, UNTRAINED, Nose
from enose.models.kernel.presence import review
from enose.models.kernel.projection import measure_distances, project
from enose.models.kernel.recovery import follow_recovery
from enose.models.kernel.screen import screen_boards, screen_channel
from enose.models.kernel.tracking import WINDOW, track

GAP_S, GAP_FRAMES = 5.0, 3
REVIEW_S = 1.0  # thresholds and patterns change slowly, so faster frames share the work


@jitted
def advance_clock(nose: Nose, time_s: float) -> float:
    """Return the interval since the last frame, which is 0 where time is missing or goes back."""
    memory = nose.memory
    interval_s: float = time_s - memory.time_s
    if not 0 < interval_s < math.inf:
        interval_s = 0.0
    memory.time_s = time_s
    memory.frames += 1
    memory.idle_s += interval_s
    memory.notice_s = max(memory.notice_s - interval_s, 0.0)
    return interval_s


@jitted
def sense(nose: Nose) -> None:
    """All that needs no classifier."""
    memory = nose.memory
    # Nothing is known of a gap, so the averages take it for one frame. Two in a row are a new rate.
    long = memory.step_s > 0 and memory.idle_s > max(GAP_S, GAP_FRAMES * memory.step_s)
    memory.after_gap = long and not memory.after_gap
    if memory.after_gap:
        memory.primed = False
    else:
        memory.step_s = memory.idle_s
    memory.idle_s = 0.0
    track(nose)
    if memory.adopt and memory.primed:
        adopt_baseline(nose)
    detect(nose)
    memory.unreviewed_s += memory.step_s
    starting = memory.run_frames <= WINDOW or memory.level_distance > nose.weights.level_limit
    if memory.unreviewed_s >= REVIEW_S or starting:
        learn_thresholds(nose, memory.unreviewed_s)
        review(nose, memory.unreviewed_s)
        memory.unreviewed_s = 0.0
    memory.run_frames += 1


@jitted
def step(nose: Nose, time_s: float) -> None:
    """Screen, track, detect, project and filter the values in `memory.frame`."""
    weights, memory = nose.weights, nose.memory
    interval_s = advance_clock(nose, time_s)
    for slot in range(nose.screen.count):
        screen_channel(nose.screen, slot, memory.frame[weights.source[slot]], interval_s)
    # One channel can detect, but naming takes most of them.
    if screen_boards(nose.screen, weights.gases) <= (weights.gases // 2 if weights.classes else 0):
        memory.state = FAULT
        return
    sense(nose)
    if weights.classes:
        project(nose, make_inputs(nose))
        measure_distances(nose)
        if not memory.distance[0] < 1e30:  # only absurd weights overflow
            memory.state = FAULT
            return
        if weights.spare_recovery:
            follow_recovery(nose)
        weigh(nose, interval_s)
        decide(nose, interval_s)
        curve = weights.curve_of[memory.best] if memory.state == ODOR else -1
        memory.amount = estimate_amount(nose, curve) if curve >= 0 else 0.0
    else:
        memory.state = UNTRAINED
    memory.present = memory.detected or memory.state in (ODOR, UNKNOWN)
    # Until the median has its window, a frame may be wild, and must leave no trace.
    memory.primed = memory.run_frames >= WINDOW
