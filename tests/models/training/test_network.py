import numpy as np
import pytest

from enose.models.training.network import backpropagate


def test_the_gradient_matches_finite_differences():
    rng = np.random.default_rng(0)
    weights = [rng.normal(0, 0.5, shape) for shape in [(5, 6), (7, 5), (6, 3)]]
    batch, targets = rng.normal(size=(8, 4)), rng.dirichlet(np.ones(3), 8)

    def loss():
        scores = batch
        for layer, weight in enumerate(weights):
            scores = (np.maximum(scores, 0) if layer else scores) @ weight[:-1] + weight[-1]
        return -(targets * (scores - np.log(np.exp(scores).sum(1, keepdims=True)))).sum()

    gradients = [np.zeros_like(weight) for weight in weights]
    backpropagate(weights, batch, targets, gradients)
    for weight, gradient in zip(weights, gradients, strict=True):
        for index in np.ndindex(weight.shape):
            weight[index] += 1e-6
            above = loss()
            weight[index] -= 2e-6
            below = loss()
            weight[index] += 1e-6
            assert gradient[index] == pytest.approx((above - below) / 2e-6, abs=1e-6)
