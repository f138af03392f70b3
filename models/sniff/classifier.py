"""From a response, channels × time points, to distances: our default use of feature feedback."""

from typing import NamedTuple

import numpy as np

from enose.models.lda import Floats, scatter
from enose.models.refinement import Flags, Labels, NearestNeighbour, class_distances, standardise

SHRINKAGE = 0.003  # enough to invert a small set's scatter; more blurs odors that are alike
# Distance in every direction takes more estimating than a few discriminant axes do.
NOVELTY_SHRINKAGE = 0.03
# A typical exposure has a strength of 1. One far under this is mostly drift, and is not magnified.
STRENGTH_FLOOR = 0.15


def responses(points: Floats, baseline: Floats, knee: Floats) -> Floats:
    """Change from the baseline: ln(R/R₀) well above a channel's knee, linear through zero."""
    level = np.arcsinh(points / knee[:, None])
    change: Floats = level - np.arcsinh(baseline / knee)[..., None]
    return change


def strength(response: Floats) -> Floats:
    """The root mean square of each of exposures × channels × time points."""
    size: Floats = np.maximum(np.sqrt((response**2).mean((1, 2))), 1e-12)
    return size


def pattern(response: Floats, floor: float = STRENGTH_FLOOR) -> Floats:
    """Each exposure at unit strength, and so free of concentration."""
    shapes: Floats = response / np.hypot(strength(response), floor)[:, None, None]
    return shapes


def features(response: Floats, mask: Flags) -> Floats:
    """The pattern's marked variables, then the logarithm of the strength."""
    size = np.log(np.hypot(strength(response), STRENGTH_FLOOR))
    return np.column_stack([pattern(response)[:, mask], size])


def fit_classifier(response: Floats, mask: Flags, labels: Labels) -> NearestNeighbour:
    fitted = NearestNeighbour.fit(features(response, mask), labels, shrinkage=SHRINKAGE)
    extent = _extent(fitted.exemplars)
    return fitted._replace(axes=fitted.axes / extent, exemplars=fitted.exemplars / extent)


def _extent(points: Floats) -> float:
    """The unit of distance. Unlike the scatter within classes, it is alike in every fold."""
    return max(float(np.sqrt(points.var(0).sum())), 1e-9)


def beliefs(distances: Floats, temperature: float) -> Floats:
    """P(c) ∝ exp(−d_c / temperature), from the squared distances d_c² to each class."""
    lengths = np.sqrt(distances)
    weights: Floats = np.exp((lengths.min(1, keepdims=True) - lengths) / temperature)
    weights /= weights.sum(1, keepdims=True)
    return weights


class NoveltyDetector(NamedTuple):
    """The training patterns, whitened. It sees the directions that LDA discards."""

    whitening: Floats
    patterns: Floats
    typical_strength: Floats  # a scalar

    @classmethod
    def fit(cls, response: Floats, labels: Labels) -> "NoveltyDetector":
        flat = pattern(response, 0).reshape(len(response), -1)
        standard, _, spread = standardise(flat)
        within = scatter(standard, labels).within
        sphere = max(np.trace(within) / len(within), 1e-12) * np.eye(len(within))
        root = np.linalg.cholesky(within + NOVELTY_SHRINKAGE * sphere)
        whitening = np.linalg.inv(root).T / spread[:, None]
        whitening /= _extent(flat @ whitening)
        return cls(whitening, flat @ whitening, np.array(np.median(strength(response))))

    def distance(self, response: Floats) -> Floats:
        """To the nearest training pattern. Drift distorts a weak one, so it counts less."""
        points = pattern(response, 0).reshape(len(response), -1) @ self.whitening
        squares = class_distances(points, self.patterns, np.zeros(len(self.patterns), np.intp), 1)
        weight = np.minimum(strength(response) / self.typical_strength, 1)
        distance: Floats = np.sqrt(squares[:, 0]) * weight
        return distance
