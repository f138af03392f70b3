"""What training fits for the kernel, at its true size, and loading that into a kernel record."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import NamedTuple

import numpy as np

from enose.models.amounts import Curves
from enose.models.kernel import layout
from enose.models.kernel.detection import COARSEST
from enose.models.kernel.layout import (
    LEVEL,
    LEVEL_AXES,
    MAX_CENTRES,
    MAX_CONTEXT,
    SCALES,
    UNITS,
    Array,
)
from enose.models.kernel.screen import FROZEN_S

__all__ = ["Array", "Classifier", "Preprocessing", "Responses", "Weights", "load_kernel"]

NEVER = 1e9  # a limit that nothing reaches
_FLAGS = ("follows_air", "from_baseline", "spare_recovery")


@dataclass(frozen=True)
class Preprocessing:
    """From a frame to inputs. Arrays go by slot: the gas channels in use, then the context."""

    source: Array  # each slot's index among the model's channels
    patience_s: Array
    frozen_s: Array
    value_range: Array  # the lowest and the highest value that a working channel can have
    knee: Array  # of the asinh transform
    rest_level: Array  # in clean air
    weather: Array  # context × gases: the change of level per unit of context
    gain: Array  # scales × gases; 0 where the mask drops a variable
    precision: Array  # scales × gases × gases, to predict a left-out channel from the others

    @property
    def gases(self) -> int:
        return int(self.gain.shape[1])

    @property
    def input_count(self) -> int:
        return int(np.count_nonzero(self.gain)) + SCALES - 1 + self.gases

    @property
    def strength_inputs(self) -> Array:
        """Where each time scale's inputs start, which is with its strength."""
        starts: Array = np.cumsum(np.count_nonzero(self.gain, 1)[:-1]) + np.arange(SCALES - 1)
        return starts

    def levels(self, values: Array) -> Array:
        """For rows of all the model's channels: the gas channels' levels, about those at rest."""
        gases = slice(self.gases)
        levels = np.arcsinh(values[:, self.source[gases]] / self.knee[gases])
        away: Array = np.where(np.isfinite(levels), levels - self.rest_level[gases], np.nan)
        return away

    @classmethod
    def untrained(cls, gases: Array) -> "Preprocessing":
        count = len(gases)
        return cls(
            source=gases,
            patience_s=np.zeros(count),
            frozen_s=np.array(FROZEN_S),
            value_range=np.tile([[-1e300], [1e300]], count),
            knee=np.ones(count),
            rest_level=np.zeros(count),
            weather=np.zeros((0, count)),
            gain=np.zeros((SCALES, count)),
            precision=np.zeros((SCALES, 0, 0)),
        )


@dataclass(frozen=True)
class Responses:
    """How the array answers the trained odors, which tells them from drift and from faults."""

    response_gain: Array  # per gas channel: 1 / its typical response
    patterns: Array  # classes × gases, or none: the mean offset from clean air, at a size of 1
    likeness: Array  # per class: the cosine above which an offset has its pattern
    sameness: Array  # and the cosine above which it is that odor and no stranger
    weakest: Array  # per class: the size of a weak exposure
    start_size: Array  # a pattern this large in the first levels is a gas, and no other day's air
    follows_air: Array  # whether exposures began in air, so that an odor is known as a change
    threshold_range: Array  # 2 × gases: bounds on the thresholds that the detector learns, or 0
    level_centre: Array  # the levels of training, as a Gaussian with a few principal axes
    level_axes: Array
    level_limit: Array
    least_spread: Array  # of the values across channels; inputs that float all read alike

    @classmethod
    def unknown(cls, gases: int) -> "Responses":
        return cls(
            response_gain=np.zeros(gases),
            patterns=np.zeros((0, gases)),
            likeness=np.zeros(0),
            sameness=np.zeros(0),
            weakest=np.zeros(0),
            start_size=np.array(NEVER),
            follows_air=np.array(False),
            threshold_range=np.tile([[1e-11], [NEVER]], gases),
            level_centre=np.zeros(gases),
            level_axes=np.zeros((LEVEL_AXES, gases)),
            level_limit=np.array(NEVER),
            least_spread=np.array(0.0),
        )


@dataclass(frozen=True)
class Classifier:
    """From inputs to distances, beliefs and novelty.

    In a linear model the first layer is the LDA projection, and the other layers are empty.
    """

    first_layer: Array
    first_bias: Array
    second_layer: Array
    second_bias: Array
    axes: Array
    centres: Array  # in the LDA space
    owners: Array  # each centre's class
    hidden_means: Array
    whitening: Array
    usual: Array  # the novelty of a known frame: by class, and then by each scale's strength
    usual_slopes: Array
    strength_range: Array
    novelty_limit: Array
    air_strength: Array  # no air in training was further from its baseline
    sharpness: Array
    from_baseline: Array  # whether the slowest change is against the baseline, as in format 1
    spare_recovery: Array  # whether a fading response is exempt from `unknown`

    @property
    def layers(self) -> bool:
        return bool(self.second_layer.size)


@dataclass(frozen=True)
class LevelMap:
    """From a calibrated unit's levels to those of the unit that was trained on, per gas channel."""

    level_gain: Array
    level_offset: Array


