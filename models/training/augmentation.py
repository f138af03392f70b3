"""What the field does and the logs do not show, applied to the training rows in place."""

import numpy as np

from enose.models.kernel.layout import FASTEST, LEVEL, SLOWEST
from enose.models.training.segments import Corpus
from enose.models.training.sequences import Rows
from enose.models.training.settings import SETTINGS
from enose.models.weights import Array

# Per running average, fastest first: its share of a switch or of noise, and how fast that fades.
TRAILING, TRAILING_POWERS = np.array([[[0.1], [0.4], [0.8]], [[3], [2], [1]]], np.float32)
NOISE_POWERS = np.array([[2], [0.5], [0.1], [0]], np.float32)
FAULTY_BLOCK_ROWS = 16  # rows with the same faults share the kernel's regression


def augment(rows: Rows, corpus: Corpus, rng: np.random.Generator) -> None:
    changes, responses = rows.changes, rows.responses
    count, _, gases = changes.shape
    is_odor = rows.labels != corpus.air

    def some(share: float | Array) -> tuple[Array, Array]:
        """Random rows, and for each another row to borrow from."""
        chosen = np.flatnonzero(rng.random(count) < share)
        return chosen, rng.integers(count, size=len(chosen))

    def per_row(low: float, high: float, chosen: Array) -> Array:
        return rng.uniform(low, high, (len(chosen), 1)).astype(np.float32)

    # An exposure that lasts: the fast averages have caught up, and the slowest is pinned.
    chosen, others = some(SETTINGS.lasting_share * (corpus.air >= 0))
    changes[chosen, 1:SLOWEST] = changes[others, 1:SLOWEST] * per_row(0, 0.5, chosen)[:, None] ** 2
    changes[chosen, SLOWEST] = responses[chosen] * per_row(0.4, 1.3, chosen).clip(max=1)
    # Sensor noise then stands out, and the slower an average, the less of it that takes away.
    noise = np.median(np.abs(changes[: SETTINGS.trial_rows, FASTEST]), axis=0) * per_row(
        0, 3, chosen
    )
    noise *= rng.standard_normal(noise.shape, np.float32)
    changes[chosen, 1:] += noise[:, None] * per_row(0, 1, chosen)[:, None] ** NOISE_POWERS

    # An odor that follows another, or a stronger dose of itself: the averages trail the switch.
    chosen, others = some(SETTINGS.following_share * corpus.recoveries_are_unlabelled * is_odor)
    switch = responses[chosen] - responses[others] * per_row(0.5, 2, chosen)
    lag = per_row(0, 1, chosen)
    left = switch * lag**2 * rng.uniform(0, 0.3, switch.shape)
    changes[chosen, LEVEL] -= left
    changes[chosen, 1:SLOWEST] = switch[:, None] * TRAILING * lag[:, None] ** TRAILING_POWERS
    changes[chosen, SLOWEST] = (
        responses[chosen] - left - responses[others] * per_row(0, 0.3, chosen)
    )

    # Another strength. A sensor's conductance, not its level, goes with the concentration.
    chosen, _ = some(SETTINGS.strength_share * corpus.exposures_follow_air * is_odor)
    weakest, strongest = np.log(SETTINGS.strength_range)
    size = np.abs(responses[chosen]).clip(1e-6, 20)
    factor = np.log1p(np.expm1(size) * np.exp(per_row(weakest, strongest, chosen))) / size
    changes[chosen, LEVEL] += responses[chosen] * (factor - 1)
    changes[chosen, 1:] *= factor[:, None]

    # Another history: the slowest average still holds an earlier exposure, or anything at all.
    chosen, others = some(SETTINGS.history_shares[corpus.exposures_follow_air])
    if corpus.exposures_follow_air:
        changes[chosen, SLOWEST] -= responses[others] * per_row(0, 0.4, chosen)
    else:
        changes[chosen, SLOWEST] += changes[others, SLOWEST] * per_row(-1, 1, chosen)

    # Another day's gains.
    spreads = rng.choice(np.array(SETTINGS.gain_spreads, np.float32), (count, 1))
    changes[:, LEVEL] += spreads * rng.standard_normal((count, gases), np.float32)
    # An aged sensor.
    chosen, _ = some(SETTINGS.aged_shares[corpus.exposures_follow_air])
    aged = rng.integers(gases, size=len(chosen))
    changes[chosen, LEVEL, aged] += rng.normal(0, SETTINGS.aged_spread, len(chosen))

    # Dead channels.
    for start in range(0, count if gases > 2 else 0, FAULTY_BLOCK_ROWS):
        if rng.random() < SETTINGS.faulty_share:
            single = rng.random() < SETTINGS.single_fault_share
            dead = rng.permutation(gases)[: 1 if single else rng.integers(1, (gases + 1) // 2)]
            rows.faulty[start : start + FAULTY_BLOCK_ROWS, dead] = True
