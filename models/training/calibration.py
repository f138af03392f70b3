"""How sure the model may be, and how strange a frame may look, from held-out recordings."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from enose.models.kernel import layout
from enose.models.kernel.decision import NOVELTY_MEMORY_S
from enose.models.model import Model
from enose.models.nose import Nose
from enose.models.training.corpus import Corpus
from enose.models.training.hardship import GAIN_SPREAD
from enose.models.training.head import Fit
from enose.models.weights import Array, Head

MAX_ROWS = 60_000
WITHHELD_SHARE = 0.04
HARD_SHARES = (0.02, 0.22)
HARD_SHARE_PER_DOUBT = 5.0
# Air lasts for months, and its baseline stands still while it reads as unknown.
AIR_TOLERANCE = 0.12
AIR_STRENGTH_MARGIN = 0.3  # a logarithm
# The final model has seen half as much again as those that were tried.
MORE_DATA_SHARPENING = 1.25


class Outcomes(NamedTuple):
    """Per held-out row."""

    beliefs: Array
    strangeness: Array
    labels: Array
    folds: Array
    steady: Array
    as_recorded: Array

    @property
    def right(self) -> Array:
        right: Array = self.beliefs.argmax(1) == self.labels
        return right


def try_fold(model: Model, corpus: Corpus, fold: int, rng: np.random.Generator) -> list[Outcomes]:
    """Run the fold's recordings through the real step: as they are, and on a worse day."""
    nose, outcomes = Nose(model), []
    stride = 1 + sum(len(take.labels) for take in corpus.takes) // MAX_ROWS
    for take in corpus.takes:
        held = np.flatnonzero(take.settled & (take.folds == fold))[::stride]
        if not len(held):
            continue
        time_s, values = take.time_s[: held[-1] + 1], take.values[: held[-1] + 1]
        worse = values * np.exp(rng.normal(0, GAIN_SPREAD, values.shape[1]) * ~corpus.context)
        if model.front.gases > 2 and rng.random() < 0.5:
            worse = values.copy()
            worse[10:, rng.integers(values.shape[1])] = np.nan
        for version in (values, worse):
            nose.reset()
            trace = nose.run(time_s, version)
            rows = held[trace.states[held] != layout.FAULT]
            as_recorded = np.full(len(rows), version is values)
            said = (trace.beliefs[rows], _smoothed(trace.strangeness, time_s)[rows])
            truth = (take.labels[rows], take.folds[rows], take.steady[rows])
            outcomes.append(Outcomes(*said, *truth, as_recorded))
    return outcomes


def _smoothed(strangeness: Array, time_s: Array) -> Array:
    """The mean over about as long as the step remembers."""
    sums = np.r_[0, np.cumsum(strangeness, dtype=np.float64)]
    first = np.searchsorted(time_s, time_s - 2 * NOVELTY_MEMORY_S)
    means: Array = (sums[1:] - sums[first]) / (np.arange(1, len(sums)) - first)
    return means


def pooled(parts: list[Outcomes]) -> Outcomes:
    return Outcomes(*map(np.concatenate, zip(*parts, strict=True)))


def calibrate(fit: Fit, outcomes: Outcomes, corpus: Corpus) -> Head:
    """Set the beliefs' temperature and the limits of `unknown`."""
    head, air = fit.head, corpus.air
    true_beliefs = np.take_along_axis(outcomes.beliefs, outcomes.labels[:, None], 1)[:, 0]
    doubt = 1 - true_beliefs[outcomes.steady].mean() if outcomes.steady.any() else 1.0
    # Where held-out rows are as tame as the training ones, their quantile would reject good
    # frames. The hardships in the training rows then give the limit, the wider the surer the model.
    hard_share = min(HARD_SHARES[0] + HARD_SHARE_PER_DOUBT * doubt, HARD_SHARES[1])

    # The step spares recoveries, which these quantiles count.
    share = WITHHELD_SHARE * (3 if corpus.recoveries_are_unlabelled else 1)

    def limit(held_out: Array, trained: Array, tolerance: float) -> float:
        held_out = held_out & outcomes.steady
        per_fold = [
            np.quantile(outcomes.strangeness[rows], 1 - share * tolerance)
            for fold in np.unique(outcomes.folds[held_out])
            for rows in [held_out & (outcomes.folds == fold)]
        ]
        lowest = np.quantile(fit.strangeness[trained], 1 - hard_share * tolerance)
        # The tamest fold, because each was tried with a third less data than the final model.
        return float(max(min(per_fold or [lowest]), lowest))

    limits = np.full(len(head.centres), limit(outcomes.labels != air, fit.labels != air, 1.0))
    if air >= 0:
        limits[air] = limit(outcomes.labels == air, fit.labels == air, AIR_TOLERANCE)
        strongest = np.quantile(fit.strength[fit.labels == air], 0.999) + AIR_STRENGTH_MARGIN
        head = replace(head, air_strength=np.array(strongest, np.float64))
    sharpness = head.sharpness * _best_power(outcomes) * MORE_DATA_SHARPENING
    spare = np.array(corpus.recoveries_are_unlabelled)
    return replace(head, sharpness=np.array(sharpness), novelty_limit=limits, spare_recovery=spare)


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
    return float(min(np.geomspace(0.2, 2, 16), key=brier))
