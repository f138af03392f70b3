"""Finding the exposures in a log, and cutting one out as channels × time points."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from enose.core.frame import AIR
from enose.formats.recording import UNLABELLED, Recording
from enose.models.lda import Floats
from enose.models.refinement import Flags
from enose.models.screen import longest_still_s

# Short, because the older a baseline is, the more drift counts as response.
BASELINE_S = 3.0
MAX_SECONDS = 3600.0  # the daemon holds a live sniff's frames in memory
MIN_FRAMES = 3  # what the median against spikes takes
MAX_SETTLE_S = 20.0  # gas takes up to about this long to reach the sensors and move them
MAX_MAGNITUDE = 1e30  # more is no reading, and its square might overflow
# The share of an exposure that may be bridged, at its end or in one hole: it hardly moves a mean.
BRIDGED_SHARE = 0.1


class UnusableExposure(ValueError):
    """The frames as a whole cannot stand for the exposure. The message says why."""


class Exposure(NamedTuple):
    """Per channel. A channel with too long a hole is NaN throughout."""

    points: Floats  # channels × time points: the mean over each equal part of the exposure
    baseline: Floats
    noise: Floats  # the typical step from one sample to the next
    still_s: Floats  # the longest time without a change
    has_baseline: bool  # if not, the first frames stand in for it


class Stretch(NamedTuple):
    recording: Recording
    label: str
    start_s: float
    end_row: int  # the row after its last

    def __str__(self) -> str:
        return f"{self.recording.name}: {self.label or 'sniff'} at {self.start_s:.12g} s"

    def frames(self) -> tuple[Floats, Floats]:
        """Times and values that end where the label does."""
        return self.recording.time_s[: self.end_row], self.recording.values[: self.end_row]


def stretches(recording: Recording, seconds: float) -> Iterator[Stretch]:
    """Each exposure, and a blank from the settled end of each stretch of air that holds one."""
    times = recording.time_s
    for first, end, label in recording.stretches():
        start_s = float(times[end - 1] - seconds if label == AIR else times[first])
        if label and (label != AIR or start_s - times[first] >= BASELINE_S / 2):
            yield Stretch(recording, label, start_s, end)


def settled_rows(recording: Recording, margin: float = 1.0) -> Flags:
    """Labelled rows, less the start of each new label, in which its gas is still on the way."""
    time_s = recording.time_s
    settled: Flags = recording.labels != UNLABELLED
    for start, end, _ in recording.stretches()[1:]:
        settle_s = margin * min(MAX_SETTLE_S, (time_s[end - 1] - time_s[start]) / 4)
        settled[start : min(np.searchsorted(time_s, time_s[start] + settle_s), end)] = False
    return settled


def cut(
    times: Floats,
    values: Floats,
    start_s: float,
    seconds: float,
    points: int,
    columns: list[int] | slice = slice(None),
) -> Exposure:
    """Resample the frames of one exposure, whatever their rate, and those just before it."""
    first, end = np.searchsorted(times, [start_s, start_s + seconds])
    period_s = _period_s(times[first:end], seconds)
    bridged_s = min(max(BRIDGED_SHARE * seconds, 2.5 * period_s, 1.0), seconds / 2)
    _check_cover(times[first:end] - start_s, seconds, bridged_s)
    lead = np.searchsorted(times, start_s - max(BASELINE_S, 1.5 * period_s))
    offsets_s, block = times[lead:end] - start_s, values[lead:end, columns]

    measured = np.full((block.shape[1], points + 3), np.nan)
    known = np.abs(block) < MAX_MAGNITUDE
    whole = known.all(0)
    measured[whole] = _measure(offsets_s, block[:, whole], seconds, points)
    # A slower board leaves regular holes in a shared log, so its baseline may lie further back.
    back = min(lead, np.searchsorted(times, start_s - seconds / 2))
    for channel in np.flatnonzero(~whole):
        own = values[back:end, np.arange(values.shape[1])[columns][channel]]
        there = np.abs(own) < MAX_MAGNITUDE
        own, own_s = own[there], times[back:end][there] - start_s
        inside_s = own_s[own_s >= 0]
        if len(inside_s) < MIN_FRAMES:
            continue
        period_s = _period_s(inside_s, seconds)
        allowed_s = min(max(bridged_s, 1.5 * period_s), seconds / 2)
        recent = own_s >= -max(BASELINE_S, 1.5 * period_s)
        based = own_s[recent][0] < 0 or lead == first
        if based and _holes_s(inside_s, seconds).max() <= allowed_s:
            measured[channel] = _measure(own_s[recent], own[recent, None], seconds, points)
    baseline, noise, still_s = measured[:, points:].T
    return Exposure(measured[:, :points], baseline, noise, still_s, bool(lead < first))


def _period_s(times: Floats, default_s: float) -> float:
    steps = np.diff(times)
    return float(np.median(steps[steps > 0])) if steps.any() else default_s


def _holes_s(offsets_s: Floats, seconds: float) -> Floats:
    return np.diff(offsets_s, prepend=0.0, append=seconds)


def _check_cover(offsets_s: Floats, seconds: float, bridged_s: float) -> None:
    if len(offsets_s) < MIN_FRAMES:
        raise UnusableExposure(
            f"it has {len(offsets_s)} of the {MIN_FRAMES} frames that {seconds:g} s need at least"
        )
    holes_s = _holes_s(offsets_s, seconds)
    if holes_s[-1] > bridged_s:
        raise UnusableExposure(f"it lasts {offsets_s[-1]:.1f} s, and a sniff takes {seconds:g} s")
    if holes_s.max() > bridged_s:
        raise UnusableExposure(f"it has a gap of {holes_s.max():.1f} s without a frame")


def _measure(offsets_s: Floats, block: Floats, seconds: float, points: int) -> Floats:
    """Channels × (time points, baseline, noise, still time), from samples with none missing."""
    first = int(np.searchsorted(offsets_s, 0.0))
    baseline = np.median(block[: first or MIN_FRAMES], 0)
    noise = np.median(np.abs(np.diff(block, axis=0)), 0)
    # A median of three takes out the one-frame spikes of real logs.
    calm = np.median([block[:-2], block[1:-1], block[2:]], 0)
    calm = np.concatenate([calm[:1], calm, calm[-1:]])[first:]
    # Each sample stands for the time nearer to it than to any other.
    inside_s = offsets_s[first:]
    spans = np.concatenate([[0.0], (inside_s[1:] + inside_s[:-1]) / 2, [seconds]])
    area = np.cumsum(calm * np.diff(spans)[:, None], 0)
    edges = np.linspace(0, seconds, points + 1)
    row = np.searchsorted(spans[1:], edges).clip(max=len(calm) - 1)
    at_edges = area[row] - calm[row] * (spans[row + 1] - edges)[:, None]
    means = np.diff(at_edges, axis=0) * points / seconds
    return np.vstack([means, baseline, noise, longest_still_s(offsets_s, block)]).T
