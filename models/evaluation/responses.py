"""What the sensors did in each exposure, whatever the model made of it."""

import warnings
from collections import Counter
from typing import NamedTuple

import numpy as np

from enose.core.frame import AIR
from enose.formats.recording import Recording
from enose.models.evaluation.tally import Trial
from enose.models.exposures import BASELINE_S, MAX_MAGNITUDE
from enose.models.lda import Floats
from enose.models.refinement import standardise

CURVE_S = 300.0  # most sensors have levelled off by then
CURVE_POINTS = 40  # smooth to the eye in a small panel
# More would not move a median or show in a scatter, and these take 80 MB at most.
MAX_PER_ODOR, MAX_CURVES = 200, 2000


class Curve(NamedTuple):
    time_s: Floats  # from the start of the exposure
    values: Floats  # points × channels
    baseline: Floats  # NaN unless air or unlabelled rows come just before


class Responses:
    def __init__(self) -> None:
        self.curves: dict[Trial, Curve] = {}
        self._air: list[Floats] = []  # the level of each stretch of air
        self._counts: Counter[str] = Counter()

    def add(self, trial: Trial, recording: Recording, values: Floats, first: int, end: int) -> None:
        """Keep the exposure in these rows, once however many folds run its log."""
        full = len(self.curves) == MAX_CURVES or self._counts[trial.label] == MAX_PER_ODOR
        if full or trial in self.curves:
            return
        self._counts[trial.label] += 1
        offsets_s = recording.time_s[:end] - trial.start_s
        points_s = np.linspace(0, min(offsets_s[-1], CURVE_S), CURVE_POINTS)
        curve = resample(points_s, offsets_s[first:], values[first:end])
        if trial.label == AIR:
            self._air.append(np.median(curve, 0))
            return
        baseline = np.full(values.shape[1], np.nan)
        if first and (*recording.label_names, AIR)[recording.labels[first - 1]] == AIR:
            before_s = np.linspace(-BASELINE_S, 0, 5)
            rows = slice(max(np.searchsorted(offsets_s, -BASELINE_S) - 1, 0), first)
            baseline = np.median(resample(before_s, offsets_s[rows], values[rows]), 0)
        self.curves[trial] = Curve(points_s, curve, baseline)

    def in_percent(self, channels: list[int]) -> Floats:
        """Exposures × points × channels: ΔR/R₀, or ΔR / the largest |R| if a channel reaches 0."""
        values = np.array([curve.values[:, channels] for curve in self.curves.values()])
        baselines = np.array([curve.baseline[channels] for curve in self.curves.values()])
        # An exposure that starts in its odor takes the first of these that the logs have.
        air = np.reshape([level[channels] for level in self._air], (-1, len(channels)))
        for stand_in in (median(baselines), median(air), median(values[:, 0])):
            baselines = np.where(np.isnan(baselines), stand_in, baselines)
        baselines = baselines[:, None]
        reach = np.fmax.reduce(np.abs(values), (0, 1), initial=1e-30)
        positive = np.fmin.reduce(baselines, (0, 1)) > 1e-3 * reach
        percent: Floats = 100 * (values - baselines) / np.where(positive, baselines, reach)
        return percent


def resample(at_s: Floats, time_s: Floats, values: Floats) -> Floats:
    """Linear between each channel's own samples, and level beyond them. NaN if it has none."""
    resampled = np.full((len(at_s), values.shape[1]), np.nan)
    for channel, column in enumerate(values.T):
        if (known := np.abs(column) < MAX_MAGNITUDE).any():
            resampled[:, channel] = np.interp(at_s, time_s[known], column[known])
    return resampled


def median(values: Floats, axis: int = 0) -> Floats:
    """Of those that are not NaN. A dead channel has none, which is no cause for a warning."""
    with warnings.catch_warnings(action="ignore"):
        middle: Floats = np.nanmedian(values, axis)
    return middle


def principal_components(patterns: Floats) -> tuple[Floats, Floats]:
    """The first two scores of standardised exposures × channels, and their shares of variance."""
    filled = np.nan_to_num(np.where(np.isnan(patterns), median(patterns), patterns))
    left, sizes, _ = np.linalg.svd(standardise(filled)[0], full_matrices=False)
    scores = np.pad(left * sizes, ((0, 0), (0, 1)))[:, :2]
    return scores, (scores**2).sum(0) / max((sizes**2).sum(), 1e-300)
