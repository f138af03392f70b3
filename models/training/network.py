"""Fitting the two non-linear layers that stand in front of the LDA."""

from typing import NamedTuple

import numpy as np

from enose.models.kernel.layout import UNITS
from enose.models.weights import Array

BATCH = 256
LEARNING_RATE = 4e-3
WEIGHT_DECAY = 0.05
INPUT_NOISE = 0.1
# Odors differ in small parts of a pattern. Whitening brings those out, down to this variance.
WHITENING_FLOOR = 0.03
# Soft targets pull each class into one tight cluster, which is what the LDA and novelty need.
LABEL_SMOOTHING = 0.02


class Layers(NamedTuple):
    first_layer: Array
    first_bias: Array
    second_layer: Array
    second_bias: Array

    def hidden(self, inputs: Array) -> Array:
        first_layer = np.maximum(inputs @ self.first_layer + self.first_bias, 0)
        hidden: Array = np.maximum(first_layer @ self.second_layer + self.second_bias, 0)
        return hidden


def fit_layers(
    inputs: Array, labels: Array, classes: int, steps: int, rng: np.random.Generator
) -> Layers:
    """Minimise cross-entropy with AdamW, through a softmax layer that the LDA then replaces."""
    mean = inputs.mean(0)
    centred = inputs - mean
    variances, directions = np.linalg.eigh((centred.T @ centred / len(inputs)).astype(np.float64))
    whitening = (directions / np.sqrt(variances.clip(0) + WHITENING_FLOOR)).astype(np.float32)
    whitened = centred @ whitening
    del centred

    sizes = (inputs.shape[1], UNITS, UNITS, classes)
    # One flat vector, so that Adam takes a few array operations. A layer's last row is its bias.
    ends = np.cumsum([(sizes[layer] + 1) * sizes[layer + 1] for layer in range(3)])
    flat, gradient, momentum, power, scratch = np.zeros((5, ends[-1]), np.float32)
    weights, gradients = (
        [
            part.reshape(-1, size)
            for part, size in zip(np.split(v, ends[:-1]), sizes[1:], strict=True)
        ]
        for v in (flat, gradient)
    )
    for weight in weights:
        weight[:-1] = rng.normal(0, len(weight) ** -0.5, weight[:-1].shape)
    noise = INPUT_NOISE * rng.standard_normal((16 * BATCH, sizes[0]), np.float32)
    targets = (np.eye(classes) * (1 - LABEL_SMOOTHING) + LABEL_SMOOTHING / classes).astype("f4")
    ones, zeros = np.ones(BATCH, np.float32), [np.zeros((BATCH, n), "f4") for n in sizes[1:3]]
    batches = rng.integers(len(inputs), size=(steps, BATCH))
    for step, first in enumerate(rng.integers(15 * BATCH, size=steps)):
        activations = [whitened.take(batches[step], 0)]
        activations[0] += noise[first : first + BATCH]
        for weight, zero in zip(weights[:2], zeros, strict=True):
            output = activations[-1] @ weight[:-1]
            output += weight[-1]
            activations.append(np.maximum(output, zero, out=output))
        # Classes × batch, because numpy reduces along the short axis slowly.
        odds = weights[2][:-1].T @ activations[2].T + weights[2][-1][:, None]
        odds = np.exp(np.maximum(odds - odds.max(0), -30))
        error = (odds / odds.sum(0)).T - targets.take(labels.take(batches[step]), 0)
        for layer in (2, 1, 0):
            np.matmul(activations[layer].T, error, out=gradients[layer][:-1])
            np.matmul(ones, error, out=gradients[layer][-1])
            if layer:
                error = error @ weights[layer][:-1].T
                error *= activations[layer] > 0
        rate = LEARNING_RATE * min(1, (step + 1) / 50) * (1 - step / steps)
        gradient += 1e-12  # keeps an idle unit's momentum from decaying into slow denormals
        momentum += 0.1 * (gradient - momentum)
        power += 0.01 * (gradient * gradient - power)
        np.sqrt(power, out=scratch)
        scratch += 1e-6
        flat *= 1 - rate * WEIGHT_DECAY
        flat -= rate * (1 - 0.99 ** (step + 1)) ** 0.5 * momentum / scratch
    first_layer = whitening @ weights[0][:-1]
    return Layers(
        first_layer,
        weights[0][-1] - mean @ first_layer,
        weights[1][:-1].copy(),
        weights[1][-1].copy(),
    )
