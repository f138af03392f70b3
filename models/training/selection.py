"""Feature feedback on the channel × time-scale matrix: the mask, the ranking, and their size."""

from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from enose.models.feedback import excess_weight, rank_channels, threshold_for_share
from enose.models.kernel import layout
from enose.models.kernel.features import NOISE_FLOOR
from enose.models.kernel.harvest import input_rows
from enose.models.kernel.jit import compiled
from enose.models.kernel.layout import BASELINE, LEVEL, array_type
from enose.models.lda import discriminants, scatter
from enose.models.ranking import ChannelTrial
from enose.models.training.hardship import TELLING_RESPONSE, response_size
from enose.models.training.histories import Rows
from enose.models.weights import Array, Front, load_kernel

SHRINKAGE = 0.1
RANKING_SHARE = 0.5
MASK_SHARES = (0.8, 0.6)
TRIAL_ROWS = 12_000
# A channel responds if the classes explain this much of its variance, relative to the best one's.
RESPONDS = 0.1
# Spare channels stand in for dead ones, and unknown odors differ where the known ones agree.
FEWEST_CHANNELS = 6
FEWEST_SHARE = 0.75
EQUAL_ACCURACY = 0.003
# The non-linear stage makes use of variables that a plain LDA is better off without.
MASK_MUST_GAIN = 0.01

Size = TypeVar("Size", int, float)
_TYPES = (array_type(layout.NOSE), array_type("f4", 3), array_type("?", 2), array_type("f4", 2))


@dataclass(frozen=True)
class Selection:
    front: Front
    order: Array  # of the gas channels, best first
    counts: Array  # marked variables per gas channel
    trials: list[ChannelTrial]
    kept: Array  # the gas channels in use


def inputs_for(front: Front, kept: Array, rows: Rows) -> Array:
    """What the kernel would feed the projection. `kept` names the front's columns of `rows`."""
    inputs = np.zeros((len(rows.labels), front.input_count), np.float32)
    record = load_kernel(replace(front, source=kept), None, -1)
    changes, faulty = np.ascontiguousarray(rows.changes), np.ascontiguousarray(rows.faulty)
    compiled(input_rows, *_TYPES)(record, changes, faulty, inputs)
    return inputs


def scale_channels(front: Front, rows: Rows, *, has_baseline: bool) -> Front:
    """Give every channel a typical response of one, so that no board drowns another."""
    size = np.sqrt(np.square(rows.changes[:TRIAL_ROWS]).mean(0, dtype=np.float64))
    response = size[BASELINE - 1]
    gain = np.where(response > 1e-9, 1 / np.maximum([size[LEVEL], *[response] * BASELINE], 1e-9), 0)
    if has_baseline:
        # Such a level would only give away the day of recording.
        gain[LEVEL, response_size(rows) < TELLING_RESPONSE] = 0
    else:
        gain[LEVEL] = 1 / np.maximum(size[LEVEL], 1e-9)
    return replace(front, gain=gain)


