"""The kernel's memory: one record, so that a call from Python passes a single argument.

Each class describes a record, for numpy and for the type checker at once. Every array has its
largest size, and a model fills the leading corner. Pages that no model touches cost nothing.
Arrays go by slot: the gas channels in use, then the context ones.
"""

import mmap
from typing import Annotated, Any, get_args

import numba
import numpy as np
from numpy.typing import NDArray

from enose.core.limits import MAX_CHANNELS, MAX_CLASSES

Array = NDArray[Any]

SCALE_NAMES = ("level", "2 s", "8 s", "32 s", "300 s")
SCALES = len(SCALE_NAMES)
# The rows of the references. All but the baseline feed the classifier.
LEVEL, FASTEST, FAST, SLOW, SLOWEST, BASELINE, REFERENCES = range(SCALES + 2)
UNITS = 64  # in each layer, and the most axes that the LDA has
MAX_CONTEXT = 4
MAX_INPUTS = (SCALES + 1) * MAX_CHANNELS + SCALES
MAX_CENTRES = 2 * MAX_CLASSES
LEVEL_AXES = 6
VECTOR = 8
CURVE_SCALES = (LEVEL, BASELINE, SLOW)  # the changes that a response curve reads
CURVE_KNOTS = 10

WORKING, MISSING, STUCK, OUT_OF_RANGE = range(4)
AIR, ODOR, UNKNOWN, FAULT, UNTRAINED = range(5)

_C, _K = MAX_CHANNELS, MAX_CLASSES
_CACHE_LINE = 64
PerSlot = Annotated[Array, ("f8", _C)]
SlotCounts = Annotated[Array, ("i8", _C)]
SlotFlags = Annotated[Array, ("u1", _C)]
Matrix = Annotated[Array, ("f8", (SCALES, _C))]
PerClass = Annotated[Array, ("f8", _K)]
PerUnit = Annotated[Array, ("f4", UNITS)]


class Screen:
    count: int
    patience_s: PerSlot  # how long a channel may hold still; 0 until that is known
    frozen_s: PerSlot  # how long it may hold still together with the rest of its board
    least_s: PerSlot  # what the configuration or the board's rate allows in any case
    board: SlotCounts
    value_range: Annotated[Array, ("f8", (2, _C))]
    outside: SlotFlags
    value: PerSlot
    still_s: PerSlot
    still_frames: SlotCounts
    longest_s: PerSlot
    changes: SlotCounts
    health: SlotFlags


class Weights:
    """What training fits: see weights.py. What the step streams through starts on a cache line."""

    first_layer: Annotated[Array, ("f4", (MAX_INPUTS, UNITS))]
    second_layer: Annotated[Array, ("f4", (UNITS, UNITS))]
    axes: Annotated[Array, ("f4", (UNITS, UNITS))]
    whitening: Annotated[Array, ("f4", (_K, UNITS, UNITS))]
    first_bias: PerUnit
    second_bias: PerUnit
    hidden_means: Annotated[Array, ("f4", (_K, UNITS))]
    centres: Annotated[Array, ("f4", (MAX_CENTRES, UNITS))]
    owners: Annotated[Array, ("i8", MAX_CENTRES)]
    usual: PerClass
    usual_slopes: Annotated[Array, ("f8", (2, SCALES))]
    strength_range: Annotated[Array, ("f8", (2, SCALES))]
    novelty_limit: PerClass
    air_strength: float
    sharpness: float
    spare_recovery: bool
    from_baseline: bool

    precision: Annotated[Array, ("f8", (SCALES, _C, _C))]
    gain: Matrix
    knee: PerSlot
    level_gain: PerSlot
    level_offset: PerSlot
    rest_level: PerSlot
    weather: Annotated[Array, ("f8", (MAX_CONTEXT, _C))]

    response_gain: PerSlot
    patterns: Annotated[Array, ("f8", (_K, _C))]
    likeness: PerClass
    sameness: PerClass
    weakest: PerClass
    start_size: float
    follows_air: bool
    threshold_range: Annotated[Array, ("f8", (2, _C))]
    level_centre: PerSlot
    level_axes: Annotated[Array, ("f8", (LEVEL_AXES, _C))]
    level_influence: PerSlot
    level_limit: float
    least_spread: float

    curve_slopes: Annotated[Array, ("f8", (_K, 2, len(CURVE_SCALES), _C))]
    curve_knots: Annotated[Array, ("f8", (_K, 2, CURVE_KNOTS))]
    curve_sizes: Annotated[Array, ("f8", (_K, 2))]
    curve_powers: PerClass

    # Derived from the rest when a model is loaded.
    source: SlotCounts
    kept: Annotated[Array, ("i8", (SCALES, _C))]
    kept_count: Annotated[Array, ("i8", SCALES)]
    curve_of: Annotated[Array, ("i8", _K)]  # each class's curve, or -1
    channels: int
    gases: int
    lanes: int  # the slots, rounded up to whole vectors; weights are 0 past the gases
    classes: int
    centre_count: int
    axis_count: int
    pattern_count: int
    layers: bool
    air: int
    max_exposure_s: float


