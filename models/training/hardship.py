"""The field's mishaps, applied to training rows so that the model learns to bear them."""

import numpy as np

from enose.models.kernel.layout import BASELINE, LEVEL
from enose.models.kernel.tracking import TIME_CONSTANTS_S
from enose.models.training.corpus import Corpus
from enose.models.training.histories import Rows
from enose.models.weights import Array

GAIN_SPREAD = 0.05  # between days
GAIN_DAYS = (0.0, 0.2, 0.5, 1.0, 1.0, 1.0, 1.5, 2.0)
GAIN_MONTHS = (3.0, 6.0)  # only a model with a baseline can afford to distrust levels so far
# A response this large shows in the level, whatever the day's gain.
TELLING_RESPONSE = 1.5 * GAIN_SPREAD
STRANGER_SHARE = 0.1
STRANGER_SPREAD = 0.6
FADING_SHARE = 0.1
FADING_LAGS = (0.2, 0.5, 0.6)  # how far each running average trails a fading response
CALM_SHARE = 0.2
WRONG_BASELINE_SHARE = 0.3
GASSED_BASELINE_SHARE = 0.15
UNSEEN_ONSET_SHARE = 0.06
DRIFT_SHARE = 0.2
DRIFT_SPREAD = 0.3
FASTEST_DRIFT_PER_S = 1e-6  # 60% a week
FAULTY_SHARE = 0.25
FAULTY_BLOCK_ROWS = 16


def response_size(rows: Rows) -> Array:
    """Each channel's typical change against its baseline."""
    size: Array = np.sqrt(np.square(rows.changes[:, BASELINE]).mean(0, dtype=np.float64))
    return size


def add_hardship(rows: Rows, corpus: Corpus, rng: np.random.Generator) -> None:
    mishaps = _Mishaps(rows, corpus.air, rng)
    mishaps.other_gains(GAIN_DAYS + GAIN_MONTHS * corpus.exposures_follow_air)
    levels_tell = (mishaps.response > TELLING_RESPONSE).mean() > 0.2
    # Air that includes labelled recoveries resembles strangers, so there the levels must do.
    if corpus.recoveries_are_unlabelled or (corpus.exposures_follow_air and not levels_tell):
        mishaps.strangers(label=len(corpus.classes))
    if corpus.recoveries_are_unlabelled:
        mishaps.fading_odors()
    if corpus.air >= 0:
        mishaps.long_exposures()
        mishaps.wrong_baselines()
        if levels_tell:
            mishaps.unseen_onsets()
        mishaps.drift()


