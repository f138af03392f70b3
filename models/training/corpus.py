"""Labelled recordings, checked and put in the form that training works on."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from enose.core.frame import AIR, is_context
from enose.formats.recording import UNLABELLED, Recording
from enose.models.exposures import settled_rows
from enose.models.training.folds import Split
from enose.models.weights import Array

ONSET_SHARE = 0.25
# Gas sensors take seconds to respond, so faster logs hold nothing more to learn.
SHORTEST_INTERVAL_S = 0.15


@dataclass(frozen=True)
class Take:
    """One recording."""

    time_s: Array
    values: Array
    labels: Array  # an index into the classes, or UNLABELLED
    settled: Array  # labelled, and the gas has had time to arrive
    steady: Array  # twice that time
    learnable: Array  # settled, or visibly on the way there
    folds: Array


@dataclass(frozen=True)
class Corpus:
    channels: tuple[str, ...]
    classes: tuple[str, ...]  # air, if there is any, comes first
    takes: list[Take]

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
            take.labels[1:][(np.diff(take.labels) != 0) & (take.labels[:-1] > self.air)]
            for take in self.takes
        ]
        unlabelled = np.concatenate(after) == UNLABELLED
        return self.exposures_follow_air and bool(2 * unlabelled.sum() >= len(unlabelled))

    @cached_property
    def exposures_follow_air(self) -> bool:
        """Whether most odor rows have air before them in their log, and so a true baseline."""
        if self.air < 0:
            return False
        odor = [(take.labels != UNLABELLED) & (take.labels != self.air) for take in self.takes]
        after = [np.logical_or.accumulate(take.labels == self.air) for take in self.takes]
        return bool(np.concatenate(after)[np.concatenate(odor)].mean() > 0.8)


def _onsets(recording: Recording, settled: Array) -> Array:
    """Unsettled rows of an exposure after air, once the response is well under way."""
    onsets, values = np.zeros(len(settled), bool), recording.values
    for (_, _, before), (start, end, label) in pairwise(recording.stretches()):
        early = end - int(settled[start:end].sum())
        if before == AIR and label and start < early < end:
            with np.errstate(all="ignore"):
                full = np.median(values[early:end], 0) - values[start - 1]
                reached = (values[start:early] - values[start - 1]) / full
            onsets[start:early] = (reached > ONSET_SHARE).mean(1) > 0.7
    return onsets


def gather(split: Split, classes: tuple[str, ...]) -> Corpus:
    takes = []
    for recording, folds in zip(split.recordings, split.folds, strict=True):
        known = [classes.index(n) if n in classes else UNLABELLED for n in recording.label_names]
        labels = np.array([*known, UNLABELLED], np.int16)[recording.labels]
        if (labels == UNLABELLED).all():
            continue
        time_s = recording.time_s
        interval_s = (time_s[-1] - time_s[0]) / max(len(time_s) - 1, 1)
        shortest = min(end - start for start, end, label in recording.stretches() if label)
        stride = min(np.ceil(SHORTEST_INTERVAL_S / max(interval_s, 1e-6)), shortest // 20)
        rows = slice(None, None, max(int(stride), 1))
        settled = settled_rows(recording)
        learnable = settled | _onsets(recording, settled)
        steady = settled_rows(recording, margin=2)
        columns = (time_s, recording.values, labels, settled, steady, learnable, folds)
        takes.append(Take(*(column[rows] for column in columns)))
    return Corpus(split.recordings[0].channels, classes, takes)
