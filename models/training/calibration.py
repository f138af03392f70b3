"""How sure the model may be, and how novel a frame may look, from held-out recordings."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from msgspec import structs

from enose.core.errors import UserError
from enose.models.kernel import layout
from enose.models.kernel.decision import NOVELTY_MEMORY_S
from enose.models.model import Facts, Model
from enose.models.nose import Nose
from enose.models.training.fit import Fit, Fits
from enose.models.training.segments import Corpus
from enose.models.training.settings import SETTINGS
from enose.models.weights import Array, Weights


class Outcomes(NamedTuple):
    """Per held-out row."""

    beliefs: Array
    novelty: Array
    labels: Array
    folds: Array
    steady: Array
    as_recorded: Array


def calibrate(
    fits: Fits, corpus: Corpus, weights: Weights, facts: Facts, rng: np.random.Generator
) -> Model:
    """The finished model, with its held-out figures. `weights` still lack their classifier."""
    parts: list[Outcomes] = []
    for fold, classifier in enumerate(fits.per_fold):
        nose = Nose(Model(facts, weights._replace(classifier=classifier)))
        parts += _try_fold(nose, corpus, fold, rng)
    if not any(part.as_recorded.any() for part in parts):
        raise UserError(
            "too little data: no held-out row has enough working channels. Record more, "
            "and check the board with `enose doctor`."
        )
    outcomes = Outcomes(*map(np.concatenate, zip(*parts, strict=True)))
    final, air, classes = fits.final, corpus.air, len(corpus.classes)
    limits = np.full(classes, _limit(final, outcomes, np.arange(classes) != air, 1.0))
    air_strength = final.classifier.air_strength
    if air in final.labels:
        limits[air] = _limit(final, outcomes, np.arange(classes) == air, SETTINGS.air_tolerance)
        strongest = np.quantile(final.strength[final.labels == air], 0.999)
        air_strength = np.array(strongest + SETTINGS.air_strength_margin, np.float64)
    sharpness = fits.per_fold[0].sharpness * _best_power(outcomes)
    classifier = replace(
        final.classifier,
        sharpness=np.array(sharpness),
        novelty_limit=limits,
        air_strength=air_strength,
        spare_recovery=np.array(corpus.recoveries_are_unlabelled),
    )
    confusion = np.zeros((classes, classes), np.int64)
    recorded = outcomes.as_recorded
    np.add.at(confusion, (outcomes.labels[recorded], outcomes.beliefs[recorded].argmax(1)), 1)
    accuracy = float(np.trace(confusion) / confusion.sum())
    facts = structs.replace(facts, accuracy=accuracy, confusion=confusion.tolist())
    return Model(facts, weights._replace(classifier=classifier))


def _try_fold(
    nose: Nose, corpus: Corpus, fold: int, rng: np.random.Generator
) -> Iterator[Outcomes]:
    """Run the fold's recordings through the real step: as they are, and on a worse day."""
    stride = 1 + sum(len(segment.labels) for segment in corpus.segments) // SETTINGS.tried_rows
    for segment in corpus.segments:
        held = np.flatnonzero(segment.settled & (segment.folds == fold))[::stride]
        if not len(held):
            continue
        time_s, values = segment.time_s[: held[-1] + 1], segment.values[: held[-1] + 1]
        gains = rng.normal(0, max(SETTINGS.gain_spreads), values.shape[1]) * ~corpus.context
        worse = values * np.exp(gains)
        if nose.model.weights.preprocessing.gases > 2 and rng.random() < 0.5:
            worse = values.copy()
            worse[10:, rng.integers(values.shape[1])] = np.nan
        for version in (values, worse):
            nose.reset()
            trace = nose.run(time_s, version)
            rows = held[trace.states[held] != layout.FAULT]
            as_recorded = np.full(len(rows), version is values)
            said = (trace.beliefs[rows], _smoothed(trace.novelty, time_s)[rows])
            truth = (segment.labels[rows], segment.folds[rows], segment.steady[rows])
            yield Outcomes(*said, *truth, as_recorded)


def _smoothed(novelty: Array, time_s: Array) -> Array:
    """The mean over about as long as the step remembers."""
    sums = np.r_[0, np.cumsum(novelty, dtype=np.float64)]
    first = np.searchsorted(time_s, time_s - 2 * NOVELTY_MEMORY_S)
    means: Array = (sums[1:] - sums[first]) / (np.arange(1, len(sums)) - first)
    return means


def _limit(final: Fit, outcomes: Outcomes, classes: Array, tolerance: float) -> float:
    """The novelty that few rows of these classes pass, in the middle fold: one may be a bad day."""
    among = classes[outcomes.labels] & outcomes.steady
    share = SETTINGS.withheld_share * tolerance
    per_fold = [
        np.quantile(outcomes.novelty[among & (outcomes.folds == fold)], 1 - share)
        for fold in np.unique(outcomes.folds[among])
    ]
    # Where held-out rows are as tame as the logs, their quantile would reject good frames. The
    # augmented rows then give the limit, the wider the fewer mistakes the model made.
    error = (outcomes.beliefs.argmax(1) != outcomes.labels)[among].sum() / max(among.sum(), 1)
    hard_share = np.interp(error, (0, SETTINGS.tame_error), SETTINGS.hard_shares) * tolerance
    lowest = np.quantile(final.novelty[classes[final.labels]], 1 - hard_share)
    return float(max(np.median(per_fold or [lowest]), lowest))


def _best_power(outcomes: Outcomes) -> float:
    """The power of the beliefs with the least Brier score."""
    stride = 1 + outcomes.beliefs.size // 200_000
    log_beliefs, labels = np.log(outcomes.beliefs[::stride] + 1e-300), outcomes.labels[::stride]

    def brier(power: float) -> float:
        beliefs = np.exp(power * log_beliefs)
        beliefs /= beliefs.sum(1, keepdims=True)
        beliefs[np.arange(len(labels)), labels] -= 1
        return float(np.square(beliefs).sum())

    # With no errors to learn from, the score would ask for certainty without end.
    return float(min(np.geomspace(0.1, 2, 20), key=brier))
