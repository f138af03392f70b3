"""Splitting labelled rows into folds that share as little as the logs allow."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

import numpy as np

from enose.core.errors import UserError
from enose.core.frame import AIR, is_date
from enose.core.names import listed
from enose.formats.recording import UNLABELLED, Recording
from enose.models.weights import Array

ALWAYS_TRAINED = -1

# A labelled stretch: (recording, first row, row after the last, label).
Stretch = tuple[int, int, int, str]

# Tried in turn, with the share of classes that must occur twice: one rare odor should not make
# all leak. Folders are held out only on request, since people also sort by odor or at random.
AUTOMATIC = {"day": 1.0, "sample": 1.0, "recording": 0.75, "exposure": 0.75}
_UNKNOWN = {
    "day": "has no dates. `enose record` dates its logs",
    "sample": "has an odor with no sample name. `enose record --sample` gives one",
}


@dataclass(frozen=True)
class Split:
    """`by` is "folder", one of AUTOMATIC or, as a leaky last resort, "stretch"."""

    by: str
    count: int
    recordings: Sequence[Recording]
    folds: list[Array]  # per recording and row: the fold that holds it out, or ALWAYS_TRAINED

    def __iter__(self) -> Iterator[tuple[list[Recording], list[Recording]]]:
        """(training, held out) per fold. A recording that feeds both has the other's labels off."""
        for fold in range(self.count):
            held = [folds == fold for folds in self.folds]
            yield self._only([~rows for rows in held]), self._only(held)

    def doubts(self) -> Iterator[str]:
        """Why an accuracy from these folds would flatter, or leave an odor out."""
        places = defaultdict(set)  # per label: each (recording, day) that has it
        tested = set()
        for index, start, _, label in _stretches(self.recordings):
            places[label].add((index, _day(self.recordings[index], start)))
            if self.folds[index][start] != ALWAYS_TRAINED:
                tested.add(label)
        if lone := sorted(label for label in tested if len(places[label]) == 1):
            yield (
                f"There is only one recording of {listed(lone, 5)}, so the test shares its drift "
                "with the training. Make two more, at other times."
            )
        if self.by == "stretch":
            yield (
                f"No whole exposure of {listed(sorted(tested - {AIR}), 5)} could be held out: the "
                "model was tested on other parts of those that trained it. Expect much less on a "
                "new one."
            )
        if untested := sorted(places.keys() - tested):
            yield (
                f"The figures leave out {listed(untested, 5)}: no {self.by} with that could be "
                "spared from training. Record it again."
            )
        days = [(label, day) for label, own in places.items() for _, day in own]
        if doubt := confounded_with_days(days):
            yield doubt

    def _only(self, rows: list[Array]) -> list[Recording]:
        masked = (
            replace(recording, labels=np.where(keep, recording.labels, np.int32(UNLABELLED)))
            for recording, keep in zip(self.recordings, rows, strict=True)
        )
        return [recording for recording in masked if (recording.labels != UNLABELLED).any()]


def confounded_with_days(days: Iterable[tuple[str, date | None]]) -> str | None:
    """Given the label and day of each stretch, a sentence on the odors that share no day."""
    pairs = set(days)
    odors = {label for label, _ in pairs} - {AIR}
    # Air is there on every day, so it is company only for a model's sole odor.
    rivals = {(label, day) for label, day in pairs if label != AIR or len(odors) == 1}
    crowd = Counter(day for _, day in rivals)
    alone = odors - {label for label, day in rivals if crowd[day] > 1}
    if not alone or any(day is None for _, day in pairs) or len(dict(rivals)) < 2:
        return None
    named = listed(sorted(alone), 5)
    return (
        f"{f'Each odor of {named}' if len(alone) > 1 else named} was recorded on its own day. The "
        "model may be telling the days apart, not the odors. Record all of them on one day."
    )


