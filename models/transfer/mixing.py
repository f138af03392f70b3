"""Direct standardisation of what a gain per channel leaves: sensors differ in selectivity too.

The correction mixes channels, so it goes into the classifier's first layer. There it costs no time,
and no sensor's fault or drift reaches the others' screen or detection.
"""

from dataclasses import replace

import numpy as np

from enose.models.model import Model
from enose.models.standards import Standards
from enose.models.weights import Array

NEIGHBOURS = 8  # of the odor's standards, the nearest in strength, since patterns change with it
RIDGE = 0.02  # keeps two odors that are alike from being pulled apart without bound


def mixed(model: Model, new: Standards) -> Model:
    """A model that has the new unit's gains, with each new pattern acting as its odor's old one."""
    before, _, classifier, _, level_map = model.weights
    assert classifier and level_map and model.standards
    if model.air < 0:  # then no response is known
        return model
    trained = classifier.first_layer if model.trained_layer is None else model.trained_layer

    def responses(standards: Standards) -> tuple[Array, Array]:
        start, end = (before.levels(standards.standard_values[:, at]) for at in (0, 1))
        usable = (standards.standard_labels != model.air) & np.isfinite(end - start).all(1)
        return standards.standard_labels[usable], (end - start)[usable] * level_map.level_gain

    (old_labels, olds), (labels, news), layer = (
        responses(model.standards),
        responses(new),
        trained.copy(),
    )
    for gains, first in zip(before.gain, [0, *(before.strength_inputs + 1)], strict=True):
        kept = np.flatnonzero(gains)
        pairs = [
            _pattern_and_error(
                (olds[old_labels == label] * gains)[:, kept], (response * gains)[kept]
            )
            for label, response in zip(labels, news, strict=True)
            if label in old_labels
        ]
        if pairs and len(kept):
            patterns, errors = map(np.array, zip(*pairs, strict=True))
            overlap = patterns.T @ patterns + RIDGE * np.eye(len(kept))
            rows = layer[first : first + len(kept)]
            rows += np.linalg.solve(overlap, patterns.T @ errors) @ rows
    weights = model.weights._replace(classifier=replace(classifier, first_layer=layer))
    return replace(model, weights=weights, trained_layer=trained)


def _pattern_and_error(olds: Array, new: Array) -> tuple[Array, Array]:
    """The new pattern, and as much of the way to the old as their own scatter does not explain."""
    sizes, size = np.linalg.norm(olds, axis=1) + 1e-30, np.linalg.norm(new) + 1e-30
    nearest = (olds / sizes[:, None])[np.argsort(np.abs(np.log(sizes / size)))[:NEIGHBOURS]]
    error, chance = nearest.mean(0) - new / size, nearest.var(0).sum()
    return new / size, error * max(1 - chance / (error @ error + 1e-30), 0)
