"""Models of format 1, as arrays of the present format.

Their layers fit today's kernel as they are. They hold no responses, so those are estimated from
what the files do hold, and `enose train` gives a model that is surer of them.
"""

import json
from dataclasses import replace

import numpy as np

from enose.core.frame import AIR
from enose.models.kernel.layout import LEVEL, SLOWEST
from enose.models.weights import Array, Responses

# Format 1 scaled each channel to a typical response of one, which makes these sizes.
WEAKEST = 0.5
THRESHOLD_RANGE = (0.05, 0.2)
LIKENESS = 0.7  # a cosine; all odors share one pattern here


def from_format_1(old: dict[str, Array]) -> dict[str, Array]:
    classes = json.loads(old["facts"].tobytes())["classes"]
    count, gain = len(classes), old["gain"]
    responses = Responses.unknown(gain.shape[1])
    if AIR in classes:
        responses = _with_one_pattern(responses, old, classes.index(AIR))
    return {
        **old,
        **vars(responses),
        "owners": np.arange(count),
        "from_baseline": np.array(AIR in classes),
    }


def _with_one_pattern(responses: Responses, old: dict[str, Array], air: int) -> Responses:
    """Most of what the channels do together is their response, on the side that is not air."""
    gain, classes = old["gain"], len(old["usual"])
    kept = gain[SLOWEST] != 0
    direction = np.linalg.eigh(old["precision"][SLOWEST])[1][:, 0]
    pattern = direction * np.sqrt(len(direction))
    # Rows of inputs for that offset and for its opposite, alike on every time scale.
    parts = [np.zeros((2, np.count_nonzero(gain[LEVEL])))]
    for scale in gain[1:]:
        parts += [np.zeros((2, 1)), np.outer([1, -1], pattern[scale != 0])]
    inputs = np.hstack([*parts, np.zeros((2, len(pattern)))])
    hidden = np.maximum(inputs @ old["first_layer"] + old["first_bias"], 0)
    hidden = np.maximum(hidden @ old["second_layer"] + old["second_bias"], 0)
    from_air = np.square(hidden @ old["axes"].T - old["centres"][air]).sum(1)
    odors = np.arange(classes) != air
    response = 1 / np.where(kept, gain[SLOWEST], 1.0)
    return replace(
        responses,
        response_gain=gain[SLOWEST],
        patterns=np.outer(odors, pattern if from_air[0] > from_air[1] else -pattern),
        likeness=np.full(classes, LIKENESS),
        sameness=np.ones(classes),
        start_size=np.array(WEAKEST),
        follows_air=np.array(True),
        weakest=np.full(classes, WEAKEST),
        threshold_range=np.outer(THRESHOLD_RANGE, response) * [np.ones(len(kept)), kept],
    )
