"""Fitting the projection: the non-linear layers, the LDA behind them, and each class's shape."""

from typing import NamedTuple

import numpy as np

from enose.models.kernel.layout import UNITS
from enose.models.kernel.projection import NEAR
from enose.models.lda import discriminants, scatter
from enose.models.training.network import fit_layers
from enose.models.weights import Array, Front, Head

SHRINKAGE = 0.01
SHAPE_FLOOR = 0.01
FIRST_SHARPNESS = 2.0
LDA_ROWS = 20_000
FAR = 1e3


class Fit(NamedTuple):
    head: Head  # not yet calibrated, so nothing is unknown to it
    strangeness: Array  # of training rows
    labels: Array
    strength: Array  # against the baseline


def fit_head(
    front: Front, inputs: Array, labels: Array, classes: int, steps: int, rng: np.random.Generator
) -> Fit:
    """Rows labelled `classes` are made-up strangers. They shape the axes, and are no class."""
    layers = fit_layers(inputs, labels, classes + 1, steps, rng)
    _, firsts = np.unique(labels, return_index=True)
    rows = np.union1d(firsts, np.arange(min(LDA_ROWS, len(labels))))
    inputs, labels = inputs[rows], labels[rows]
    hidden = layers.hidden(inputs)
    found = scatter(hidden, labels)
    axes = np.zeros((min(classes, UNITS), UNITS))
    fitted = discriminants(found, SHRINKAGE).axes.T
    axes[: len(fitted)] = fitted
    known = labels < classes
    inputs, hidden, labels = inputs[known], hidden[known], labels[known]
    # A class that a fold lacks gets a centre that nothing comes near.
    centres = np.full((classes, len(axes)), FAR)
    means, whitening = np.zeros((classes, UNITS)), np.zeros((classes, UNITS, UNITS))
    floor = (SHAPE_FLOOR * np.trace(found.within) / UNITS + 1e-9) * np.eye(UNITS)
    remoteness = np.zeros(len(labels))
    for label, mean in zip(np.unique(labels), found.means, strict=False):
        offsets = hidden[labels == label] - mean
        root = np.linalg.inv(np.linalg.cholesky(offsets.T @ offsets / len(offsets) + floor)).T
        own = np.square(offsets @ root).sum(1)
        typical = max(np.median(own), 1e-3)
        means[label], centres[label], whitening[label] = mean, axes @ mean, root / typical**0.5
        distance = np.square(offsets @ axes.T).mean(1)
        remoteness[labels == label] = np.log((own / typical + NEAR) * (distance + NEAR))

    strengths = front.strengths(inputs)
    strength_range = np.quantile(strengths, [0.005, 0.995], axis=0).astype(np.float64)
    strengths = strengths.clip(*strength_range)
    terms = np.hstack([np.eye(classes)[labels], strengths, strengths**2])
    usual = np.linalg.solve(terms.T @ terms + np.eye(terms.shape[1]), terms.T @ remoteness)
    head = Head(
        *layers,
        axes=axes.astype(np.float32),
        centres=centres.astype(np.float32),
        hidden_means=means.astype(np.float32),
        whitening=whitening.astype(np.float32),
        usual=usual[:classes],
        usual_slopes=usual[classes:].reshape(2, -1),
        strength_range=strength_range,
        novelty_limit=np.full(classes, FAR),
        air_strength=np.array(FAR),
        sharpness=np.array(max(FIRST_SHARPNESS, len(axes) / 4)),
        spare_recovery=np.array(False),
    )
    return Fit(head, remoteness - terms @ usual, labels, strengths[:, -1])
