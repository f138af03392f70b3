"""From labelled recordings to a model. `train_frames` calls the stages in order."""

from collections.abc import Callable, Sequence

import msgspec
import numpy as np
from threadpoolctl import threadpool_limits

from enose.core.errors import UserError
from enose.core.frame import AIR
from enose.formats.recording import Recording
from enose.models.model import Facts, Model
from enose.models.sniff_training import train_sniff
from enose.models.standards import Standards
from enose.models.training.augmentation import augment
from enose.models.training.calibration import calibrate
from enose.models.training.curves import fit_frame_curves
from enose.models.training.fit import fit
from enose.models.training.folds import Split, split
from enose.models.training.logs import check
from enose.models.training.responses import measure_responses
from enose.models.training.segments import gather
from enose.models.training.selection import select
from enose.models.training.sequences import extract_features
from enose.models.training.settings import SETTINGS
from enose.models.training.statistics import channel_statistics
from enose.models.weights import Weights

Progress = Callable[[str, float], None]  # what is being done, and the share that is done


def train(
    recordings: Sequence[Recording],
    *,
    air: str = AIR,
    channels: int | None = None,
    sniff_s: float | None = None,
    hold_out: str | None = None,
    linear: bool = False,
    progress: Progress | None = None,
    warn: Callable[[str], None] = lambda finding: None,
) -> Model:
    """Fit a model. The same recordings give the same model."""
    logs = check(recordings, air)
    folds = split(logs.recordings, SETTINGS.folds, hold_out)
    doubts = (*logs.doubts, *folds.doubts())
    for finding in (*logs.repairs, *doubts):
        warn(finding)
    if channels is not None and not 1 <= channels <= (width := len(logs.recordings[0].channels)):
        raise UserError(
            f"--channels is {channels}, but must be from 1 to {width}, the number in the logs"
        )
    report = progress or (lambda stage, done: None)
    # These matrices are too small to gain from threads, and results would vary with their number.
    with threadpool_limits(1):
        sniff = None
        if sniff_s is not None:
            report("Fitting the sniff model", 0.0)
            sniff = train_sniff(logs.recordings, sniff_s, channels=channels, notify=warn)
        # A limit on channels is a limit on sensors, so both models must choose the same ones.
        among = sniff.used if sniff and channels else logs.recordings[0].channels
        model = train_frames(folds, logs.counts, channels, among, linear, report)
        curves = fit_frame_curves(folds, model.classes, model.weights, warn)
    facts = msgspec.structs.replace(model.facts, logs=logs.fingerprints, doubts=doubts)
    standards = Standards.measure(logs.recordings, model.classes)
    return Model(facts, model.weights._replace(curves=curves), sniff, standards)


def train_frames(
    folds: Split,
    counts: dict[str, int],
    channels: int | None,
    among: Sequence[str],
    linear: bool,
    progress: Progress,
) -> Model:
    rng = np.random.default_rng(SETTINGS.seed)
    progress("Extracting features", 0.0)
    corpus = gather(folds, tuple(counts))
    whole = channel_statistics(corpus, with_context=channels is None)
    rows = extract_features(corpus, Weights(whole, measure_responses(corpus, whole)), rng)
    augment(rows, corpus, rng)

    progress("Ranking channels", 0.1)
    chosen = select(rows, corpus, whole, channels, among)
    del rows
    fits = fit(
        chosen, corpus, linear, rng, lambda done: progress("Cross-validating", 0.2 + 0.7 * done)
    )

    progress("Calibrating", 0.9)
    weights = Weights(chosen.preprocessing, measure_responses(corpus, chosen.preprocessing))
    frames = sum(counts.values())
    facts = Facts(
        corpus.channels, corpus.classes, chosen.ranking, chosen.trials, 0, folds.by, frames
    )
    return calibrate(fits, corpus, weights, facts, rng)
