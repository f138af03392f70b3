"""How the array answers each odor: what the kernel needs to tell one from drift or a fault."""

from dataclasses import replace

import numpy as np

from enose.formats.recording import UNLABELLED
from enose.models.kernel.layout import LEVEL_AXES
from enose.models.kernel.presence import TELLING_RESPONSE
from enose.models.training.segments import Corpus, typical
from enose.models.training.settings import SETTINGS
from enose.models.weights import Array, Preprocessing, Responses

TINY = 1e-9
CLEAR = 10.0  # a response of this many deviations in air counts, whatever other channels do
FLOATING_SPREAD = 0.15  # of their mean; inputs that float lie closer together than this


def measure_responses(corpus: Corpus, preprocessing: Preprocessing) -> Responses:
    found = _plausible_levels(corpus, preprocessing)
    if corpus.air < 0:
        return found
    airs, ripples, offsets, labels = [], [], [], []
    for segment in corpus.segments:
        air = np.zeros(preprocessing.gases)
        for start, end, label in segment.stretches():
            late = segment.values[max(end - max((end - start) // 4, 3), start) : end]
            levels = preprocessing.levels(late)
            if label == corpus.air:
                airs.append(air := np.nan_to_num(typical(levels)))
                ripples.append(np.nan_to_num(typical(np.abs(levels - air))))
            elif label != UNLABELLED:
                offsets.append(np.nan_to_num(typical(levels) - air))
                labels.append(label)
    ripple, response = np.mean(ripples, 0), np.quantile(np.abs(offsets), 0.75, axis=0)
    clear = response / (ripple + TINY)
    responds = (clear >= min(np.median(clear) / 3, CLEAR)) & (response > TINY)
    if not responds.any():
        return found
    gain = responds / np.maximum(response, TINY)
    found = _patterns(found, np.array(offsets) * gain, np.array(labels), len(corpus.classes))
    weakest = found.weakest[np.unique(labels)].min()
    lowest, highest = np.outer(SETTINGS.threshold_range, weakest * response)
    highest = np.maximum(highest, SETTINGS.ripple_margin * ripple)
    tells = responds & (response > TELLING_RESPONSE)
    patterns = found.patterns * tells
    air_sizes = (np.array(airs) * gain @ patterns.T / (np.square(patterns).sum(1) + TINY)).max(1)
    other_day = SETTINGS.level_room * np.median(gain[tells]) if tells.any() else 0.0
    return replace(
        found,
        response_gain=gain,
        start_size=np.array(max(1.5 * np.quantile(air_sizes, 0.95), weakest / 2, other_day)),
        follows_air=np.array(corpus.exposures_follow_air),
        threshold_range=np.array([lowest + TINY, highest * responds]),
    )


def _rms(rows: Array) -> Array:
    size: Array = np.sqrt(np.square(rows).mean(-1)) + TINY
    return size


def _patterns(found: Responses, offsets: Array, labels: Array, classes: int) -> Responses:
    """Air keeps a pattern of zeros, which nothing is like."""
    sizes, gases = _rms(offsets), offsets.shape[1]
    patterns, likeness, weakest = np.zeros((classes, gases)), np.ones(classes), np.ones(classes)
    for odor in np.unique(labels):
        own = labels == odor
        # Strong exposures show the pattern best, but should not have the only say.
        pattern = (offsets[own] / np.sqrt(sizes[own, None])).mean(0)
        patterns[odor] = pattern / _rms(pattern)
        astray = 1 - offsets[own] @ patterns[odor] / gases / sizes[own]
        likeness[odor] = np.clip(1 - 2 * np.quantile(astray, 0.75), *SETTINGS.likeness_range)
        weakest[odor] = np.quantile(sizes[own], 0.1)
    nearest = (patterns @ patterns.T / gases - 2 * np.eye(classes)).max(1)
    sameness = np.maximum(1 - SETTINGS.sameness * (1 - nearest), SETTINGS.least_sameness)
    return replace(found, patterns=patterns, likeness=likeness, sameness=sameness, weakest=weakest)


def _plausible_levels(corpus: Corpus, preprocessing: Preprocessing) -> Responses:
    gases, room = preprocessing.gases, SETTINGS.level_room
    stride = 1 + sum(len(each.labels) for each in corpus.segments) // SETTINGS.statistics_rows
    values = np.vstack([s.values[np.flatnonzero(s.learnable)[::stride]] for s in corpus.segments])
    levels = preprocessing.levels(values)
    centre = np.nan_to_num(levels).mean(0)
    away = np.nan_to_num(levels - centre)
    variances, directions = np.linalg.eigh(away.T @ away / len(away))
    variances, directions = variances[::-1][:LEVEL_AXES].clip(0), directions.T[::-1][:LEVEL_AXES]
    axes = np.zeros((LEVEL_AXES, gases))
    axes[: len(variances)] = directions * np.sqrt(variances / (variances + room**2))[:, None]
    distances = (np.square(away).sum(1) - np.square(away @ axes.T).sum(1)) / gases
    values = values[:, preprocessing.source[:gases]]
    with np.errstate(all="ignore"):
        spreads = np.abs(values / values.mean(1, keepdims=True) - 1).mean(1)
    spreads = spreads[np.isfinite(spreads)]
    least = np.quantile(spreads, 0.005) / 2 if len(spreads) and gases > 2 else 0.0
    return replace(
        Responses.unknown(gases),
        level_centre=centre,
        level_axes=axes,
        level_limit=np.array(
            max(SETTINGS.level_margin * np.quantile(distances, 0.99), 2 * room**2)
        ),
        least_spread=np.array(min(least, FLOATING_SPREAD)),
    )
