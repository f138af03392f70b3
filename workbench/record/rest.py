"""Whether the sensors are at rest, have responded, and have recovered. It needs no model.

Polymers move by a thousandth and MOX sensors by half, so each channel is judged against its own
noise and its own response.
"""

import math
from collections import deque
from collections.abc import Iterable, Mapping
from statistics import fmean, median
from typing import NamedTuple

from enose.core.frame import is_context

POINTS = 21  # in a window, however fast the frames come
FEWEST_POINTS = 6
MOST = 0.75  # of the channels; one wild sensor must not hold up a recording
STEADY_NOISES = 3.0
STEADY_DRIFT = 0.02  # of the value in one window, if the drift is straight
# Real sensors wander in clean air: a quarter of an array by up to 4 noises, and one by up to 40.
WANDER_NOISES = 5.0
RESPONSE_NOISES = 8.0  # in a quarter of the channels
LONE_RESPONSE_NOISES = 50.0  # in any one, as from a selective sensor
DISTURBANCE_NOISES = 12.0
COARSEST_STEP = 0.005  # of the value: a larger step is no flicker of a converter's last bit
RECOVERED_SHARE = 0.05
STALLED_SHARE = 0.25  # a recovery may end this far from the old baseline, if it goes no further
DRIFT_WINDOWS = 12  # how far ahead a baseline's drift is expected to go on

Values = Mapping[str, float | None]


class Level(NamedTuple):
    value: float
    noise: float
    change: float  # from the window's first third to its last
    bend: float
    span_s: float  # between the middles of those thirds


class Trend:
    """The gas channels over the latest `window_s`."""

    def __init__(self, window_s: float) -> None:
        self.window_s = window_s
        self._points: deque[tuple[float, Values]] = deque()
        self._finest: dict[str, float] = {}  # each channel's smallest step

    @property
    def full(self) -> bool:
        points = self._points
        return len(points) >= FEWEST_POINTS and points[-1][0] - points[0][0] >= self.window_s

    def clear(self) -> None:
        self._points.clear()

    def add(self, time_s: float, values: Values) -> bool:
        """Returns whether the frame was taken; those that come too soon are not needed."""
        points = self._points
        if points and time_s - points[-1][0] < self.window_s / POINTS:
            return False
        gases = {name: value for name, value in values.items() if not is_context(name)}
        for name, value in gases.items():
            before = points[-1][1].get(name) if points else None
            if value is not None and before is not None and value != before:
                self._finest[name] = min(self._finest.get(name, math.inf), abs(value - before))
        points.append((time_s, gases))
        while len(points) > FEWEST_POINTS and time_s - points[1][0] >= self.window_s:
            points.popleft()
        return True

    def latest(self, name: str) -> float | None:
        """The median of three, which a spike does not move."""
        values = [point[name] for _, point in list(self._points)[-3:]]
        known = [value for value in values if value is not None]
        return median(known) if len(known) == 3 else None

    def noise(self, name: str, level: Level) -> float:
        """A coarse channel may stand still for a whole window, and then flicker."""
        return max(level.noise, min(self._finest.get(name, 0.0), COARSEST_STEP * abs(level.value)))

    def levels(self) -> dict[str, Level]:
        if not self.full:
            return {}
        span_s = (self._points[-1][0] - self._points[0][0]) * 2 / 3
        levels = {}
        for name in self._points[-1][1]:
            known = [value for _, point in self._points if (value := point[name]) is not None]
            if len(known) >= max(FEWEST_POINTS, len(self._points) / 2):
                third = len(known) // 3
                first, middle, last = map(
                    median, (known[:third], known[third:-third], known[-third:])
                )
                # Second differences ignore a slope. For white noise their mean size is 1.95 σ.
                triples = zip(known, known[1:], known[2:], strict=False)
                noise = fmean(abs(a - 2 * b + c) for a, b, c in triples) / 1.95
                levels[name] = Level(last, noise, last - first, first - 2 * middle + last, span_s)
        return levels

    def steady(self) -> bool:
        """Flat, or drifting slowly and straight. A recovery bends, and so does a warm-up."""

        def rests(name: str, level: Level) -> bool:
            slack = STEADY_NOISES * self.noise(name, level)
            straight = abs(level.bend) <= max(slack, abs(level.change) / 10)
            return straight and abs(level.change) <= max(slack, STEADY_DRIFT * abs(level.value))

        return _most(rests(name, level) for name, level in self.levels().items())


class Response:
    """How far the channels have gone from where they rested when this was made."""

    def __init__(self, trend: Trend, time_s: float) -> None:
        self._trend, self._start_s = trend, time_s
        self._baseline = trend.levels()
        self._gaps: dict[str, float] = {}
        self._moved: dict[str, float] = {}
        self.peaks: dict[str, float] = {}  # by channel; empty until there is a response

    def follow(self, time_s: float) -> None:
        self._gaps = {}
        for name, level in self._baseline.items():
            if (value := self._trend.latest(name)) is None:
                continue
            # Clean air is anywhere from the baseline to twice where its drift was heading.
            ahead = min((time_s - self._start_s) / level.span_s + 0.5, 1.5 * DRIFT_WINDOWS)
            drift = max(0.0, abs(level.change) - level.noise)
            low, high = sorted(
                (level.value, level.value + math.copysign(2 * drift * ahead, level.change))
            )
            gap = self._gaps[name] = max(low - value, value - high, 0.0)
            if gap > RESPONSE_NOISES * self._noise(name):
                self._moved[name] = max(self._moved.get(name, 0.0), gap)
                several = len(self._moved) >= max(2, (1 - MOST) * len(self._baseline))
                if several or gap > LONE_RESPONSE_NOISES * self._noise(name):
                    self.peaks = self._moved

    def disturbed(self, usual: Mapping[str, float]) -> bool:
        """Whether several channels have moved by a fair part of their `usual` response."""
        calm = [
            gap <= max(DISTURBANCE_NOISES * self._noise(name), STALLED_SHARE * usual.get(name, 0.0))
            for name, gap in self._gaps.items()
        ]
        return bool(calm) and not _most(calm)

    def left(self) -> float:
        """The share of the response that remains, in all but the slowest channels."""
        shares = sorted(self._gaps.get(name, 0.0) / peak for name, peak in self.peaks.items())
        return shares[math.ceil(MOST * len(shares)) - 1] if shares else 0.0

    def recovered(self) -> bool:
        levels = self._trend.levels()

        def is_back(name: str) -> bool:
            gap, peak = self._gaps[name], self.peaks[name]
            change, slack = abs(levels[name].change), WANDER_NOISES * self._noise(name)
            if gap <= max(slack, RECOVERED_SHARE * peak):
                return change <= max(slack, RECOVERED_SHARE * peak)  # not just passing through
            return gap <= STALLED_SHARE * peak and change <= max(self._noise(name), peak / 200)

        working = [name for name in self.peaks if name in self._gaps and name in levels]
        return _most(map(is_back, working)) if working else self._trend.steady()

    def _noise(self, name: str) -> float:
        return self._trend.noise(name, self._baseline[name])


def _most(votes: Iterable[bool]) -> bool:
    votes = list(votes)
    return bool(votes) and sum(votes) >= MOST * len(votes)