class Memory:
    """What a frame leaves for the next."""

    first_layer: PerUnit
    hidden: PerUnit
    point: PerUnit
    offset: PerUnit
    whitened: PerUnit
    inputs: Annotated[Array, ("f4", MAX_INPUTS)]
    frame: PerSlot
    batch: Annotated[Array, ("i8", 4)]  # rows, and the addresses of values, outcomes and health
    window: Annotated[Array, ("f8", (2, _C))]
    samples: SlotCounts
    median: PerSlot
    level: PerSlot
    reference: Annotated[Array, ("f8", (REFERENCES, _C))]
    change: Annotated[Array, ("f8", (REFERENCES, _C))]
    scaled: Matrix
    strength: Annotated[Array, ("f8", SCALES)]  # the level's place says whether a channel is out
    anchored: SlotFlags
    imputed_s: PerSlot
    left_out: SlotFlags
    distance: PerClass
    log_likelihood: PerClass
    belief: PerClass
    frames: int
    run_frames: int  # those that were no fault
    time_s: float
    step_s: float  # the last interval, with a gap cut short
    idle_s: float  # since the last frame that was no fault
    after_gap: bool
    primed: bool  # the belief is about the last few seconds

    # detection.py
    noise: PerSlot
    wander: PerSlot
    resolution: PerSlot
    reviewed_level: PerSlot
    sensitivity: PerSlot  # 1 / threshold
    unreviewed_s: float
    learned: int  # how many frames of air the noise and the wander are from
    learned_s: float
    air_s: float  # the baseline's age
    quiet_s: float  # since anything was detected
    rest_s: float  # since the signal last moved
    intensity: float
    peak_intensity: float
    detected: bool
    adopt: bool  # the present level is to become the baseline

    # presence.py and plausibility.py
    anchor: PerSlot  # the baseline as it was before an odor's pattern began to creep in
    knock: PerSlot  # the part of the offset that has come to rest with no odor's pattern
    compared: PerSlot
    counted: PerSlot
    cosines: PerClass
    level_fit: PerSlot
    level_distance: float
    exposure_s: float  # towards max_exposure
    notice_s: float
    vouched_s: float  # by how much the baseline has read as air rather than as anything else
    started: bool
    like_air: bool  # the levels are such as air had in training
    guessed: bool  # the first levels were no air, so the baseline is not to be trusted
    odorous: bool  # the offset has a trained odor's pattern
    lasting_odor: bool
    named: bool  # this detection has been named while the signal rested
    foreign: bool  # there is a knock
    opposite: bool  # and it is an odor's opposite

    # recovery.py and decision.py
    leaving: int  # the class whose response is fading
    fading: bool
    recovering: bool
    novelty: float
    mismatch: float
    present: bool  # a reading's `detected`: by the signal, or by the classifier
    amount: float  # 0 for none
    best: int
    state: int


class Nose:
    weights: Weights
    memory: Memory
    screen: Screen
    regression: Annotated[Array, ("f8", (SCALES, _C, _C))]


def _dtype(kind: Any) -> np.dtype[Any]:
    if get_args(kind):
        described: np.dtype[Any] = np.dtype(get_args(kind)[1])
        return described
    if kind in (bool, int, float):
        return np.dtype({bool: "?", int: "i8", float: "f8"}[kind])
    fields = [(name, _dtype(field)) for name, field in kind.__annotations__.items()]
    size = np.dtype(fields, align=True).itemsize
    return np.dtype([*fields, ("padding", "u1", -size % _CACHE_LINE)], align=True)


SCREEN, NOSE = _dtype(Screen), _dtype(Nose)


def allocate(record: np.dtype[np.void]) -> NDArray[np.void]:
    """One zeroed record, on small pages: numpy would ask for huge ones, and so use them all."""
    return np.frombuffer(mmap.mmap(-1, record.itemsize, mmap.MAP_PRIVATE), record)


def array_type(element: Any, dimensions: int = 1) -> Any:
    """numba's type for a C-ordered array."""
    return numba.types.Array(numba.from_dtype(np.dtype(element)), dimensions, "C")
