"""From a trace to runs of frames with one answer."""

from collections.abc import Iterator, Sequence

import numpy as np

from enose.core.episodes import Episode
from enose.models.kernel.layout import FAULT, ODOR
from enose.models.nose import STATES, Trace
from enose.models.weights import Array


def runs(trace: Trace, times: Array, classes: Sequence[str]) -> Iterator[Episode]:
    """Every run, however short. `EpisodeTracker.extend` makes episodes of them."""
    if not len(times):
        return
    if not classes:
        yield from _detections(trace, times)
        return
    best = trace.beliefs.argmax(1)
    answers = np.where(trace.states == ODOR, best, -1 - trace.states)
    starts, ends = _bounds(answers)
    peaks = np.maximum.reduceat(trace.beliefs[np.arange(len(best)), best], starts)
    for start, end, peak in zip(starts, ends, peaks.tolist(), strict=True):
        state = trace.states[start]
        yield Episode(
            STATES[state],
            classes[best[start]] if state == ODOR else None,
            float(times[start]),
            float(times[end - 1]),
            int(end - start),
            None if state == FAULT else peak,
        )


def _detections(trace: Trace, times: Array) -> Iterator[Episode]:
    """With no model, the answers are `quiet`, `detected` and `fault`."""
    answers = np.where(trace.states == FAULT, 2, trace.detected)
    starts, ends = _bounds(answers)
    for start, end in zip(starts, ends, strict=True):
        name = ("quiet", "detected", "fault")[answers[start]]
        yield Episode(name, None, float(times[start]), float(times[end - 1]), int(end - start))


def _bounds(answers: Array) -> tuple[Array, Array]:
    """Each run's first row, and the row after its last."""
    starts = np.flatnonzero(np.r_[True, answers[1:] != answers[:-1]])
    return starts, np.r_[starts[1:], len(answers)]
