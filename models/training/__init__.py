"""From labelled recordings to a model."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import msgspec
import numpy as np
from threadpoolctl import threadpool_limits

from enose.core.errors import UserError
from enose.core.frame import AIR
from enose.formats.recording import Recording
from enose.models.model import Facts, Model
from enose.models.ranking import ChannelRank
from enose.models.sniff_training import train_sniff
from enose.models.training.calibration import Outcomes, calibrate, pooled, try_fold
from enose.models.training.corpus import Corpus, gather
from enose.models.training.folds import Split, split
from enose.models.training.hardship import add_faults, add_hardship, swap_histories
from enose.models.training.head import Fit, fit_head
from enose.models.training.histories import Rows, live_through
from enose.models.training.logs import check
from enose.models.training.selection import (
    TRIAL_ROWS,
    Selection,
    inputs_for,
    scale_channels,
    select,
)
from enose.models.training.survey import survey

SEED = 0
FOLDS = 3
ROWS = 60_000
MAX_CELLS = 2_500_000  # rows × channels
STEPS = 1500
STEPS_PER_CLASS = 40
SWAPPED_SHARE = 0.7
GOOD_ENOUGH = 0.92

Progress = Callable[[str, float], None]  # what is being done, and the share that is done


def train(
    recordings: Sequence[Recording],
    *,
    air: str = AIR,
    channels: int | None = None,
    sniff_s: float | None = None,
    hold_out: str | None = None,
    progress: Progress | None = None,
    warn: Callable[[str], None] = lambda finding: None,
) -> Model:
    """Fit a model. The same recordings give the same model."""
    logs = check(recordings, air)
    recordings, counts = logs.recordings, logs.counts
    folds = split(recordings, FOLDS, hold_out)
    doubts = (*logs.doubts, *folds.doubts())
    for finding in (*logs.repairs, *doubts):
        warn(finding)
    if channels is not None and not 1 <= channels <= len(recordings[0].channels):
        raise UserError(
            f"--channels is {channels}, but must be from 1 to {len(recordings[0].channels)}, "
            "the number in the logs"
        )
    # These matrices are too small to gain from threads, and results would vary with their number.
    with threadpool_limits(1):
        report = progress or (lambda stage, done: None)
        sniff = None
        if sniff_s is not None:
            report("Fitting the sniff model", 0.0)
            sniff = train_sniff(recordings, sniff_s, channels=channels, notify=warn)
        # A limit on channels is a limit on sensors, so both models must choose the same ones.
        among = sniff.used if sniff and channels else None
        model = _train_frames(folds, counts, channels, among, report)
    facts = msgspec.structs.replace(model.facts, logs=logs.fingerprints, doubts=doubts)
    return Model(facts, model.front, model.head, sniff)


def _train_frames(
    folds: Split,
    counts: dict[str, int],
    channels: int | None,
    among: Sequence[str] | None,
    progress: Progress,
) -> Model:
    rng = np.random.default_rng(SEED)
    corpus = gather(folds, tuple(counts))
    progress("Replaying histories", 0.0)
    front = survey(corpus, with_context=channels is None)
    rows = live_through(corpus, front, min(ROWS, MAX_CELLS // front.gases), rng)
    add_hardship(rows, corpus, rng)
    add_faults(rows, rng)
    front = scale_channels(front, rows, has_baseline=corpus.exposures_follow_air)
    if among:
        allowed = np.isin(np.take(corpus.channels, front.source[: front.gases]), among)
        front, channels = replace(front, gain=front.gain * allowed), int(allowed.sum())
    if not front.gain.any():
        raise UserError("no channel in the logs ever changes. Check the board with `enose doctor`.")

    progress("Ranking channels", 0.1)
    selection = select(
        front, rows[np.flatnonzero(rows.labels < len(counts))[:TRIAL_ROWS]], channels
    )
    ranking = _ranking(corpus, selection)
    facts = Facts(
        channels=corpus.channels,
        classes=corpus.classes,
        ranking=ranking,
        trials=selection.trials,
        accuracy=0.0,
        held_out_by=folds.by,
        frames=sum(counts.values()),
    )
    steps = STEPS + STEPS_PER_CLASS * max(len(counts) - 10, 0)

    def fit(rows: Rows) -> Fit:
        inputs = inputs_for(selection.front, selection.kept, rows)
        return fit_head(selection.front, inputs, rows.labels, len(counts), steps, rng)

    def cross_validate(rows: Rows, start: float) -> Outcomes:
        parts = []
        for fold in range(folds.count):
            progress("Cross-validating", start + 0.3 * fold / folds.count)
            model = Model(facts, selection.front, fit(rows[rows.folds != fold]).head)
            parts += try_fold(model, corpus, fold, rng)
        if not any(part.as_recorded.any() for part in parts):
            raise UserError(
                "too little data: no held-out row has enough working channels. Record more, "
                "and check the board with `enose doctor`."
            )
        return pooled(parts)

    outcomes = cross_validate(rows, 0.2)
    # With no baseline, changes may carry the odor or only identify the recording: try both.
    if not corpus.exposures_follow_air and outcomes.right.mean() < GOOD_ENOUGH:
        swapped = swap_histories(rows, SWAPPED_SHARE, rng)
        rival = cross_validate(swapped, 0.5)
        if rival.right.mean() > outcomes.right.mean():
            rows, outcomes = swapped, rival

    progress("Fitting the model", 0.8)
    head = calibrate(fit(rows), outcomes, corpus)
    accuracy = float(outcomes.right[outcomes.as_recorded].mean())
    return Model(msgspec.structs.replace(facts, accuracy=accuracy), selection.front, head)


def _ranking(corpus: Corpus, selection: Selection) -> list[ChannelRank]:
    """Gas channels from the best down, then the context."""
    gases = np.flatnonzero(~corpus.context)
    counts = dict(zip(gases.tolist(), selection.counts.tolist(), strict=True))
    order = [*gases[selection.order].tolist(), *np.flatnonzero(corpus.context).tolist()]
    used = set(selection.front.source.tolist())
    return [
        ChannelRank(corpus.channels[channel], rank, counts.get(channel, 0), channel in used)
        for rank, channel in enumerate(order, 1)
    ]
