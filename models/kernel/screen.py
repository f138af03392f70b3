"""Which channels work, judged from values and intervals alone."""

import math

from enose.models.kernel.jit import inlined, jitted
from enose.models.kernel.layout import MISSING, OUT_OF_RANGE, STUCK, WORKING, Array, Screen
from enose.models.kernel.tracking import MEDIAN_BELOW_S

MIN_PATIENCE_S = 30.0
MAX_PATIENCE_S = 3600.0
MIN_STILL_FRAMES = 20
# A coarse sensor in still air repeats itself for minutes, so each channel is judged against
# the longest that it has been seen to hold still, once it has changed often enough to tell.
PATIENCE_FACTOR = 20.0
CHANGES_TO_JUDGE = 100
FORGET_S = 86400.0
# Whole arrays of real sensors were never still for more than 10 s.
FROZEN_S = 45.0
FROZEN_CHANNELS = 3
SENT = (WORKING, STUCK)


@inlined
def screen_channel(screen: Screen, slot: int, value: float, interval_s: float) -> None:
    if not math.isfinite(value):
        screen.health[slot] = MISSING
        return
    was_outside = screen.outside[slot]
    screen.outside[slot] = not screen.value_range[0, slot] <= value <= screen.value_range[1, slot]
    # One wild value is the median's to remove, where there is one.
    if screen.outside[slot] and (was_outside or interval_s >= MEDIAN_BELOW_S):
        screen.health[slot] = OUT_OF_RANGE
    elif value != screen.value[slot]:
        longest_s = screen.longest_s[slot] * (1 - min(interval_s / FORGET_S, 1.0))
        if screen.health[slot] != STUCK:
            longest_s = max(longest_s, screen.still_s[slot])
        screen.longest_s[slot] = longest_s
        screen.value[slot] = value
        screen.still_s[slot] = 0.0
        screen.still_frames[slot] = 0
        screen.changes[slot] += 1
        screen.health[slot] = WORKING
    else:
        screen.still_s[slot] += interval_s
        screen.still_frames[slot] += 1
        patience_s = screen.patience_s[slot]
        if patience_s == 0:
            judged = screen.changes[slot] >= CHANGES_TO_JUDGE
            patience_s = MIN_PATIENCE_S if judged else MAX_PATIENCE_S
        patience_s = min(max(patience_s, PATIENCE_FACTOR * screen.longest_s[slot]), MAX_PATIENCE_S)
        screen.health[slot] = STUCK if is_still(screen, slot, patience_s) else WORKING


@inlined
def is_still(screen: Screen, slot: int, seconds: float) -> bool:
    seconds = max(seconds, screen.least_s[slot])
    still: bool = screen.still_s[slot] > seconds and screen.still_frames[slot] >= MIN_STILL_FRAMES
    return still


@jitted
def screen_boards(screen: Screen, gases: int) -> int:
    """Mark a board's gas channels as stuck if all are still together. Return how many work."""
    working = 0
    for slot in range(gases):
        if screen.health[slot] == WORKING and is_still(screen, slot, screen.frozen_s[slot]):
            still = 0
            for other in range(gases):
                if screen.board[other] == screen.board[slot] and screen.health[other] in SENT:
                    still += 1 if is_still(screen, other, screen.frozen_s[other]) else -gases
            screen.health[slot] = STUCK if still >= FROZEN_CHANNELS else WORKING
        working += screen.health[slot] == WORKING
    return working


def screen_frame(screens: Array, values: Array, interval_s: float) -> int:
    """Screen a frame with no model. Return how many channels work."""
    for slot in range(len(values)):
        screen_channel(screens[0], slot, values[slot], interval_s)
    return screen_boards(screens[0], len(values))
