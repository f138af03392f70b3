"""What the training logs say about each channel before any labels are fitted."""

import warnings

import numpy as np

from enose.models.kernel.layout import MAX_CONTEXT, SCALES
from enose.models.kernel.screen import FROZEN_S, MAX_PATIENCE_S, MIN_PATIENCE_S
from enose.models.screen import longest_still_s
from enose.models.training.segments import Corpus
from enose.models.training.settings import SETTINGS
from enose.models.weights import Array, Preprocessing


def channel_statistics(corpus: Corpus, *, with_context: bool) -> Preprocessing:
    """For every gas channel, with nothing masked or scaled yet."""
    stride = 1 + sum(len(segment.labels) for segment in corpus.segments) // SETTINGS.statistics_rows
    values = np.vstack([segment.values[::stride] for segment in corpus.segments])
    values[~np.isfinite(values)] = np.nan
    in_air = np.concatenate([segment.labels[::stride] == corpus.air for segment in corpus.segments])
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)  # a channel may have no value at all
        low, high = np.nanquantile(values, [0.01, 0.99], axis=0)
        # The logarithm suits a resistance. A channel that reaches zero needs a straighter curve.
        knee = np.where(low > 0, SETTINGS.knee_share * np.nanmedian(values, 0), (high - low) / 4)
        knee = np.where(knee > 1e-30, knee, 1.0)
        least, most = np.nanmin(values, 0), np.nanmax(values, 0)
        reach = SETTINGS.range_factor * np.maximum(-least, most)
        gas_range = [np.where(least > 0, least / SETTINGS.range_factor, -reach), reach]
        value_range = np.nan_to_num(np.where(corpus.context, [[-1e300], [1e300]], gas_range))
        resting = values[in_air] if corpus.air >= 0 and in_air.any() else values
        rest_level = np.nan_to_num(np.nanmedian(np.arcsinh(resting / knee), 0))
    gases, context = np.flatnonzero(~corpus.context), np.flatnonzero(corpus.context)[:MAX_CONTEXT]
    weather = np.zeros((0, len(gases)))
    if with_context and len(context) and corpus.air >= 0:
        weather = _weather_slopes(corpus, gases, context, knee)
    context = context[: len(weather)]
    source = np.concatenate([gases, context])
    still_s, frozen_s = np.zeros(len(source)), 0.0
    for segment in corpus.segments:
        own = segment.values[:, source]
        still_s = np.maximum(still_s, longest_still_s(segment.time_s, own))
        moves = np.cumsum((own[1:, : len(gases)] != own[:-1, : len(gases)]).any(1))
        frozen_s = max(frozen_s, *longest_still_s(segment.time_s, np.r_[0, moves][:, None]))
    return Preprocessing(
        source=source,
        patience_s=np.clip(5 * still_s, MIN_PATIENCE_S, MAX_PATIENCE_S),
        frozen_s=np.array(np.clip(3 * frozen_s, FROZEN_S, MAX_PATIENCE_S)),
        value_range=value_range[:, source],
        knee=knee[source],
        rest_level=rest_level[source],
        weather=weather,
        gain=np.ones((SCALES, len(gases))),
        precision=np.tile(np.eye(len(gases)), (SCALES, 1, 1)),
    )


def _weather_slopes(corpus: Corpus, gases: Array, context: Array, knee: Array) -> Array:
    """Regress levels in air on the context, within each log. Empty if that explains little."""
    parts = []
    for segment in corpus.segments:
        air = segment.values[segment.settled & (segment.labels == corpus.air)]
        air = np.hstack([air[:, context], np.arcsinh(air[:, gases] / knee[gases])])
        air = air[np.isfinite(air).all(1)]
        parts.append(air - air.mean(0) if len(air) else air)
    weather, levels = np.hsplit(np.vstack(parts), [len(context)])
    if len(levels) < 100:
        return np.zeros((0, len(gases)))
    slopes: Array = np.linalg.lstsq(weather, levels, rcond=1e-3)[0]
    left = ((levels - weather @ slopes) ** 2).sum(0)
    slopes *= left < (1 - SETTINGS.weather_must_explain) * (levels**2).sum(0)
    return slopes if slopes.any() else slopes[:0]