class _Feedback:
    """The ranking that some rows give, and the front for any cut of it."""

    def __init__(self, front: Front, rows: Rows) -> None:
        self.front = front
        scaled = rows.changes * front.gain.astype(np.float32)
        length = np.sqrt(np.square(scaled[:, 1:]).mean(2, keepdims=True) + NOISE_FLOOR**2)
        scaled[:, 1:] /= length
        by_scale = scaled.transpose(1, 0, 2)
        self.moments = (by_scale.transpose(0, 2, 1) @ by_scale).astype(np.float64) / len(scaled)
        live = front.gain != 0
        variables = scaled[:, live]
        variables /= np.maximum(variables.std(0), 1e-9)
        classes = scatter(variables, rows.labels)
        explained = np.zeros(front.gain.shape)
        explained[live] = classes.shares @ (classes.means - classes.shares @ classes.means) ** 2
        # In place of the paper's PCA pre-mask, which can drop an informative channel.
        responds = live.any(0) & (explained.max(0) >= RESPONDS * explained.max())
        self.responding = int(responds.sum())
        classes = classes.select(np.flatnonzero((live & responds)[live]))
        live &= responds
        self.excess = explained - 2 - (front.gain == 0)
        self.excess[live] = excess_weight(discriminants(classes, SHRINKAGE))
        threshold = threshold_for_share(self.excess[live], RANKING_SHARE)
        self.counts = (self.excess >= threshold).sum(0)
        order = rank_channels(self.excess.T, threshold)
        self.order = order[np.argsort(~responds[order], kind="stable")]

    def cut(self, channels: int, share: float) -> tuple[Front, Array]:
        front, kept = self.front, np.sort(self.order[:channels])
        gain, excess = front.gain[:, kept], self.excess[:, kept]
        marked = excess >= threshold_for_share(excess[gain != 0], share)
        # A channel in use keeps its change against the baseline, which alone sees a long exposure.
        marked[BASELINE] = True
        gain = gain * marked
        live = gain != 0
        moments = self.moments[:, kept][:, :, kept] * live[:, None] * live[:, :, None]
        slots = np.r_[kept, front.gases : len(front.source)]
        return Front(
            source=front.source[slots],
            frozen_s=front.frozen_s,
            value_range=front.value_range[:, slots],
            patience_s=front.patience_s[slots],
            knee=front.knee[slots],
            rest_level=front.rest_level[slots],
            weather=front.weather[:, kept],
            gain=gain,
            precision=np.linalg.inv(moments + 1e-3 * np.eye(len(kept))),
        ), kept


def select(front: Front, rows: Rows, channels: int | None) -> Selection:
    """Cross-validate the channel count and then the mask's share, with a plain LDA."""
    folds = [rows.folds == fold for fold in np.unique(rows.folds) if fold >= 0]
    folds = [held for held in folds if len(np.unique(rows.labels[~held])) > 1]
    feedbacks = [_Feedback(front, rows[~held]) for held in folds]

    def accuracy(count: int, share: float) -> float:
        right = [np.zeros(0, bool)]
        for held, feedback in zip(folds, feedbacks, strict=True):
            cut, kept = feedback.cut(count, share)
            inputs = inputs_for(cut, kept, rows)[:, : -cut.gases]
            classes = scatter(inputs[~held], rows.labels[~held])
            axes = discriminants(classes, 0.003).axes
            centres = classes.means @ axes
            scores = inputs[held] @ (axes @ centres.T) - (centres**2).sum(1) / 2
            right.append(np.unique(rows.labels[~held])[scores.argmax(1)] == rows.labels[held])
        return float(np.concatenate(right).mean()) if folds else 0.0

    feedback = _Feedback(front, rows)
    live = feedback.responding
    fewest = max(min(FEWEST_CHANNELS, live), round(FEWEST_SHARE * live))
    ladder = {round(live * share) for share in (1, 0.88, 0.5, 0.25, 0.12)} - {0}
    counts = sorted({*ladder, fewest, front.gases, min(channels or fewest, front.gases)})
    scores = {count: accuracy(count, 1.0) for count in counts}
    if channels:
        count = min(channels, front.gases)
    else:
        count = _first_of_the_best(
            {n: scores[n] for n in counts if fewest <= n <= live}, EQUAL_ACCURACY
        )
    shares = {1.0: scores[count], **{share: accuracy(count, share) for share in MASK_SHARES}}
    cut, kept = feedback.cut(count, _first_of_the_best(shares, MASK_MUST_GAIN))
    trials = [ChannelTrial(count, score) for count, score in scores.items()]
    return Selection(cut, feedback.order, feedback.counts, trials, kept)


def _first_of_the_best(scores: dict[Size, float], tolerance: float) -> Size:
    best = max(scores.values())
    return next(size for size, score in scores.items() if score >= best - tolerance)