class Weights(NamedTuple):
    preprocessing: Preprocessing
    responses: Responses
    classifier: Classifier | None = None
    curves: Curves | None = None
    level_map: LevelMap | None = None

    def arrays(self) -> dict[str, Array]:
        return {f.name: getattr(part, f.name) for part in self if part for f in fields(part)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], channels: int, classes: int) -> "Weights":
        """Raise ValueError unless the arrays fit together, since the kernel checks no index."""
        before = Preprocessing(*(arrays[field.name] for field in fields(Preprocessing)))
        responses = Responses(*(arrays[field.name] for field in fields(Responses)))
        classifier = Classifier(*(arrays[field.name] for field in fields(Classifier)))
        level_map = None
        if "level_gain" in arrays:
            level_map = LevelMap(arrays["level_gain"], arrays["level_offset"])
        weights = cls(before, responses, classifier, level_map=level_map)
        slots, gases, odors = len(before.source), before.gases, len(responses.patterns)
        (centres, axes), hidden = classifier.centres.shape, UNITS * classifier.layers
        shapes = {
            **dict.fromkeys(("source", "patience_s", "knee", "rest_level"), (slots,)),
            "value_range": (2, slots),
            "weather": (slots - gases, gases),
            "gain": (SCALES, gases),
            "precision": (SCALES, gases, gases),
            **dict.fromkeys(
                ("response_gain", "level_centre", "level_gain", "level_offset"), (gases,)
            ),
            "patterns": (min(odors, classes), gases),
            **dict.fromkeys(("likeness", "sameness", "weakest"), (odors,)),
            "threshold_range": (2, gases),
            "level_axes": (LEVEL_AXES, gases),
            "first_layer": (before.input_count, hidden or axes),
            "first_bias": (hidden or axes,),
            "second_layer": (hidden, hidden),
            "second_bias": (hidden,),
            "axes": (axes, hidden),
            "centres": (min(centres, MAX_CENTRES), min(axes, UNITS)),
            "owners": (centres,),
            "hidden_means": (classes, hidden),
            "whitening": (classes, hidden, hidden),
            **dict.fromkeys(("usual", "novelty_limit"), (classes,)),
            **dict.fromkeys(("usual_slopes", "strength_range"), (2, SCALES)),
        }
        for name, array in weights.arrays().items():
            kind = "i" if name in ("source", "owners") else "b" if name in _FLAGS else "f"
            if array.shape != shapes.get(name, ()) or array.dtype.kind != kind:
                raise ValueError(f"{name} has the wrong shape or type")
            largest = np.inf if name in ("knee", "rest_level", "value_range") else 1e12
            if not (np.abs(array, dtype=np.float64) < largest).all():
                raise ValueError(f"{name} is out of range")
        sources = set(before.source.tolist())
        if not (0 < gases <= slots == len(sources) <= gases + MAX_CONTEXT):
            raise ValueError("source has the wrong length")
        if not sources <= set(range(channels)) or set(classifier.owners) != set(range(classes)):
            raise ValueError("source or owners is out of range")
        positive = (
            before.knee,
            responses.weakest,
            responses.threshold_range[0],
            classifier.sharpness,
        )
        if any((array <= 0).any() for array in positive):
            raise ValueError("a knee, a size or the sharpness is not positive")
        np.linalg.cholesky(before.precision)
        return weights._replace(curves=Curves.from_arrays(arrays, gases, classes))


def load_kernel(fitted: Weights, air: int) -> Array:
    """A kernel record, ready for its first frame. `air` is the clean class, or -1."""
    record = layout.allocate(layout.NOSE)
    weights, memory, screen = (record[part][0] for part in ("weights", "memory", "screen"))
    weights["level_gain"], weights["curve_of"], arrays = 1.0, -1, fitted.arrays()
    for curve, odor in enumerate(arrays.pop("curve_odors", ())):
        weights["curve_of"][odor] = curve
    for name, array in arrays.items():
        part = screen if name in layout.Screen.__annotations__ else weights
        if array.ndim:
            part[name][tuple(map(slice, array.shape))] = array
        else:
            part[name] = array
    for scale, gains in enumerate(fitted.preprocessing.gain):
        kept = np.flatnonzero(gains)
        weights["kept"][scale, : len(kept)] = kept
        weights["kept_count"][scale] = len(kept)
    weights["gases"], weights["air"] = fitted.preprocessing.gases, air
    weights["pattern_count"], weights["max_exposure_s"] = len(fitted.responses.patterns), NEVER
    weights["level_influence"] = 1 / np.maximum(1 - np.square(weights["level_axes"]).sum(0), 1e-6)
    screen["count"] = len(fitted.preprocessing.source)
    weights["lanes"] = -(-screen["count"] // layout.VECTOR) * layout.VECTOR
    screen["value"] = memory["time_s"] = np.nan
    screen["outside"] = True  # a first value has no median to hide behind
    memory["reference"][LEVEL], memory["resolution"] = weights["rest_level"], COARSEST
    if classifier := fitted.classifier:
        weights["centre_count"], weights["axis_count"] = classifier.centres.shape
        weights["classes"], weights["layers"] = len(classifier.usual), classifier.layers
        memory["belief"] = 1 / len(classifier.usual)
    return record
