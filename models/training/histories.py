"""Training rows from the histories that a daemon will meet, not only from fresh starts.

Pieces of the recordings are joined in random order, made weaker or stronger and slower or
faster, and run through the kernel's own tracking.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numba
import numpy as np

from enose.formats.recording import UNLABELLED
from enose.models.kernel import layout
from enose.models.kernel.harvest import track_rows
from enose.models.kernel.jit import compiled
from enose.models.kernel.layout import SCALES, array_type
from enose.models.training.corpus import Corpus, Take
from enose.models.weights import Array, Front, load_kernel

SEGMENT_ROWS = 1500
FRAMES_PER_ROW = 3
JOINED_SHARE = 0.5
# A baseline goes astray only over many exposures.
JOINED_SHARE_WITH_BASELINE = 0.85
LATE_START_SHARE = 0.15
RESCALED_SHARE = 0.5
STRENGTH_SPREAD = 0.3
PACE_SPREAD = 0.2
SLOW_SHARE = 0.1
SLOWEST = 50.0
JOIN_SETTLE_S = 2.0

_TYPES = (
    *(array_type(layout.NOSE), numba.boolean, array_type("f8")),
    *(array_type("f8", 2), array_type("?", 2), array_type("f4", 3)),
)


@dataclass(frozen=True)
class Rows:
    changes: Array  # rows × scales × gas channels
    faulty: Array  # rows × gas channels
    labels: Array
    folds: Array

    def __getitem__(self, rows: Array | slice) -> "Rows":
        return Rows(self.changes[rows], self.faulty[rows], self.labels[rows], self.folds[rows])


@dataclass(frozen=True)
class _Piece:
    take: Take
    rows: slice
    intervals_s: Array
    in_air: Array
    usable: Array
    fresh: bool
    level_to_level: bool


def live_through(corpus: Corpus, front: Front, count: int, rng: np.random.Generator) -> Rows:
    """About `count` labelled rows, with rare classes more common than in the logs."""
    pieces = list(_plan(corpus, count * FRAMES_PER_ROW, rng))
    usable = np.concatenate([piece.take.labels[piece.rows][piece.usable] for piece in pieces])
    available = np.bincount(usable, minlength=len(corpus.classes))
    keep_share = np.maximum(available, 1) ** -0.5
    keep_share *= count / (keep_share @ available)
    record, track = load_kernel(front, None, corpus.air), compiled(track_rows, *_TYPES)
    gases, knee = front.gases, front.knee[: front.gases]
    parts = []
    last_level = np.zeros(gases)
    for piece in pieces:
        take = piece.take
        values, labels = take.values[piece.rows].take(front.source, 1), take.labels[piece.rows]
        rescaled = rng.random() < RESCALED_SHARE
        if rescaled or piece.level_to_level:
            levels = np.arcsinh(values[:, :gases] / knee)
            if rescaled:
                resting = levels[piece.in_air & piece.usable]
                rest = _typical(resting if len(resting) else levels[:5])
                levels += (levels - rest) * np.expm1(rng.normal(0, STRENGTH_SPREAD))
            if piece.level_to_level:
                levels += np.nan_to_num(last_level - _typical(levels[:5]))
            values[:, :gases] = np.sinh(levels.clip(-50, 50)) * knee
        last_level = np.arcsinh(_typical(values[-5:, :gases]) / knee)
        faulty = ~np.isfinite(values[:, :gases])
        keep = piece.usable & (rng.random(len(labels)) < keep_share[labels]) & ~faulty.all(1)
        changes = np.empty((keep.sum(), SCALES, gases), np.float32)
        marks = np.column_stack([piece.in_air, keep])
        track(record, piece.fresh, piece.intervals_s, values, marks, changes)
        parts.append((changes, faulty[keep], labels[keep], take.folds[piece.rows][keep]))
    rows = Rows(*map(np.concatenate, zip(*parts, strict=True)))
    del parts
    rows = replace(rows, changes=np.nan_to_num(rows.changes, copy=False))
    return rows[rng.permutation(len(rows.labels))]


def _typical(rows: Array) -> Array:
    """Each column's median, without its missing values."""
    rows = np.sort(rows[:: 1 + len(rows) // 32], axis=0)
    typical: Array = rows[np.isfinite(rows).sum(0) // 2, np.arange(rows.shape[1])]
    return typical


def _segments(corpus: Corpus, frames: int, rng: np.random.Generator) -> list[tuple[Take, int]]:
    """Where pieces start, drawn evenly, and more often where they hold a rare class."""
    starts = [(t, row) for t in corpus.takes for row in range(0, len(t.labels), SEGMENT_ROWS)]
    counts = np.zeros((len(starts), len(corpus.classes)))
    lengths = np.zeros(len(starts))
    for index, (take, row) in enumerate(starts):
        labels = take.labels[row : row + SEGMENT_ROWS]
        counts[index] = np.bincount(labels[labels != UNLABELLED], minlength=len(corpus.classes))
        lengths[index] = len(labels)
    totals = np.maximum(counts.sum(0), 1)
    weights = counts @ totals**-0.5 / lengths
    draws = weights * min(frames / (weights @ lengths), 4000 / weights.sum())
    # However long the other logs are, each class is drawn at least a few times.
    least = (3 * counts / totals).max(1)
    edges = np.floor(np.cumsum(np.maximum(draws, least)) + rng.random())
    drawn = np.repeat(np.arange(len(starts)), np.diff(edges, prepend=0).astype(int))
    return [starts[index] for index in rng.permutation(drawn)]


def _plan(corpus: Corpus, frames: int, rng: np.random.Generator) -> Iterator[_Piece]:
    air, has_baseline = corpus.air, corpus.exposures_follow_air
    joined_share = JOINED_SHARE_WITH_BASELINE if has_baseline else JOINED_SHARE
    at_rest: bool | None = None
    for take, start in _segments(corpus, frames, rng):
        end = min(start + SEGMENT_ROWS, len(take.labels))
        fresh = at_rest is None or start > 0 or rng.random() > joined_share
        late = fresh and rng.random() < LATE_START_SHARE
        if late:
            start = int(rng.integers(start, (start + 3 * end) // 4 + 1).clip(max=end - 1))
        elif start > 0:
            start = max(start - int(rng.integers(SEGMENT_ROWS // 2)), 0)
            if has_baseline and take.labels[start] != air:
                earliest = max(start - 4 * SEGMENT_ROWS, 0)
                before = np.flatnonzero(take.labels[earliest:start] == air)
                start = earliest + int(rng.choice(before[-100:])) if len(before) else start
        rows = slice(start, end)
        labels, usable = take.labels[rows], take.learnable[rows].copy()
        intervals_s = np.diff(take.time_s[rows], prepend=take.time_s[start])
        intervals_s[0] = intervals_s[min(1, len(labels) - 1)]
        intervals_s *= np.exp(rng.normal(0, PACE_SPREAD))
        if rng.random() < SLOW_SHARE:
            intervals_s *= SLOWEST ** rng.random()
        in_air = (labels == air) & (air >= 0)
        # Logs of different days rest at different levels, and no real stream jumps between them.
        level_to_level = not fresh and has_baseline and bool(at_rest and in_air[0])
        if not fresh and not level_to_level:
            fresh = has_baseline
            usable &= fresh | (np.cumsum(intervals_s) > JOIN_SETTLE_S)
        at_rest = labels[-1] in (air, UNLABELLED)
        yield _Piece(take, rows, intervals_s, in_air, usable, fresh, level_to_level)
