"""Feature feedback on the channel × time-scale matrix: the ranking, the mask, and their size."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from enose.core.errors import UserError
from enose.models.feedback import excess_weight, rank_channels, threshold_for_share
from enose.models.kernel import layout
from enose.models.kernel.extraction import input_rows
from enose.models.kernel.features import NOISE_FLOOR
from enose.models.kernel.jit import compiled
from enose.models.kernel.layout import LEVEL, SLOW, SLOWEST, array_type
from enose.models.kernel.presence import TELLING_RESPONSE
from enose.models.lda import discriminants, scatter
from enose.models.ranking import ChannelRank, ChannelTrial
from enose.models.training.segments import Corpus
from enose.models.training.sequences import Rows
from enose.models.training.settings import SETTINGS
from enose.models.weights import Array, Preprocessing, Responses, Weights, load_kernel

RANKING_SHRINKAGE = 0.1  # weights of channels that repeat each other would otherwise be arbitrary
RANKING_SHARE = 0.5  # of the variables are marked, and channels are ranked by their marks
TRIED_SHARES = (1, 0.75, 0.5, 0.25, 0.12)  # of the channels that respond

_TYPES = (array_type(layout.NOSE), array_type("f4", 3), array_type("?", 2), array_type("f4", 2))


@dataclass(frozen=True)
class Selection:
    preprocessing: Preprocessing
    ranking: list[ChannelRank]
    trials: list[ChannelTrial]
    inputs: Array  # for each row, what the kernel would feed the projection
    labels: Array
    folds: Array


def select(
    rows: Rows, corpus: Corpus, whole: Preprocessing, channels: int | None, among: Sequence[str]
) -> Selection:
    """Keep the channels that respond, or the best so many, from `among` those named."""
    allowed = np.isin(np.take(corpus.channels, whole.source[: whole.gases]), among)
    sample = rows[: SETTINGS.trial_rows]
    whole = replace(whole, gain=_gains(sample, corpus) * allowed)
    if not whole.gain.any():
        raise UserError("no channel in the logs ever changes. Check the board with `enose doctor`.")
    feedback = _Feedback(whole, sample)
    live, most = feedback.responding, min(feedback.responding, SETTINGS.most_channels)
    count = min(channels, int(allowed.sum())) if channels else most
    ladder = {round(live * share) for share in TRIED_SHARES} - {0}
    scores = _cross_validate(whole, sample, sorted({*ladder, count, whole.gases}))
    if not channels:
        enough = {n: score for n, score in scores.items() if most <= n <= live}
        best = max(enough.values()) - SETTINGS.equal_accuracy
        count = min(n for n, score in enough.items() if score >= best)
    preprocessing, kept = feedback.cut(count)
    gases, context = np.flatnonzero(~corpus.context), np.flatnonzero(corpus.context)
    marks = dict(zip(gases.tolist(), feedback.marks.tolist(), strict=True))
    ranking = [
        ChannelRank(corpus.channels[at], rank, marks.get(at, 0), at in preprocessing.source)
        for rank, at in enumerate([*gases[feedback.order].tolist(), *context.tolist()], 1)
    ]
    trials = [ChannelTrial(count, score) for count, score in scores.items()]
    inputs = inputs_for(preprocessing, kept, rows)
    return Selection(preprocessing, ranking, trials, inputs, rows.labels, rows.folds)


def inputs_for(preprocessing: Preprocessing, kept: Array, rows: Rows) -> Array:
    """What the kernel would feed the projection. `kept` names the columns of `rows` in use."""
    inputs = np.zeros((len(rows.labels), preprocessing.input_count), np.float32)
    weights = Weights(replace(preprocessing, source=kept), Responses.unknown(len(kept)))
    changes, faulty = np.ascontiguousarray(rows.changes), np.ascontiguousarray(rows.faulty)
    compiled(input_rows, *_TYPES)(load_kernel(weights, -1), changes, faulty, inputs)
    return inputs


def _gains(rows: Rows, corpus: Corpus) -> Array:
    """Give every channel the same typical response, so that no board drowns another."""
    response = np.sqrt(np.square(rows.changes[:, SLOW]).mean(0, dtype=np.float64))
    response /= SETTINGS.response_gains[corpus.exposures_follow_air]
    sizes = [rows.changes[:, LEVEL].std(0), *[response] * SLOWEST]
    gain = 1 / np.maximum(sizes, 1e-9)
    gain[1:, response < 1e-9] = 0
    if corpus.exposures_follow_air:
        # Such a level would only give away the day of recording.
        gain[LEVEL, np.square(rows.responses).mean(0) < TELLING_RESPONSE**2] = 0
    return gain


class _Feedback:
    """The ranking that some rows give, and the preprocessing for any cut of it."""

    def __init__(self, whole: Preprocessing, rows: Rows) -> None:
        self.whole = whole
        scaled = rows.changes * whole.gain.astype(np.float32)
        length = np.sqrt(np.square(scaled[:, 1:]).mean(2, keepdims=True) + NOISE_FLOOR**2)
        scaled[:, 1:] /= length
        by_scale = scaled.transpose(1, 0, 2)
        self.moments = (by_scale.transpose(0, 2, 1) @ by_scale).astype(np.float64) / len(scaled)
        live = whole.gain != 0
        variables = scaled[:, live]
        variables /= np.maximum(variables.std(0), 1e-9)
        classes = scatter(variables, rows.labels)
        explained = np.zeros(whole.gain.shape)
        explained[live] = classes.shares @ (classes.means - classes.shares @ classes.means) ** 2
        # In place of the paper's PCA pre-mask, which can drop an informative channel.
        responds = live.any(0) & (explained.max(0) >= SETTINGS.responds * explained.max())
        self.responding = int(responds.sum())
        classes = classes.select(np.flatnonzero((live & responds)[live]))
        live &= responds
        self.excess = explained - 2 - (whole.gain == 0)
        self.excess[live] = excess_weight(discriminants(classes, RANKING_SHRINKAGE))
        threshold = threshold_for_share(self.excess[live], RANKING_SHARE)
        self.marks = (self.excess >= threshold).sum(0)
        order = rank_channels(self.excess.T, threshold)
        self.order = order[np.argsort(~responds[order], kind="stable")]

    def cut(self, channels: int) -> tuple[Preprocessing, Array]:
        whole, kept = self.whole, np.sort(self.order[:channels])
        gain, excess = whole.gain[:, kept], self.excess[:, kept]
        share = min(SETTINGS.most_variables / np.count_nonzero(gain), 1)
        marked = excess >= threshold_for_share(excess[gain != 0], share)
        marked[SLOWEST] = True  # it alone sees a long exposure
        gain = gain * marked
        live = gain != 0
        moments = self.moments[:, kept][:, :, kept] * live[:, None] * live[:, :, None]
        slots = np.r_[kept, whole.gases : len(whole.source)]
        return Preprocessing(
            source=whole.source[slots],
            frozen_s=whole.frozen_s,
            value_range=whole.value_range[:, slots],
            patience_s=whole.patience_s[slots],
            knee=whole.knee[slots],
            rest_level=whole.rest_level[slots],
            weather=whole.weather[:, kept],
            gain=gain,
            precision=np.linalg.inv(moments + 1e-3 * np.eye(len(kept))),
        ), kept


def _cross_validate(whole: Preprocessing, rows: Rows, counts: list[int]) -> dict[int, float]:
    """The accuracy of a plain LDA on the best so many channels."""
    right, tried = dict.fromkeys(counts, 0), 0
    for fold in np.unique(rows.folds[rows.folds >= 0]):
        held = rows.folds == fold
        known = np.unique(rows.labels[~held])
        if len(known) < 2:
            continue
        feedback = _Feedback(whole, rows[~held])
        tried += int(held.sum())
        for count in counts:
            cut, kept = feedback.cut(count)
            inputs = inputs_for(cut, kept, rows)[:, : -cut.gases]
            classes = scatter(inputs[~held], rows.labels[~held])
            axes = discriminants(classes, SETTINGS.shrinkage).axes
            centres = classes.means @ axes
            scores = inputs[held] @ (axes @ centres.T) - (centres**2).sum(1) / 2
            right[count] += int((known[scores.argmax(1)] == rows.labels[held]).sum())
    return {count: right[count] / max(tried, 1) for count in counts}
