"""What the paper left open: the threshold, step 1 and the channel count, by cross-validation."""

from collections.abc import Iterator
from functools import cache, partial
from itertools import product
from typing import NamedTuple

import numpy as np

from enose.models.feedback import rank_channels, threshold_for_share
from enose.models.lda import Floats
from enose.models.refinement import Flags, Labels, feed_back
from enose.models.sniff import classifier

FOLDS = 5  # the usual compromise: each fit sees four fifths of a small set
# The first of each list stands unless another is clearly better.
PREMASKS = (False, True)  # the paper's step 1
SHARES = (1.0, 0.7, 0.4)  # of the variables, kept by the threshold
FAINT_SHARE = 0.1  # of the exposures: about one odor's weaker half
MIN_GAIN = 0.01  # in loss: about one point of belief
# Fewer may tell the trained odors apart, but leave an untrained one little room to differ.
MIN_CHOSEN_CHANNELS = 4
TEMPERATURES = np.geomspace(0.003, 3, 31)  # in the exemplars' extent: from certain to flat


class Setting(NamedTuple):
    points: int
    premask: bool
    share: float
    channels: int


class Selection(NamedTuple):
    mask: Flags  # channels × time points
    order: Labels  # channels, the best first
    rows: Labels  # the kept channels, ascending

    @property
    def applied(self) -> Flags:
        """A channel that is kept with nothing marked is kept whole."""
        return self.mask | ~self.mask.any(1, keepdims=True)


class Outcome(NamedTuple):
    """Of one setting, over every held-out exposure."""

    accuracy: float
    losses: Floats  # per exposure, the negative log belief in the right class
    temperature: float

    def clearly_beats(self, other: "Outcome") -> bool:
        """By more than one standard error. Among many settings one always wins by chance."""
        gain = other.losses - self.losses
        return bool(gain.mean() > max(gain.std() / np.sqrt(len(gain)), MIN_GAIN))


def coarsen(response: Floats, points: int) -> Floats:
    coarse: Floats = response.reshape(*response.shape[:2], points, -1).mean(3)
    return coarse


def variable_weights(response: Floats, labels: Labels, points: int, premask: bool) -> Floats:
    shapes = classifier.pattern(coarsen(response, points))
    excess = feed_back(shapes, labels, premask=premask, shrinkage=classifier.SHRINKAGE)
    # Channels that tell odors apart can all be blind to a faint one, which would pass for air.
    # So the channel that the faintest exposures move most comes first.
    size = classifier.strength(response)
    faint = response[size <= np.quantile(size, FAINT_SHARE)]
    excess[np.abs(faint.mean(2)).mean(0).argmax()] = excess.max() + 1e-9
    return excess


def select(excess: Floats, setting: Setting) -> Selection:
    threshold = threshold_for_share(excess, setting.share)
    order = rank_channels(excess, threshold)
    return Selection(excess >= threshold, order, np.sort(order[: setting.channels]))


def held_out_sets(labels: Labels, groups: Labels, rounds: int) -> list[Flags]:
    """Folds of whole groups, dealt anew in each round. Empty if a fold would hold a whole class."""
    _, first, group = np.unique(groups, return_index=True, return_inverse=True)
    random = np.random.default_rng(0)
    folds = []
    for _ in range(rounds if len(first) > FOLDS else 1):
        # Dealing the groups out in order of class spreads each class over the folds.
        turn = np.lexsort((random.permutation(len(first)), labels[first])).argsort()
        fold = turn[group] % FOLDS
        dealt = [fold == number for number in np.unique(fold)]
        if all(np.isin(labels[held], labels[~held]).all() for held in dealt):
            folds += dealt
    return folds


