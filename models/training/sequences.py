"""Training rows from the histories that a daemon will meet, not only from fresh starts.

Pieces of the recordings are joined in random order and run through the kernel's own tracking.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from enose.formats.recording import UNLABELLED
from enose.models.kernel import layout
from enose.models.kernel.extraction import track_rows
from enose.models.kernel.jit import compiled
from enose.models.kernel.layout import LEVEL, SCALES, array_type
from enose.models.training.segments import Corpus, Segment, typical
from enose.models.training.settings import SETTINGS
from enose.models.weights import Array, Weights, load_kernel

MOST_PIECES = 4000  # short logs would otherwise spend their time in Python
_TYPES = (
    *(array_type(layout.NOSE), array_type("f8"), array_type("f8", 2)),
    *(array_type("?"), array_type("f4", 3)),
)


@dataclass(frozen=True)
class Rows:
    changes: Array  # rows × scales × gas channels
    responses: Array  # rows × gas channels: an odor's offset from the air labelled before it
    faulty: Array  # rows × gas channels
    labels: Array
    folds: Array

    def __getitem__(self, rows: Array | slice) -> "Rows":
        return Rows(*(column[rows] for column in vars(self).values()))


def tracker() -> Callable[..., None]:
    track: Callable[..., None] = compiled(track_rows, *_TYPES)
    return track


def extract_features(corpus: Corpus, weights: Weights, rng: np.random.Generator) -> Rows:
    """Labelled rows in random order, with rare classes more common than in the logs."""
    preprocessing, gases = weights.preprocessing, weights.preprocessing.gases
    count = min(SETTINGS.rows, SETTINGS.most_cells // gases)
    pieces = list(_pieces(corpus, count * SETTINGS.frames_per_row, rng))
    usable = np.concatenate([each.labels[rows][each.learnable[rows]] for each, rows in pieces])
    available = np.bincount(usable, minlength=len(corpus.classes))
    keep_share = np.maximum(available, 1) ** -0.5
    keep_share *= count / (keep_share @ available)
    record, track = load_kernel(weights, corpus.air), tracker()
    fresh, parts = record["memory"].copy(), list[tuple[Array, ...]]()
    for segment, rows in pieces:
        values, labels = segment.values[rows], segment.labels[rows]
        intervals_s = np.diff(segment.time_s[rows], prepend=0)
        intervals_s[0] = intervals_s[1] if len(labels) > 1 else 1.0
        if parts and rng.random() < SETTINGS.joined_share:
            _join(record["memory"][0], weights, values, rng)
        else:
            record["memory"] = fresh
        slots = values.take(preprocessing.source, 1)
        faulty = ~np.isfinite(slots[:, :gases])
        keep = segment.learnable[rows] & (rng.random(len(labels)) < keep_share[labels])
        keep &= ~faulty.all(1)
        changes = np.empty((keep.sum(), SCALES, gases), np.float32)
        track(record, intervals_s, slots, keep, changes)
        in_air = (labels == corpus.air) & (corpus.air >= 0)
        last_air = np.maximum.accumulate(np.where(in_air, np.arange(len(labels)), -1))[keep]
        air = preprocessing.levels(values[last_air]) * (last_air >= 0)[:, None]
        responses = np.nan_to_num(changes[:, LEVEL] - air, posinf=0, neginf=0).astype(np.float32)
        responses[in_air[keep]] = 0
        parts.append((changes, responses, faulty[keep], labels[keep], segment.folds[rows][keep]))
    found = Rows(*map(np.concatenate, zip(*parts, strict=True)))
    del parts
    return found[rng.permutation(len(found.labels))]


def _join(memory: Array, weights: Weights, values: Array, rng: np.random.Generator) -> None:
    """Go on from the last piece: with the jump between the two logs, or level to level."""
    preprocessing, gases = weights.preprocessing, weights.preprocessing.gases
    first = typical(preprocessing.levels(values[:3])) + preprocessing.rest_level[:gases]
    jump = np.nan_to_num(first - memory["level"][:gases])
    large = np.square(jump * weights.responses.response_gain).mean() > SETTINGS.small_jump**2
    if rng.random() < SETTINGS.level_to_level[int(large)]:
        memory["reference"][LEVEL + 1 :, :gases] += jump
        memory["anchor"][:gases] += jump
        memory["window"][:, :gases] = np.sinh(np.nan_to_num(first)) * preprocessing.knee[:gases]


def _pieces(
    corpus: Corpus, frames: int, rng: np.random.Generator
) -> Iterator[tuple[Segment, slice]]:
    """Drawn evenly, and more often where they hold a rare class."""
    size = SETTINGS.piece_rows
    starts = [(each, row) for each in corpus.segments for row in range(0, len(each.labels), size)]
    counts, lengths = np.zeros((len(starts), len(corpus.classes))), np.zeros(len(starts))
    for index, (segment, row) in enumerate(starts):
        labels = segment.labels[row : row + size]
        counts[index] = np.bincount(labels[labels != UNLABELLED], minlength=len(corpus.classes))
        lengths[index] = len(labels)
    totals = np.maximum(counts.sum(0), 1)
    weights = counts @ totals**-0.5 / lengths
    draws = weights * min(frames / (weights @ lengths), MOST_PIECES / weights.sum())
    # However long the other logs are, each class is drawn at least a few times.
    least = (3 * counts / totals).max(1)
    edges = np.floor(np.cumsum(np.maximum(draws, least)) + rng.random())
    drawn = np.repeat(np.arange(len(starts)), np.diff(edges, prepend=0).astype(int))
    late_share = SETTINGS.late_start_shares[(corpus.air >= 0) + corpus.exposures_follow_air]
    for index in rng.permutation(drawn):
        segment, start = starts[index]
        end = min(start + size, len(segment.labels))
        if start:
            start -= int(rng.integers(size // 2))
        elif rng.random() < late_share:
            start = min(int(rng.integers(3 * end // 4 + 1)), end - 1)
        yield segment, slice(start, end)