class _Mishaps:
    """Each method alters a random share of the rows in place."""

    def __init__(self, rows: Rows, air: int, rng: np.random.Generator) -> None:
        self.changes, self.labels, self.rng = rows.changes, rows.labels, rng
        self.count, _, self.gases = rows.changes.shape
        self.in_air = rows.labels == air
        self.response = response_size(rows)

    def _some(self, share: float, among: Array | bool = True) -> tuple[Array, Array]:
        """Random rows, and for each another row to borrow from."""
        chosen = np.flatnonzero((self.rng.random(self.count) < share) & among)
        return chosen, self.rng.integers(self.count, size=len(chosen))

    def _per_row(self, low: float, high: float, chosen: Array) -> Array:
        return self.rng.uniform(low, high, (len(chosen), 1)).astype(np.float32)

    def other_gains(self, spreads: tuple[float, ...]) -> None:
        days = self.rng.choice(np.array(spreads, np.float32), (self.count, 1))
        gains = self.rng.standard_normal((self.count, self.gases), np.float32)
        self.changes[:, LEVEL] += GAIN_SPREAD * days * gains

    def strangers(self, label: int) -> None:
        """Smells that were never trained get a class of their own, or they could pass for air."""
        chosen, _ = self._some(STRANGER_SHARE, ~self.in_air)
        draws = self.rng.standard_normal((len(chosen), 1, self.gases), np.float32)
        factors = np.exp(STRANGER_SPREAD * draws)
        factors /= np.sqrt(np.square(factors).mean(2, keepdims=True))
        self.changes[chosen, LEVEL] += self.changes[chosen, BASELINE] * (factors[:, 0] - 1)
        self.changes[chosen, 1:] *= factors
        self.labels[chosen] = label

    def fading_odors(self) -> None:
        """An odor that is fading is still there."""
        chosen, _ = self._some(FADING_SHARE, ~self.in_air)
        full, left = self.changes[chosen, BASELINE], self._per_row(0.3, 1, chosen)
        self.changes[chosen, LEVEL] -= full * (1 - left)
        self.changes[chosen, BASELINE] = full * left
        pace = self._per_row(0.2, 1, chosen) * self.rng.uniform(0.7, 1.3, full.shape)
        for scale, lag in enumerate(FADING_LAGS, 1):
            self.changes[chosen, scale] = -full * pace * lag * self._per_row(0.3, 1, chosen)

    def long_exposures(self) -> None:
        """The running averages have caught up, and only the baseline remembers."""
        chosen, others = self._some(CALM_SHARE)
        ripple = self._per_row(0, 1, chosen)[:, None] ** 2
        self.changes[chosen, 1:BASELINE] = self.changes[others, 1:BASELINE] * ripple

    def wrong_baselines(self) -> None:
        baseline = self.changes[:, BASELINE]
        # After a start inside a gas, air lies on the far side of the baseline.
        chosen, others = self._some(GASSED_BASELINE_SHARE, self.in_air)
        chosen, others = (part[~self.in_air[others]] for part in (chosen, others))
        baseline[chosen] -= baseline[others] * self._per_row(0, 1.2, chosen)
        # Where levels tell the odor, they must win over a baseline that has gone astray.
        chosen, others = self._some(WRONG_BASELINE_SHARE)
        astray = baseline[others] * self._per_row(-1.5, 1.5, chosen)
        baseline[chosen] += astray * (self.response > TELLING_RESPONSE)

    def unseen_onsets(self) -> None:
        """A start inside a gas that lasts: nothing has changed, and only the levels tell."""
        chosen, _ = self._some(UNSEEN_ONSET_SHARE)
        self.changes[chosen, 1:] *= self._per_row(0, 0.5, chosen)[:, None] ** 3

    def drift(self) -> None:
        # Steady drift keeps every reference behind by as much as drifts in its time constant.
        chosen, _ = self._some(DRIFT_SHARE, self.in_air)
        rates = self.rng.uniform(-1, 1, (len(chosen), 1, self.gases))
        rates *= self._per_row(0, 1, chosen)[:, None]
        lags = FASTEST_DRIFT_PER_S * rates * np.array(TIME_CONSTANTS_S)[1:, None]
        calm = self._per_row(0, 1, chosen)[:, None] ** 2
        self.changes[chosen, 1:] = self.changes[chosen, 1:] * calm + lags
        # It also builds up while the baseline holds still.
        chosen, _ = self._some(DRIFT_SHARE)
        drift = self.rng.standard_normal((len(chosen), self.gases))
        drift += self.rng.standard_normal((len(chosen), 1))
        size = self._per_row(0, 1, chosen) ** 2
        self.changes[chosen, BASELINE] += drift * size * DRIFT_SPREAD * self.response


def add_faults(rows: Rows, rng: np.random.Generator) -> None:
    """Kill channels, mostly one at a time. Blocks of rows share a refit."""
    count, gases = rows.faulty.shape
    if gases < 3:
        return
    for start in range(0, count, FAULTY_BLOCK_ROWS):
        if rng.random() < FAULTY_SHARE:
            dead = 1 if rng.random() < 0.7 else rng.integers(1, (gases + 1) // 2)
            rows.faulty[start : start + FAULTY_BLOCK_ROWS, rng.permutation(gases)[:dead]] = True


def swap_histories(rows: Rows, share: float, rng: np.random.Generator) -> Rows:
    """Give some rows the changes of others, for logs whose wobbles only identify the recording."""
    changes = rows.changes.copy()
    for fold in np.unique(rows.folds):
        members = np.flatnonzero(rows.folds == fold)
        chosen = members[rng.random(len(members)) < share]
        changes[chosen, 1:] = rows.changes[rng.choice(members, len(chosen)), 1:]
    return Rows(changes, rows.faulty, rows.labels, rows.folds)
