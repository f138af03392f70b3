"""Response curves for the frames, from the kernel's own features of each log as it was recorded."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np

from enose.core.frame import AIR
from enose.formats.recording import UNLABELLED, Recording
from enose.models.amounts import MAX_ROWS, Curves, Examples, fit_curves
from enose.models.kernel.layout import CURVE_SCALES, REFERENCES
from enose.models.training.folds import Split
from enose.models.training.sequences import tracker
from enose.models.weights import Array, Weights, load_kernel

ROWS_PER_AMOUNT = 16  # of one stretch, so that a long one has no more say than a short one


def fit_frame_curves(
    split: Split, classes: Sequence[str], weights: Weights, warn: Callable[[str], None]
) -> Curves | None:
    pairs = zip(split.recordings, split.folds, strict=True)
    logs = [(log, folds, rows) for log, folds in pairs if len(rows := _settled(log))]
    if not logs:
        return None
    before, air = weights.preprocessing, classes.index(AIR) if AIR in classes else -1
    record, track, parts = load_kernel(weights, air), tracker(), []
    fresh = record["memory"].copy()
    # A ramp has an amount for each row.
    stride = 1 + sum(len(rows) for *_, rows in logs) // (4 * MAX_ROWS * len(classes))
    for log, folds, rows in logs:
        rows, keep = rows[::stride], np.zeros(len(log.time_s), bool)
        keep[rows] = True
        record["memory"], values = fresh, log.values.take(before.source, 1)
        changes = np.empty((len(rows), REFERENCES, before.gases), np.float32)
        track(record, np.diff(log.time_s, prepend=log.time_s[0]), values, keep, changes)
        features = changes[:, CURVE_SCALES].astype(float)
        features[~np.isfinite(values[rows, : before.gases]).all(1)] = np.nan
        labels = [classes.index(log.label_names[label]) for label in log.labels[rows]]
        assert log.amounts is not None
        parts.append((features, np.array(labels), log.amounts[rows], folds[rows]))
    examples = Examples(*map(np.concatenate, zip(*parts, strict=True)))
    return fit_curves(examples, classes, air >= 0, warn)


def _settled(log: Recording) -> Array:
    """Rows from the second half of each stretch of one odor at one known amount."""
    if log.amounts is None:
        return np.zeros(0, int)
    is_odor = np.array([*(name != AIR for name in log.label_names), False])[log.labels]
    amounts = np.where(is_odor & (log.amounts > 0), log.amounts, UNLABELLED)
    edges = np.flatnonzero(np.r_[True, (np.diff(amounts) != 0) | (np.diff(log.labels) != 0), True])
    rows = [
        row
        for start, end in pairwise(edges.tolist())
        if amounts[start] > 0
        for row in range(
            end - 1, (start + end) // 2 - 1, -1 - (end - start) // (2 * ROWS_PER_AMOUNT)
        )
    ]
    return np.sort(np.array(rows, int))
