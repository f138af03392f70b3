"""Labelled recordings in the form that training works on."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from enose.core.frame import AIR, is_context
from enose.formats.recording import UNLABELLED, Recording
from enose.models.exposures import settled_rows
from enose.models.training.folds import Split
from enose.models.training.settings import SETTINGS
from enose.models.weights import Array


@dataclass(frozen=True)
class Segment:
    """One recording."""

    time_s: Array
    values: Array
    labels: Array  # an index into the classes, or UNLABELLED
    settled: Array  # labelled, and the gas has had time to arrive
    steady: Array  # twice that time
    learnable: Array  # settled, or visibly on the way there
    folds: Array

    def stretches(self) -> list[tuple[int, int, int]]:
        """Each run of rows with one label, as (first row, row after the last, label)."""
        edges = [0, *(np.flatnonzero(np.diff(self.labels)) + 1).tolist(), len(self.labels)]
        return [(start, end, int(self.labels[start])) for start, end in pairwise(edges)]


@dataclass(frozen=True)
class Corpus:
    channels: tuple[str, ...]
    classes: tuple[str, ...]  # air, if there is any, comes first
    segments: list[Segment]
    folds: int

    @property
    def air(self) -> int:
        return self.classes.index(AIR) if AIR in self.classes else -1

    @property
    def context(self) -> Array:
        return np.array([is_context(name) for name in self.channels])

    @cached_property
    def recoveries_are_unlabelled(self) -> bool:
        """Whether most exposures end in rows with no label, which leaves their fading untaught."""
        after = [
            segment.labels[1:][(np.diff(segment.labels) != 0) & (segment.labels[:-1] > self.air)]
            for segment in self.segments
        ]
        unlabelled = np.concatenate(after) == UNLABELLED
        return self.exposures_follow_air and bool(2 * unlabelled.sum() >= len(unlabelled))

    @cached_property
    def exposures_follow_air(self) -> bool:
        """Whether most odor rows have air before them in their log, and so a true baseline."""
        if self.air < 0:
            return False
        odor = [
            (segment.labels != UNLABELLED) & (segment.labels != self.air)
            for segment in self.segments
        ]
        after = [np.logical_or.accumulate(segment.labels == self.air) for segment in self.segments]
        return bool(np.concatenate(after)[np.concatenate(odor)].mean() > 0.8)


def _learnable(recording: Recording) -> Array:
    """Labelled rows, less those in which the sensors still show the label before."""
    time_s, values = recording.time_s, recording.values
    rows: Array = recording.labels != UNLABELLED
    for (_, _, before), (start, end, label) in pairwise(recording.stretches()):
        wait_s = min(SETTINGS.onset_s, (time_s[end - 1] - time_s[start]) / 4)
        early = np.searchsorted(time_s[:end], time_s[start] + wait_s, "right") - 1
        if before and label and start < early:
            with np.errstate(all="ignore"):
                full = np.median(values[early:end], 0) - values[start - 1]
                reached = (values[start:early] - values[start - 1]) / full
            rows[start:early] = (reached > SETTINGS.onset_share).mean(1) > 0.7
    return rows


def gather(split: Split, classes: tuple[str, ...]) -> Corpus:
    segments = []
    for recording, folds in zip(split.recordings, split.folds, strict=True):
        known = [classes.index(n) if n in classes else UNLABELLED for n in recording.label_names]
        labels = np.array([*known, UNLABELLED], np.int16)[recording.labels]
        if (labels == UNLABELLED).all():
            continue
        time_s = recording.time_s
        interval_s = (time_s[-1] - time_s[0]) / max(len(time_s) - 1, 1)
        shortest = min(end - start for start, end, label in recording.stretches() if label)
        stride = min(np.ceil(SETTINGS.shortest_interval_s / max(interval_s, 1e-6)), shortest // 20)
        rows = slice(None, None, max(int(stride), 1))
        settled = settled_rows(recording)
        steady = settled_rows(recording, margin=2)
        columns = (time_s, recording.values, labels, settled, steady, _learnable(recording), folds)
        segments.append(Segment(*(column[rows] for column in columns)))
    return Corpus(split.recordings[0].channels, classes, segments, split.count)


def typical(rows: Array) -> Array:
    """Each column's median, without its missing values."""
    rows = np.sort(rows[:: 1 + len(rows) // 32], axis=0)
    middle: Array = rows[np.isfinite(rows).sum(0) // 2, np.arange(rows.shape[1])]
    return middle