def score(distances: Floats, every_label: Labels, held: Labels) -> Outcome:
    """Calibrate on held-out distances. Platt's soft targets keep a clean sweep from certainty."""
    labels = every_label[held]
    present = np.isfinite(distances).any(0)
    right = labels[:, None] == np.arange(distances.shape[1])
    doubt = 1 / (len(every_label) + 2)
    target = np.where(right, 1 - doubt, doubt * present / max(present.sum() - 1, 1))
    losses = [
        -(target * np.log(classifier.beliefs(distances, temperature) + 1e-9)).sum(1)
        for temperature in TEMPERATURES
    ]
    best = int(np.sum(losses, 1).argmin())
    accuracy = float((distances.argmin(1) == labels).mean())
    by_exposure = np.bincount(held, losses[best]) / np.bincount(held)
    return Outcome(accuracy, by_exposure, float(TEMPERATURES[best]))


def held_out_distances(
    response: Floats, labels: Labels, held: Flags, settings: list[Setting]
) -> Iterator[Floats]:
    """Per setting. The mask and the ranking are made anew, so that neither has seen the fold."""
    known = labels[~held]
    weights = cache(partial(variable_weights, response[~held], known))
    done: dict[bytes, Floats] = {}  # many settings come to the same variables
    for setting in settings:
        selection = select(weights(setting.points, setting.premask), setting)
        mask = selection.applied[selection.rows]
        if (key := selection.rows.tobytes() + mask.tobytes()) not in done:
            kept = coarsen(response, setting.points)[:, selection.rows]
            fitted = classifier.fit_classifier(kept[~held], mask, known)
            done[key] = fitted.distances(classifier.features(kept[held], mask), labels.max() + 1)
        yield done[key]


def cross_validate(
    response: Floats, labels: Labels, folds: list[Flags], settings: list[Setting]
) -> dict[Setting, Outcome]:
    by_fold = [held_out_distances(response, labels, held, settings) for held in folds]
    order = np.concatenate([np.flatnonzero(held) for held in folds])
    return {s: score(np.concatenate([next(f) for f in by_fold]), labels, order) for s in settings}


def channel_counts(available: int) -> list[int]:
    """Every small count, then steps of about a quarter."""
    counts = np.geomspace(1, available, 2 + int(4 * np.log(available))).round().astype(int)
    return sorted({*counts.tolist(), *range(1, min(available, 6) + 1)})


def search(
    response: Floats, labels: Labels, folds: list[Flags], channels: int | None
) -> tuple[Setting, dict[Setting, Outcome]]:
    """The chosen setting, and the outcome of its like at each channel count."""
    available = response.shape[1]
    count = min(channels or available, available)
    points = sorted({1, response.shape[2]})
    recipes = [Setting(*recipe, count) for recipe in product(points, PREMASKS, SHARES)]
    outcomes = cross_validate(response, labels, folds, recipes)
    plain = outcomes[recipes[0]]
    better = [
        s for s, o in outcomes.items() if o.accuracy >= plain.accuracy and o.clearly_beats(plain)
    ]
    recipe = min(better or recipes[:1], key=lambda s: outcomes[s].losses.mean())
    sizes = [recipe._replace(channels=n) for n in sorted({*channel_counts(available), count})]
    outcomes = cross_validate(response, labels, folds, sizes)
    if channels:
        return recipe, outcomes
    allowed = [s for s in sizes if s.channels >= min(MIN_CHOSEN_CHANNELS, available)]
    return min(allowed, key=lambda s: (-outcomes[s].accuracy, s.channels)), outcomes


def nested_accuracy(
    response: Floats, labels: Labels, groups: Labels, channels: int | None
) -> float | None:
    """Accuracy on exposures that the search has not seen either. None if there are too few."""
    right: list[bool] = []
    for held in held_out_sets(labels, groups, 1):
        known, truth = response[~held], labels[~held]
        if not (inner := held_out_sets(truth, groups[~held], 1)):
            return None
        setting = search(known, truth, inner, channels)[0]
        (distances,) = held_out_distances(response, labels, held, [setting])
        right.extend(distances.argmin(1) == labels[held])
    return float(np.mean(right)) if right else None
