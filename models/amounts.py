"""Response curves: from the sensors' response to an odor's amount.

A curve is a weighted sum of features, its strength, and a table from strength to amountᵖ with a
knot for each trained amount. Its weights play the channels off against each other, which holds only
among those amounts. So a plainer sum, the response's size, says when a frame is far from them.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import NamedTuple

import numpy as np

from enose.models.kernel.layout import CURVE_KNOTS, CURVE_SCALES, Array

MIN_AMOUNTS = 3
REACH = 2.0  # a curve ends this factor beyond the trained amounts
POOR = 0.4  # a median error above this is worth a warning
# MOX sensors follow nearly the amount's logarithm, as a small power does, and polymers the amount.
# A few amounts can favour a wrong shape by chance, so the rarer ones have their error multiplied.
POWERS = {0.01: 1.0, 0.5: 1.4, 1.0: 1.4}
RIDGES = (1.0, 3e-2, 1e-3, 3e-5)  # of the features' mean variance
# What may enter, as mixtures of the level, its offset from clean air and its recent change. Offsets
# survive drift. Levels are better where the air between samples is never quite clean.
_LEVEL, _OFFSET, _CHANGE = np.eye(3)
MIXTURES = ([_OFFSET], [_OFFSET, _CHANGE], [_LEVEL, 0.3 * (_LEVEL - _OFFSET), _CHANGE])
WITHOUT_AIR = ([_LEVEL],)
DRIFT = 0.005  # of the levels, added in testing: one sitting shows less than the next day will
MAX_ROWS, MAX_AXES = 1000, 24  # per odor; more change the time and not the curve
HUBER = 0.05  # larger errors count by their size, not its square, so one bad sample bends little


class Examples(NamedTuple):
    features: Array  # rows × (level, offset, change) × channels
    labels: Array
    amounts: Array
    folds: Array  # negative for rows that are never held out


@dataclass(frozen=True)
class Curves:
    """A row for each odor that has one."""

    curve_odors: Array  # its index among the classes
    curve_slopes: Array  # (strength, size) × features × channels
    curve_knots: Array  # (strength, amountᵖ) × knots, rising
    curve_sizes: Array  # the least and the most
    curve_powers: Array

    def amount(self, odor: int, features: Array) -> float | None:
        for row in np.flatnonzero(self.curve_odors == odor):
            strength, size = np.tensordot(self.curve_slopes[row], features)
            (least, most), (strengths, powered) = self.curve_sizes[row], self.curve_knots[row]
            if least <= size <= most and strengths[0] <= strength <= strengths[-1]:
                powered_amount = np.interp(strength, strengths, powered)
                return float(powered_amount ** (1 / self.curve_powers[row]))
        return None

    def ranges(self) -> dict[int, tuple[float, float]]:
        """Per odor, the least and the most that it was trained on."""
        ends = self.curve_knots[:, 1, [0, -1]] ** (1 / self.curve_powers[:, None])
        pairs = zip(self.curve_odors.tolist(), ends.tolist(), strict=True)
        return {odor: (least * REACH, most / REACH) for odor, (least, most) in pairs}

    def transferred(self, gain: Array, offset: Array) -> "Curves":
        """For new levels, where gain × those + offset are the old ones."""
        strength, size = (self.curve_slopes[:, :, 0] @ offset).T[..., None]
        knots = self.curve_knots.copy()
        knots[:, 0] -= strength
        slopes, sizes = self.curve_slopes * gain, self.curve_sizes - size
        return replace(self, curve_slopes=slopes, curve_knots=knots, curve_sizes=sizes)

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], width: int, classes: int) -> "Curves | None":
        """Raises ValueError unless they fit together, since the kernel checks no index."""
        if "curve_odors" not in arrays:
            return None
        curves = cls(*(arrays[name] for name in cls.__annotations__))
        count = len(set(curves.curve_odors.tolist()) & set(range(classes)))
        shapes = [(), (2, len(CURVE_SCALES), width), (2, CURVE_KNOTS), (2,), ()]
        for array, kind, shape in zip(vars(curves).values(), "iffff", shapes, strict=True):
            fits = (array.dtype.kind, *array.shape) == (kind, count, *shape)
            if not (fits and (np.abs(array) < 1e100).all()):
                raise ValueError("its response curves do not fit together")
        if set(curves.curve_powers.tolist()) - set(POWERS) or (curves.curve_knots[:, 1] <= 0).any():
            raise ValueError("its response curves are out of range")
        return curves


class _Choice(NamedTuple):
    error: float
    mixture: Array
    axes: Array  # the principal ones of the mixed features
    power: float
    ridge: float


def fit_curves(
    examples: Examples,
    classes: Sequence[str],
    has_air: bool,
    warn: Callable[[str], None] = lambda finding: None,
) -> Curves | None:
    """A curve for each odor with enough amounts, or None if there is no such odor."""
    known = (examples.amounts > 0) & np.isfinite(examples.features).all((1, 2))
    found = []
    for odor in np.unique(examples.labels[known]).tolist():
        rows = np.flatnonzero(known & (examples.labels == odor))
        own = Examples(*(column[rows[:: 1 + len(rows) // MAX_ROWS]] for column in examples))
        if (count := len(np.unique(own.amounts))) < MIN_AMOUNTS:
            warn(
                f"{classes[odor]} gets no response curve, which takes {MIN_AMOUNTS} different "
                f"amounts. It has {count}: record it at others."
            )
            continue
        choices = _candidates(own, MIXTURES if has_air else WITHOUT_AIR)
        best = min(choices, key=lambda choice: choice.error * POWERS[choice.power])
        if best.error > POOR:
            warn(
                f"The sensors hardly follow the amount of {classes[odor]}, so its estimate is "
                "poor. Check the amounts, and record each until the sensors settle."
            )
        found.append((odor, *_curve(own, best), best.power))
    return Curves(*map(np.array, zip(*found, strict=True))) if found else None


def _candidates(own: Examples, mixtures: Sequence[list[Array]]) -> Iterator[_Choice]:
    """With the error on each fold, and on every other inner amount, when that is held out."""
    groups = _groups(own.amounts)
    inner = (groups > 0) & (groups < groups.max())
    tests = [own.folds == fold for fold in np.unique(own.folds[own.folds >= 0])]
    tests += [inner & (groups % 2 == parity) for parity in (0, 1)]
    tests = [held for held in tests if held.any() and len(np.unique(groups[~held])) > 1]
    drifted = own.features.copy()
    drifted[:, 0] += np.random.default_rng(0).normal(0, DRIFT, drifted[:, 0].shape)
    for mixture in map(np.array, mixtures):
        mixed = _mix(mixture, own.features)
        axes = np.linalg.svd(mixed - mixed.mean(0), full_matrices=False)[2][:MAX_AXES]
        inputs, trials = mixed @ axes.T, _mix(mixture, drifted) @ axes.T
        for power, ridge in product(POWERS, RIDGES):
            errors = []
            for held in tests:
                slopes, knots = _fit(inputs[~held], own.amounts[~held], power, ridge)
                guesses = np.interp(trials[held] @ slopes, *knots) ** (1 / power)
                errors.append(np.median(np.abs(np.log(guesses / own.amounts[held]))))
            yield _Choice(float(np.mean(errors)), mixture, axes, power, ridge)


def _curve(own: Examples, choice: _Choice) -> tuple[Array, Array, Array]:
    """The slopes, the knots and the range of sizes."""
    mixture, axes, first = choice.mixture, choice.axes, choice.mixture[:1]
    inputs, plain = _mix(mixture, own.features) @ axes.T, _mix(first, own.features)
    slopes, knots = _fit(inputs, own.amounts, choice.power, choice.ridge)
    pattern, size_knots = _fit(plain, own.amounts, choice.power, ridge=1e3)
    sizes = np.r_[size_knots[0], np.quantile(plain @ pattern, [0.02, 0.98])]
    return (
        np.array([mixture.T @ (slopes @ axes).reshape(len(mixture), -1), first.T * pattern]),
        np.pad(knots, ((0, 0), (0, CURVE_KNOTS - knots.shape[1])), "edge"),
        np.array([sizes.min(), sizes.max()]),
    )


def _mix(mixture: Array, features: Array) -> Array:
    mixed: Array = (mixture @ features).reshape(len(features), -1)
    return mixed


def _groups(amounts: Array) -> Array:
    """Each row's knot: its amount's rank, or its share of the ranks if there are too many."""
    values, ranks = np.unique(amounts, return_inverse=True)
    groups: Array = ranks * min(len(values), CURVE_KNOTS - 2) // len(values)
    return groups


def _fit(inputs: Array, amounts: Array, power: float, ridge: float) -> tuple[Array, Array]:
    """Ridge regression of amountᵖ, on relative errors. Returns its slopes and the knots."""
    powered, groups, errors = amounts**power, _groups(amounts), np.zeros(len(amounts))
    penalty = (ridge * inputs.var(0).mean() + 1e-30) * np.eye(inputs.shape[1])
    for _ in range(5):
        weights = 1 / (np.maximum(errors, HUBER) * powered**2)
        weights /= weights.sum()
        x, y = inputs - weights @ inputs, powered - weights @ powered
        slopes = np.linalg.solve(x.T * weights @ x + penalty, x.T @ (weights * y))
        errors = np.abs(x @ slopes - y) / (power * powered)
    pairs = np.array([inputs @ slopes, powered])
    knots = np.array([np.median(pairs[:, groups == group], 1) for group in np.unique(groups)]).T
    knots[0] = np.maximum.accumulate(knots[0])
    ends = np.array([amounts.min() / REACH, amounts.max() * REACH]) ** power
    strengths = knots[0, [0, -1]] + (ends - knots[1, [0, -1]]) * np.ptp(knots[0]) / np.ptp(knots[1])
    return slopes, np.insert(knots, [0, knots.shape[1]], [strengths, ends], axis=1)
