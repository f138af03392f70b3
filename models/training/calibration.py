"""How sure the model may be, and how novel a frame may look, from held-out recordings."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from msgspec import structs

from enose.core.errors import UserError
from enose.models.kernel import layout
from enose.models.model import Facts, Model
from enose.models.nose import Nose
from enose.models.training.fit import Fit, Fits
from enose.models.training.segments import Corpus, Segment
from enose.models.training.settings import SETTINGS
from enose.models.weights import Array, Weights

TRIED_QUANTILES = (0.88, 0.93, 0.96, 0.985)


class Trial(NamedTuple):
    segment: Segment
    held: Array  # the rows that count
    gains: Array | None  # per channel, NaN for a dead one


class Outcomes(NamedTuple):
    """Per held-out row."""

    beliefs: Array
    novelty: Array
    unknown: Array
    labels: Array
    steady: Array
    as_recorded: Array


def calibrate(
    fits: Fits, corpus: Corpus, weights: Weights, facts: Facts, rng: np.random.Generator
) -> Model:
    """The finished model, with its held-out figures. `weights` still lack their classifier."""
    trials = [list(_trials(corpus, fold, weights, rng)) for fold in range(corpus.folds)]

    def try_folds(calibrated: dict[str, Array]) -> Outcomes:
        parts: list[Outcomes] = []
        for classifier, own in zip(fits.per_fold, trials, strict=True):
            nose = Nose(
                Model(facts, weights._replace(classifier=replace(classifier, **calibrated)))
            )
            parts += (_try(nose, trial) for trial in own)
        if not any(part.as_recorded.any() for part in parts):
            raise UserError(
                "too little data: no held-out row has enough working channels. Record more, "
                "and check the board with `enose doctor`."
            )
        return Outcomes(*map(np.concatenate, zip(*parts, strict=True)))

    outcomes, final, classes = try_folds({}), fits.final, len(corpus.classes)
    is_air, power = np.arange(classes) == corpus.air, SETTINGS.modesty * _best_power(outcomes)
    calibrated = {
        "sharpness": np.array(fits.per_fold[0].sharpness * power),
        "spare_recovery": np.array(corpus.recoveries_are_unlabelled),
    }
    air_limit = 0.0
    if is_air[final.labels].any():
        held = outcomes.novelty[is_air[outcomes.labels] & outcomes.steady]
        novelties = held, final.novelty[is_air[final.labels]]
        air_limit = max(np.quantile(n, 1 - SETTINGS.novel_air_share) for n in novelties if len(n))
        strongest = np.quantile(final.strength[is_air[final.labels]], 0.999)
        calibrated["air_strength"] = np.array(strongest + SETTINGS.air_strength_margin, np.float64)
    for limit in _limits(final, outcomes, ~is_air):
        calibrated["novelty_limit"] = np.where(is_air, air_limit, limit).astype(np.float64)
        tried = try_folds(calibrated)
        if tried.unknown[tried.steady].sum() <= SETTINGS.withheld_share * tried.steady.sum():
            break
    classifier = replace(final.classifier, **calibrated)
    confusion = np.zeros((classes, classes), np.int64)
    recorded = outcomes.as_recorded
    np.add.at(confusion, (outcomes.labels[recorded], outcomes.beliefs[recorded].argmax(1)), 1)
    accuracy = float(np.trace(confusion) / confusion.sum())
    facts = structs.replace(facts, accuracy=accuracy, confusion=confusion.tolist())
    return Model(facts, weights._replace(classifier=classifier))


def _trials(
    corpus: Corpus, fold: int, weights: Weights, rng: np.random.Generator
) -> Iterator[Trial]:
    """The fold's recordings: as they are, and on a worse day."""
    room, width = SETTINGS.tried_rows, len(corpus.channels)
    for index in rng.permutation(len(corpus.segments)):
        segment = corpus.segments[index]
        held = np.flatnonzero(segment.settled & (segment.folds == fold))[:room]
        room -= len(held)
        if len(held):
            yield Trial(segment, held, None)
            gains = np.exp(rng.normal(0, max(SETTINGS.gain_spreads), width) * ~corpus.context)
            if weights.preprocessing.gases > 2 and rng.random() < 0.5:
                gains = np.where(np.arange(width) == rng.integers(width), np.nan, 1.0)
            yield Trial(segment, held, gains)


def _try(nose: Nose, trial: Trial) -> Outcomes:
    """Run a recording through the real step."""
    segment, held, gains = trial
    run = slice(max(held[0] - SETTINGS.tried_rows, 0), held[-1] + 1)
    time_s, values = segment.time_s[run], segment.values[run]
    nose.reset()
    trace = nose.run(time_s, values if gains is None else values * gains)
    held = held[trace.states[held - run.start] != layout.FAULT]
    rows = held - run.start
    said = trace.beliefs[rows], trace.novelty[rows], trace.states[rows] == layout.UNKNOWN
    truth = segment.labels[held], segment.steady[held]
    return Outcomes(*said, *truth, np.full(len(rows), gains is None))


def _limits(final: Fit, outcomes: Outcomes, odors: Array) -> list[float]:
    """The limits of novelty to try for odors, from the strictest.

    Where held-out rows are as tame as the logs, their quantiles would reject good frames. The
    augmented rows therefore set a floor, the higher the fewer mistakes the model made.
    """
    among = odors[outcomes.labels] & outcomes.steady
    error = (outcomes.beliefs.argmax(1) != outcomes.labels)[among].sum() / max(among.sum(), 1)
    hard_share = np.interp(error, (0, SETTINGS.tame_error), SETTINGS.hard_shares)
    floor = np.quantile(final.novelty[odors[final.labels]], 1 - hard_share)
    novelties = outcomes.novelty[among] if among.any() else np.array([floor])
    return [float(x) for x in np.unique(np.quantile(novelties, TRIED_QUANTILES).clip(floor))]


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
