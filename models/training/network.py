"""Fitting the two non-linear layers that may stand in front of the LDA."""

from typing import NamedTuple

import numpy as np

from enose.models.kernel.layout import UNITS
from enose.models.training.settings import SETTINGS
from enose.models.weights import Array

WARM_UP_STEPS = 50
WHITENING_ROWS = 10_000


class Layers(NamedTuple):
    first_layer: Array
    first_bias: Array
    second_layer: Array
    second_bias: Array

    def hidden(self, inputs: Array) -> Array:
        first_layer = np.maximum(inputs @ self.first_layer + self.first_bias, 0)
        hidden: Array = np.maximum(first_layer @ self.second_layer + self.second_bias, 0)
        return hidden


def backpropagate(weights: list[Array], batch: Array, targets: Array, into: list[Array]) -> None:
    """The gradient of the summed cross-entropy. A layer's last row is its bias."""
    activations = [batch]
    for weight in weights[:2]:
        output = activations[-1] @ weight[:-1]
        output += weight[-1]
        activations.append(np.maximum(output, np.zeros_like(output), out=output))
    # Classes × batch, because numpy reduces along the short axis slowly.
    odds = weights[2][:-1].T @ activations[2].T + weights[2][-1][:, None]
    odds = np.exp(np.maximum(odds - odds.max(0), -30))
    error = (odds / odds.sum(0)).T - targets
    ones = np.ones(len(batch), batch.dtype)
    for layer in (2, 1, 0):
        np.matmul(activations[layer].T, error, out=into[layer][:-1])
        np.matmul(ones, error, out=into[layer][-1])
        if layer:
            error = error @ weights[layer][:-1].T
            error *= activations[layer] > 0


def fit_layers(
    inputs: Array, labels: Array, rows: Array, steps: int, rng: np.random.Generator
) -> Layers:
    """Minimise cross-entropy on these rows with AdamW, through a softmax that the LDA replaces."""
    sample = inputs[rows[:WHITENING_ROWS]]
    mean = sample.mean(0)
    sample -= mean
    variances, directions = np.linalg.eigh((sample.T @ sample / len(sample)).astype(np.float64))
    whitening = (directions / np.sqrt(variances.clip(0) + SETTINGS.whitening_floor)).astype("f4")
    whitened = np.empty((len(rows), len(mean)), np.float32)
    for start in range(0, len(rows), WHITENING_ROWS):  # in parts, to spare a small Pi's memory
        part = slice(start, start + WHITENING_ROWS)
        np.matmul(inputs[rows[part]] - mean, whitening, out=whitened[part])

    classes, batch, smoothing = int(labels.max()) + 1, SETTINGS.batch, SETTINGS.label_smoothing
    sizes = (len(mean), UNITS, UNITS, classes)
    # One flat vector, so that Adam takes a few array operations.
    ends = np.cumsum([(sizes[layer] + 1) * sizes[layer + 1] for layer in range(3)])
    flat, gradient, momentum, power, scratch = np.zeros((5, ends[-1]), np.float32)
    weights, gradients = (
        [part.reshape(-1, n) for part, n in zip(np.split(v, ends[:-1]), sizes[1:], strict=True)]
        for v in (flat, gradient)
    )
    for weight in weights:
        weight[:-1] = rng.normal(0, len(weight) ** -0.5, weight[:-1].shape)
    noise = SETTINGS.input_noise * rng.standard_normal((16 * batch, sizes[0]), np.float32)
    targets = (np.eye(classes) * (1 - smoothing) + smoothing / classes).astype(np.float32)
    labels = labels[rows]
    for step, first in enumerate(rng.integers(15 * batch, size=steps)):
        drawn = rng.integers(len(rows), size=batch)
        noisy = whitened.take(drawn, 0)
        noisy += noise[first : first + batch]
        backpropagate(weights, noisy, targets.take(labels.take(drawn), 0), gradients)
        rate = SETTINGS.learning_rate * min(1, (step + 1) / WARM_UP_STEPS) * (1 - step / steps)
        gradient += 1e-12  # keeps an idle unit's momentum from decaying into slow denormals
        momentum += 0.1 * (gradient - momentum)
        power += 0.01 * (gradient * gradient - power)
        np.sqrt(power, out=scratch)
        scratch += 1e-6
        flat *= 1 - rate * SETTINGS.weight_decay
        flat -= rate * (1 - 0.99 ** (step + 1)) ** 0.5 * momentum / scratch
    first_layer = whitening @ weights[0][:-1]
    first_bias = weights[0][-1] - mean @ first_layer
    return Layers(first_layer, first_bias, weights[1][:-1].copy(), weights[1][-1].copy())
