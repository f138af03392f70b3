"""Mapping a new unit's channels onto those that a model was trained on.

This is piecewise direct standardisation with a window of one channel: each gets a level and a gain.
"""

import warnings
from typing import NamedTuple

import numpy as np

from enose.models.standards import Standards
from enose.models.weights import Array

# A change counts once it is so many times what chance makes of the model's own standards.
LIKELY, CERTAIN = 1.5, 5.0
DRAWS = 40
# What is taken for chance at the least, since standards from one sitting agree too well.
LEAST_SHIFT, LEAST_GAIN = 0.005, 0.03
DEAD = 0.1  # of its old response: such a sensor is broken, and is not amplified
MAX_GAIN = 20.0
UNCHANGED = (1.0, 0.0, 0.0, 1.0, 1.0)  # one channel of a Transfer


class Transfer(NamedTuple):
    """Per channel."""

    knee: Array
    old: Array  # a value of the old unit, at rest
    new: Array  # the new unit's in its place
    ratio: Array  # new / old, or 1 on a channel that swings about zero
    sensitivity: Array  # the new response over the old, once that ratio is out

    def levels(self, knee: Array) -> tuple[Array, Array, Array]:
        """The knee, gain and offset that turn new values into the levels that `knee` gave."""
        # A channel that swings about zero is scaled as a whole, and any other in its logarithm.
        scale = np.where(self.knee > np.abs(self.old), self.sensitivity, 1)
        new_knee, gain = knee * self.ratio * scale, scale / self.sensitivity
        return new_knee, gain, np.arcsinh(self.old / knee) - gain * np.arcsinh(self.new / new_knee)

    def to_new(self, values: Array) -> Array:
        """What the new unit would have read in place of these."""
        knee, gain, offset = self.levels(self.knee)
        levels = (np.arcsinh(values / self.knee) - offset) / gain
        changed = (self.new != self.old) | (self.sensitivity != 1)
        return np.where(changed, knee * np.sinh(levels.clip(-99, 99)), values)

    def of(self, channels: Array | list[int]) -> "Transfer":
        return Transfer(*(column[channels] for column in self))


def fit_transfer(
    old: Standards, new: Standards, air: int, margin: float = LIKELY
) -> tuple[Transfer, Array]:
    """Also says which channels no longer respond. `air` is the clean class, or -1."""
    pools = [
        _pool(old, *pair) for pair in zip(new.standard_labels, new.standard_amounts, strict=True)
    ]
    rng = np.random.default_rng(0)
    draws = np.array([rng.choice(pool, DRAWS) for pool in pools]).T
    rests = new.standard_labels == air if air >= 0 else np.ones(len(pools), bool)
    odors = new.standard_labels != air
    with warnings.catch_warnings(action="ignore"):  # of channels with no values
        olds, news = _with_air(old, air), _with_air(new, air)
        proportional = (np.nanmin(olds, (0, 1)) > 0) & (np.nanmin(news, (0, 1)) > 0)
        # Far under the values, a knee makes their logarithm. Far over them, it keeps them linear.
        knee = np.where(
            proportional, np.nanmin(olds, (0, 1)) / 10, np.nanmax(abs(olds), (0, 1)) * 10
        )
        knee = np.where(knee > 0, knee, 1.0)
        levels = np.arcsinh(olds / knee)
        expected = np.array([np.nanmean(levels[pool], 0) for pool in pools])
        centre = np.nanmean(expected[rests], (0, 1))

        def typical(differences: Array) -> Array:
            """A median, so that one spoiled recording does not move it."""
            median: Array = np.nanmedian(differences[..., rests, :, :].mean(-2), -2)
            return median

        logs = np.array([np.nanmean(np.log(olds[pool]), 0) for pool in pools])
        ratio = np.where(proportional, np.exp(typical(np.log(news) - logs)), 1)
        found = np.arcsinh(news / (knee * ratio))
        rest = knee * ratio * np.sinh(centre + typical(found - expected))
        shift, by_chance = np.arcsinh(rest / knee) - centre, typical(levels[draws] - expected)
        moved = np.abs(shift) > margin * np.hypot(np.nanstd(by_chance, 0), LEAST_SHIFT)

        gains = np.array([_log_gains(x[odors], expected[odors]) for x in (found, *levels[draws])])
        # What all channels share may only be a stronger sample, so it is judged apart.
        chance = np.hypot(np.nanstd(gains[1:] - np.nanmedian(gains[1:], 1)[:, None], 0), LEAST_GAIN)
        shared = np.nanmedian(gains[:, chance <= np.nanmedian(chance)], 1)
        gain = _shrink(gains[0] - shared[0], margin * chance)
        gain += _shrink(shared[0], margin * np.hypot(np.nanstd(shared[1:]), LEAST_GAIN))
        lost = np.isnan(rest) & np.isfinite(centre)
        lost |= (gains[0] < np.log(DEAD)) & (chance < 0.5)
    old_rest = np.nan_to_num(knee * np.sinh(centre))
    return Transfer(
        knee=knee,
        old=old_rest,
        new=np.where(moved, rest, old_rest),
        ratio=np.where(moved, ratio, 1.0),
        sensitivity=np.where(lost, 1.0, np.exp(gain)),
    ), lost


def _pool(old: Standards, label: int, amount: float) -> Array:
    """The old standards to compare one with: its class, and its amount if they have that."""
    own = old.standard_labels == label
    alike = own & np.isclose(old.standard_amounts, amount, rtol=0.05, atol=0)
    return np.flatnonzero(alike if alike.any() else own)


def _with_air(standards: Standards, air: int) -> Array:
    """An exposure with no air before it starts from the air of the others."""
    values = np.where(np.isfinite(standards.standard_values), standards.standard_values, np.nan)
    usual = np.nanmedian(values[standards.standard_labels == air, 0], 0)
    values[:, 0] = np.where(np.isnan(values[:, 0]), usual, values[:, 0])
    return values


def _log_gains(found: Array, expected: Array) -> Array:
    """log(Σ response / Σ expected response) per channel, with each exposure at its own strength."""
    pair = np.array([levels[:, 1] - levels[:, 0] for levels in (found, expected)])
    responses, usual = np.where(np.isfinite(pair).all(0), pair * np.sign(pair[1]), 0)
    weights = np.nan_to_num(usual / np.square(usual).mean(0))
    gains = np.ones(found.shape[2])
    for _ in range(5):
        strengths = (weights * responses / gains).sum(1) / (weights * usual).sum(1)
        strengths = np.nan_to_num(strengths, nan=1).clip(1 / MAX_GAIN, MAX_GAIN)
        strengths /= np.median(strengths)
        ratios = (responses.sum(0) / (strengths @ usual)).clip(1 / MAX_GAIN, MAX_GAIN)
        gains = np.nan_to_num(ratios, nan=1)
    logs: Array = np.log(ratios)
    return logs


def _shrink(change: Array, chance: Array) -> Array:
    """Nothing of a change that chance explains, and nearly all of one far beyond it."""
    shrunk: Array = np.nan_to_num(change * (1 - np.square(chance / change)).clip(0))
    return shrunk
