"""The sequential Bayes filter of Monroy and Gonzalez-Jimenez."""

import math

from enose.models.kernel.jit import jitted
from enose.models.kernel.layout import Array
from enose.models.kernel.simd import log


@jitted
def update_belief(
    belief: Array, log_likelihood: Array, classes: int, stay: float, memory: float
) -> int:
    """Bel(c) ∝ L(c) × [p_s Bel(c) + (1 − p_s) / (M − 1) × (1 − Bel(c))]^memory

    A memory of 1 is the published filter. Less forgets, so that frames which repeat each
    other's evidence do not add up to certainty. Returns the most probable class.
    """
    switch = (1 - stay) / (classes - 1)
    best = 0
    for label in range(classes):
        prior = stay * belief[label] + switch * (1 - belief[label])
        belief[label] = log_likelihood[label] + memory * log(max(prior, 1e-300))
    for label in range(classes):
        if belief[label] > belief[best]:
            best = label
    peak, total = belief[best], 0.0
    for label in range(classes):
        belief[label] = math.exp(belief[label] - peak)
        total += belief[label]
    for label in range(classes):
        belief[label] /= total
    return best


def filter_rows(belief: Array, rows: Array, stay: float) -> None:
    """Replace each row of log-likelihoods with the belief after it."""
    for row in range(len(rows)):
        update_belief(belief, rows[row], len(belief), stay, 1.0)
        for label in range(len(belief)):
            rows[row, label] = belief[label]
