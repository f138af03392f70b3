"""From inputs to distances: the layers, if the model has them, and then the LDA projection."""

import math

import numpy as np

from enose.models.kernel.jit import jitted
from enose.models.kernel.layout import SCALES, UNITS, Nose
from enose.models.kernel.simd import add_product

FAR = 1e3  # no frame comes near a centre or a limit this far out
NEAR = 0.1  # squared distances below this are all alike


@jitted
def project(nose: Nose, input_count: int) -> None:
    """point = inputs W₁ + b₁, or with layers axes · relu(relu(inputs W₁ + b₁) W₂ + b₂)"""
    weights, memory = nose.weights, nose.memory
    for unit in range(UNITS):
        memory.point[unit] = weights.first_bias[unit]
    add_product(memory.point, memory.inputs, weights.first_layer, input_count)
    if not weights.layers:
        return
    for unit in range(UNITS):
        memory.first_layer[unit] = max(memory.point[unit], np.float32(0))
        memory.hidden[unit] = weights.second_bias[unit]
    add_product(memory.hidden, memory.first_layer, weights.second_layer, UNITS)
    for unit in range(UNITS):
        memory.hidden[unit] = max(memory.hidden[unit], np.float32(0))
        memory.point[unit] = 0  # distances run over all units, so that they vectorise
    for axis in range(weights.axis_count):
        total = np.float32(0)
        for unit in range(UNITS):
            total += weights.axes[axis, unit] * memory.hidden[unit]
        memory.point[axis] = total


@jitted
def measure_distances(nose: Nose) -> None:
    """distance_k = |point − centre|² per axis, for the nearest of the class's centres"""
    weights, memory = nose.weights, nose.memory
    for label in range(weights.classes):
        memory.distance[label] = math.inf
    for centre in range(weights.centre_count):
        total = np.float32(0)
        for axis in range(UNITS):
            total += (memory.point[axis] - weights.centres[centre, axis]) ** 2
        label = weights.owners[centre]
        memory.distance[label] = min(total / weights.axis_count, memory.distance[label])


@jitted
def novelty(nose: Nose, label: int) -> float:
    """How far the frame lies from a class, in the LDA space and under the class's own covariance.

    Each distance misses other odors, so this is the logarithm of their product. Weak and steady
    responses always lie further out, so what is usual at the frame's strengths is taken off.
    """
    weights, memory = nose.weights, nose.memory
    own = np.float32(0)
    if weights.layers:
        for unit in range(UNITS):
            memory.offset[unit] = memory.hidden[unit] - weights.hidden_means[label, unit]
            memory.whitened[unit] = 0
        add_product(memory.whitened, memory.offset, weights.whitening[label], UNITS)
        for unit in range(UNITS):
            own += memory.whitened[unit] ** 2
    usual: float = weights.usual[label]
    for scale in range(SCALES):
        low, high = weights.strength_range[0, scale], weights.strength_range[1, scale]
        strength = min(max(memory.strength[scale], low), high)
        slopes = weights.usual_slopes
        usual += strength * (slopes[0, scale] + strength * slopes[1, scale])
    return math.log((own + NEAR) * (memory.distance[label] + NEAR)) - usual
