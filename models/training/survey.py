"""What the training logs say about each channel before any labels are fitted."""

import warnings

import numpy as np

from enose.models.kernel.layout import MAX_CONTEXT, SCALES
from enose.models.kernel.screen import FROZEN_S, MAX_PATIENCE_S, MIN_PATIENCE_S
from enose.models.training.corpus import Corpus
from enose.models.weights import Array, Front

SURVEY_ROWS = 20_000
WEATHER_MUST_EXPLAIN = 0.5
# This far beyond all that training saw, a channel is open, shorted or in other units.
RANGE_FACTOR = 10.0


def survey(corpus: Corpus, *, with_context: bool) -> Front:
    """A front for every gas channel, with nothing masked or scaled yet."""
    stride = 1 + sum(len(take.labels) for take in corpus.takes) // SURVEY_ROWS
    values = np.vstack([take.values[::stride] for take in corpus.takes])
    values[~np.isfinite(values)] = np.nan
    in_air = np.concatenate([take.labels[::stride] == corpus.air for take in corpus.takes])
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)  # a channel may have no value at all
        low, high = np.nanquantile(values, [0.01, 0.99], axis=0)
        # The logarithm suits a resistance. A channel that reaches zero needs a straighter curve.
        knee = np.where(low > 0, 0.02 * np.nanmedian(values, 0), (high - low) / 4)
        knee = np.where(knee > 1e-30, knee, 1.0)
        least, most = np.nanmin(values, 0), np.nanmax(values, 0)
        reach = RANGE_FACTOR * np.maximum(-least, most)
        gas_range = [np.where(least > 0, least / RANGE_FACTOR, -reach), reach]
        value_range = np.nan_to_num(np.where(corpus.context, [[-1e300], [1e300]], gas_range))
        resting = values[in_air] if corpus.air >= 0 and in_air.any() else values
        rest_level = np.nan_to_num(np.nanmedian(np.arcsinh(resting / knee), 0))
    gases, context = np.flatnonzero(~corpus.context), np.flatnonzero(corpus.context)[:MAX_CONTEXT]
    weather = np.zeros((0, len(gases)))
    if with_context and len(context) and corpus.air >= 0:
        weather = _weather_slopes(corpus, gases, context, knee)
    context = context[: len(weather)]
    source = np.concatenate([gases, context])
    still_s = _longest_still_s(corpus)
    return Front(
        source=source,
        patience_s=np.clip(5 * still_s[source], MIN_PATIENCE_S, MAX_PATIENCE_S),
        frozen_s=np.array(np.clip(3 * still_s[-1], FROZEN_S, MAX_PATIENCE_S)),
        value_range=value_range[:, source],
        knee=knee[source],
        rest_level=rest_level[source],
        weather=weather,
        gain=np.ones((SCALES, len(gases))),
        precision=np.tile(np.eye(len(gases)), (SCALES, 1, 1)),
    )


def _longest_still_s(corpus: Corpus) -> Array:
    """The longest that each channel held still, and last, that all gas channels did together."""
    longest_s = np.zeros(len(corpus.channels) + 1)
    for take in corpus.takes:
        repeats = take.values[1:] == take.values[:-1]
        repeats = np.column_stack([repeats, repeats[:, ~corpus.context].all(1)])
        for channel in np.flatnonzero(repeats.any(0)):
            changes = np.flatnonzero(np.r_[True, ~repeats[:-1, channel], True])
            longest_s[channel] = max(longest_s[channel], np.diff(take.time_s[changes]).max())
    return longest_s


def _weather_slopes(corpus: Corpus, gases: Array, context: Array, knee: Array) -> Array:
    """Regress levels in air on the context, within each log. Empty if that explains little."""
    parts = []
    for take in corpus.takes:
        air = take.values[take.settled & (take.labels == corpus.air)]
        air = np.hstack([air[:, context], np.arcsinh(air[:, gases] / knee[gases])])
        air = air[np.isfinite(air).all(1)]
        parts.append(air - air.mean(0) if len(air) else air)
    weather, levels = np.hsplit(np.vstack(parts), [len(context)])
    if len(levels) < 100:
        return np.zeros((0, len(gases)))
    slopes: Array = np.linalg.lstsq(weather, levels, rcond=1e-3)[0]
    left = ((levels - weather @ slopes) ** 2).sum(0)
    slopes *= left < (1 - WEATHER_MUST_EXPLAIN) * (levels**2).sum(0)
    return slopes if slopes.any() else slopes[:0]
