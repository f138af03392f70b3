"""Splitting labelled rows into folds that share as little as the logs allow."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date

import numpy as np

from enose.core.frame import AIR, is_date
from enose.formats.recording import UNLABELLED, Recording
from enose.models.weights import Array

ALWAYS_TRAINED = -1

# A labelled stretch: (recording, first row, row after the last, label).
Stretch = tuple[int, int, int, str]


@dataclass(frozen=True)
class Split:
    """`by` is "day", "sample", "recording", "exposure" or, as a leaky last resort, "stretch"."""

    by: str
    count: int
    recordings: Sequence[Recording]
    folds: list[Array]  # per recording and row: the fold that holds it out, or ALWAYS_TRAINED

    def __iter__(self) -> Iterator[tuple[list[Recording], list[Recording]]]:
        """(training, held out) per fold. A recording that feeds both has the other's labels off."""
        for fold in range(self.count):
            held = [folds == fold for folds in self.folds]
            yield self._only([~rows for rows in held]), self._only(held)

    def _only(self, rows: list[Array]) -> list[Recording]:
        masked = (
            replace(recording, labels=np.where(keep, recording.labels, np.int32(UNLABELLED)))
            for recording, keep in zip(self.recordings, rows, strict=True)
        )
        return [recording for recording in masked if (recording.labels != UNLABELLED).any()]


def split(recordings: Sequence[Recording], folds: int) -> Split:
    """Hold out whole days, samples, recordings or exposures: the first that the labels allow."""
    stretches = [
        (index, *stretch)
        for index, recording in enumerate(recordings)
        for stretch in recording.stretches()
        if stretch[2]
    ]
    classes = sorted({stretch[3] for stretch in stretches})
    # Air goes with the exposure that follows it, or else with the one before.
    owners = list(stretches)
    for order in (range(len(owners) - 2, -1, -1), range(1, len(owners))):
        for at in order:
            beside = owners[at - order.step]
            if owners[at][3] == AIR and beside[0] == owners[at][0]:
                owners[at] = beside

    def day(stretch: Stretch) -> object:
        start = recordings[stretch[0]].time_s[stretch[1]]
        return date.fromtimestamp(start) if is_date(start) else None

    def sample(stretch: Stretch) -> object:
        recording = recordings[stretch[0]]
        if recording.samples is None or recording.samples[stretch[1]] == UNLABELLED:
            return stretch[0] if stretch[3] == AIR else None
        return stretch[3], recording.sample_names[recording.samples[stretch[1]]]

    # With the share of classes that must occur twice. One rare odor should not make all leak.
    groupings: list[tuple[str, Callable[[Stretch], object], float]] = [
        ("day", day, 1.0),
        ("sample", sample, 1.0),
        ("recording", lambda stretch: stretch[0], 0.75),
        ("exposure", lambda stretch: stretch, 0.75),
    ]
    rows = [np.full(len(recording.labels), ALWAYS_TRAINED, np.int16) for recording in recordings]
    for by, key, needed in groupings:
        keys = [key(owner) for owner in owners]
        groups = {group: index for index, group in enumerate(dict.fromkeys(keys))}
        counts = np.zeros((len(groups), len(classes)))
        for group, (_, start, end, label) in zip(keys, stretches, strict=True):
            counts[groups[group], classes.index(label)] += end - start
        if None in groups or not stretches or ((counts > 0).sum(0) > 1).mean() < needed:
            continue
        fold_of = _deal(counts, folds)
        if fold_of.max() < 1:
            continue
        for group, (index, start, end, _) in zip(keys, stretches, strict=True):
            rows[index][start:end] = fold_of[groups[group]]
        return Split(by, int(fold_of.max()) + 1, recordings, rows)
    for index, start, end, _ in stretches:
        rows[index][start:end] = np.arange(end - start) * folds // (end - start)
    return Split("stretch", folds, recordings, rows)


def _deal(counts: Array, folds: int) -> Array:
    """Spread each class over the folds. Groups that no fold can spare are always trained on."""
    shares = counts / counts.sum(0)
    held = np.zeros((folds, counts.shape[1]))
    fold_of = np.full(len(counts), ALWAYS_TRAINED)
    for group in np.argsort(-shares.max(1), kind="stable"):
        crowding = held @ shares[group] + 1e-9 * held.sum(1)
        crowding[(held + shares[group] > 1 - 1e-9).any(1)] = np.inf
        if np.isfinite(crowding.min()):
            fold_of[group] = crowding.argmin()
            held[fold_of[group]] += shares[group]
    return fold_of