def split(recordings: Sequence[Recording], count: int, by: str | None = None) -> Split:
    """Hold out whole groups in up to `count` folds: `by` those, or the first that will do."""
    stretches = _stretches(recordings)
    classes = sorted({stretch[3] for stretch in stretches})
    # Air goes with the exposure that follows it, or else with the one before.
    owners = list(stretches)
    for order in (range(len(owners) - 2, -1, -1), range(1, len(owners))):
        for at in order:
            beside = owners[at - order.step]
            if owners[at][3] == AIR and beside[0] == owners[at][0]:
                owners[at] = beside

    def sample(stretch: Stretch) -> object:
        recording = recordings[stretch[0]]
        if recording.samples is None or recording.samples[stretch[1]] == UNLABELLED:
            return stretch[0] if stretch[3] == AIR else None
        return stretch[3], recording.sample_names[recording.samples[stretch[1]]]

    keys: dict[str, Callable[[Stretch], object]] = {
        "folder": lambda stretch: Path(recordings[stretch[0]].name).absolute().parent,
        "day": lambda stretch: _day(recordings[stretch[0]], stretch[1]),
        "sample": sample,
        "recording": lambda stretch: stretch[0],
        "exposure": lambda stretch: stretch,
    }
    if by and by not in keys:
        raise UserError(f"cannot hold out by {by!r}. Choose from {listed(keys)}.")
    rows = [np.full(len(recording.labels), ALWAYS_TRAINED, np.int16) for recording in recordings]
    for kind, needed in ({by: 0.0} if by else AUTOMATIC).items():
        owned = [keys[kind](owner) for owner in owners]
        if None in owned:
            problem = f"{recordings[owners[owned.index(None)][0]].name} {_UNKNOWN[kind]}"
            continue
        groups = {group: index for index, group in enumerate(dict.fromkeys(owned))}
        counts = np.zeros((len(groups), len(classes)))
        for group, (_, start, end, label) in zip(owned, stretches, strict=True):
            counts[groups[group], classes.index(label)] += end - start
        repeated = (counts > 0).sum(0) > 1
        rare = [label for label, twice in zip(classes, repeated, strict=True) if not twice]
        problem = f"only one {kind} has {listed(rare or classes, 5)}. Each odor needs two or more"
        if not stretches or repeated.mean() < needed:
            continue
        fold_of = _deal(counts, count)
        # Folds of nothing but air would score a model that knows no odor.
        if fold_of.max() < 1 or not counts[fold_of >= 0][:, np.array(classes) != AIR].any():
            continue
        for group, (index, start, end, _) in zip(owned, stretches, strict=True):
            rows[index][start:end] = fold_of[groups[group]]
        return Split(kind, int(fold_of.max()) + 1, recordings, rows)
    if by:
        raise UserError(f"cannot hold out whole {by}s: {problem}. Or leave out --hold-out.")
    for index, start, end, _ in stretches:
        rows[index][start:end] = np.arange(end - start) * count // (end - start)
    return Split("stretch", count, recordings, rows)


def _stretches(recordings: Sequence[Recording]) -> list[Stretch]:
    return [
        (index, *stretch)
        for index, recording in enumerate(recordings)
        for stretch in recording.stretches()
        if stretch[2]
    ]


def _day(recording: Recording, row: int) -> date | None:
    time_s = recording.time_s[row]
    return date.fromtimestamp(time_s) if is_date(time_s) else None


def _deal(counts: Array, folds: int) -> Array:
    """Cut each class into one run per fold. Groups that no fold can spare are always trained on."""
    shares = counts / counts.sum(0)
    held = np.zeros((folds, counts.shape[1]))
    fold_of = np.full(len(counts), ALWAYS_TRAINED)
    # Logs that were made one after another share their conditions, so they stay together.
    places = ((shares.cumsum(0) - shares / 2) * shares).sum(1) / shares.sum(1) * folds
    for group in np.argsort(-shares.max(1), kind="stable"):
        crowding = np.abs(np.arange(folds) + 0.5 - places[group])
        crowding[(held + shares[group] > 1 - 1e-9).any(1)] = np.inf
        if np.isfinite(crowding.min()):
            fold_of[group] = crowding.argmin()
            held[fold_of[group]] += shares[group]
    dealt = fold_of != ALWAYS_TRAINED
    fold_of[dealt] = np.unique(fold_of[dealt], return_inverse=True)[1]  # no fold stays empty
    return fold_of
