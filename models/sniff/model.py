"""The whole-exposure model, and its verdict."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Annotated, Any, Literal

import msgspec
import numpy as np
from numpy.typing import NDArray

from enose.core.frame import AIR
from enose.core.names import listed
from enose.models.amounts import Curves
from enose.models.exposures import BASELINE_S, MAX_SECONDS, Exposure, UnusableExposure, cut
from enose.models.lda import Floats
from enose.models.ranking import ChannelRank, ChannelTrial
from enose.models.refinement import Flags, NearestNeighbour
from enose.models.sniff import classifier
from enose.models.sniff.classifier import NoveltyDetector

# Below this belief, no one class is more likely than all the others together.
MIN_CONFIDENCE = 0.5
# Lowe's ratio test: a nearest class that is not this much nearer than the second is no match.
MAX_DISTANCE_RATIO = 0.75
# The belief in air falls from 0.9 to 0.1 within a third either side of the quiet strength.
_QUIET_STEEPNESS = 8

Positive = Annotated[float, msgspec.Meta(gt=0)]


def time_spans(seconds: float, points: int) -> tuple[str, ...]:
    edges = np.linspace(0, seconds, points + 1)
    return tuple(f"{start:.4g}–{end:.4g} s" for start, end in pairwise(edges))


class Verdict(msgspec.Struct, tag="verdict", tag_field="type"):
    """Encodes to the socket's message. In state `fault`, `note` says why there is no answer."""

    state: Literal["air", "odor", "unknown", "fault"]
    odor: str | None = None
    confidence: float | None = None
    belief: dict[str, float] | None = None
    faults: dict[str, str] = {}
    amount: float | None = None
    note: str | msgspec.UnsetType = msgspec.UNSET


class SniffFacts(msgspec.Struct, frozen=True):
    """All of a model that is not an array."""

    seconds: Annotated[float, msgspec.Meta(gt=0, le=MAX_SECONDS)]
    channels: tuple[str, ...]
    classes: tuple[str, ...]
    ranking: list[ChannelRank]  # the best first
    trials: list[ChannelTrial]
    accuracy: float
    exposures: int
    share: float  # of the variables that the threshold kept
    premask: bool
    needs_baseline: bool
    temperature: Positive
    quiet_strength: Positive  # anything weaker is air
    faint_strength: Positive  # anything weaker is not named
    novelty_limit: Positive


@dataclass(frozen=True, eq=False)
class SniffModel:
    facts: SniffFacts
    mask: Flags  # channels × time points; only the rows of used channels apply
    # One entry for each used channel.
    knee: Floats
    scale: Floats
    still_limit_s: Floats
    neighbours: NearestNeighbour
    novelty: NoveltyDetector
    curves: Curves | None = None

    baseline_s = BASELINE_S

    @property
    def seconds(self) -> float:
        return self.facts.seconds

    @property
    def channels(self) -> tuple[str, ...]:
        return self.facts.channels

    @property
    def classes(self) -> tuple[str, ...]:
        return self.facts.classes

    @property
    def ranking(self) -> list[ChannelRank]:
        return self.facts.ranking

    @property
    def trials(self) -> list[ChannelTrial]:
        return self.facts.trials

    @property
    def accuracy(self) -> float:
        """The share of held-out exposures, from 0 to 1, whose class had the highest belief."""
        return self.facts.accuracy

    @property
    def used(self) -> tuple[str, ...]:
        return tuple(self.channels[row] for row in self._rows)

    @property
    def _rows(self) -> list[int]:
        return sorted(self.channels.index(rank.name) for rank in self.ranking if rank.used)

    @property
    def mask_columns(self) -> tuple[str, ...]:
        return time_spans(self.seconds, self.mask.shape[1])

    def verdict(self, times: Floats, values: Floats, start_s: float) -> Verdict:
        """Judge the exposure that starts at `start_s`. Values are frames × `channels`."""
        times = np.asarray(times, dtype=np.float64)
        values = np.asarray(values, dtype=np.float64).reshape(len(times), len(self.channels))
        try:
            exposure = self.cut(times, values, start_s)
        except UnusableExposure as error:
            return Verdict("fault", note=str(error))
        if self.facts.needs_baseline and not exposure.has_baseline:
            return Verdict("fault", note="it has no frames of clean air before it for a baseline")
        faults = {
            self.used[row]: "missing" if np.isnan(exposure.still_s[row]) else "stuck"
            for row in np.flatnonzero(~(exposure.still_s <= self.still_limit_s))
        }
        if faults:
            note = listed((f"{name} is {reason}" for name, reason in faults.items()), 5)
            return Verdict("fault", faults=faults, note=note)
        verdict = self.judge(classifier.responses(exposure.points, exposure.baseline, self.knee))
        if self.curves and verdict.odor:
            odor = self.classes.index(verdict.odor)
            verdict.amount = self.curves.amount(odor, self.curve_features(exposure))
        return verdict

    def cut(self, times: Floats, values: Floats, start_s: float) -> Exposure:
        return cut(times, values, start_s, self.seconds, self.mask.shape[1], self._rows)

    def curve_features(self, exposure: Exposure) -> Floats:
        """The level at the sniff's end, its offset from the baseline, and its recent change."""
        response = classifier.responses(exposure.points, exposure.baseline, self.knee).T
        level = np.arcsinh(exposure.points[:, -1] / self.knee)
        return np.array([level, response[-1], response[-1] - response[len(response) // 2]])

    def transferred(self, knee: Floats, gain: Floats, offset: Floats) -> "SniffModel":
        """For a unit on which gain × asinh(value / knee) + offset is this one's level."""
        curves = self.curves and self.curves.transferred(gain, offset)
        return replace(self, knee=knee, scale=self.scale / gain, curves=curves)

    def judge(self, response: Floats) -> Verdict:
        """The verdict on one response: used channels × time points."""
        response, mask = (response / self.scale[:, None])[None], self.mask[self._rows]
        distances = self.neighbours.distances(
            classifier.features(response, mask), len(self.classes)
        )
        belief = classifier.beliefs(distances, self.facts.temperature)[0]
        size = float(classifier.strength(response)[0])
        if AIR in self.classes:
            quiet = 1 / (1 + min(size / self.facts.quiet_strength, 1e3) ** _QUIET_STEEPNESS)
            belief *= 1 - quiet
            belief[self.classes.index(AIR)] += quiet
        best, confidence = self.classes[belief.argmax()], float(belief.max())
        named = dict(zip(self.classes, belief.tolist(), strict=True))
        nearest, second = np.sqrt(np.sort(distances[0])[:2])
        faint = size <= self.facts.faint_strength
        if faint and best != AIR:
            doubt = "the response is too faint to name"
        elif not faint and self.novelty.distance(response)[0] > self.facts.novelty_limit:
            doubt = "the response is unlike every training exposure"
        elif confidence < MIN_CONFIDENCE or (not faint and nearest > MAX_DISTANCE_RATIO * second):
            doubt = "the response lies between trained odors"
        elif best == AIR:
            return Verdict("air", None, confidence, named)
        else:
            return Verdict("odor", best, confidence, named)
        return Verdict("unknown", None, confidence, named, note=doubt)

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        return {
            "facts": np.frombuffer(msgspec.json.encode(self.facts), np.uint8),
            "mask": self.mask,
            "floor": self.knee,
            "scale": self.scale,
            "still_limit_s": self.still_limit_s,
            **self.neighbours._asdict(),
            **self.novelty._asdict(),
            **(vars(self.curves) if self.curves else {}),
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> "SniffModel":
        """The inverse of `to_arrays`. Raises ValueError unless the arrays make a working model."""
        try:
            model = cls(
                msgspec.json.decode(arrays["facts"].tobytes(), type=SniffFacts),
                arrays["mask"],
                arrays["floor"],
                arrays["scale"],
                arrays["still_limit_s"],
                NearestNeighbour(*(arrays[name] for name in NearestNeighbour._fields)),
                NoveltyDetector(*(arrays[name] for name in NoveltyDetector._fields)),
            )
            model._check()
            curves = Curves.from_arrays(arrays, len(model.knee), len(model.classes))
        except (KeyError, IndexError, ValueError, msgspec.DecodeError) as error:
            raise ValueError(f"the sniff model is damaged ({error})") from None
        return replace(model, curves=curves)

    def _check(self) -> None:
        arrays, rows = self.to_arrays(), self._rows
        points, marked = self.mask.shape[1], np.count_nonzero(self.mask[rows]) + 1
        count, axes = self.neighbours.labels.size, self.neighbours.axes.shape[1]
        width = len(rows) * points
        layout = {
            "mask": ("b", len(self.channels), points),
            "floor": ("f", len(rows)),
            "scale": ("f", len(rows)),
            "still_limit_s": ("f", len(rows)),
            "mean": ("f", marked),
            "axes": ("f", marked, axes),
            "exemplars": ("f", count, axes),
            "labels": ("i", count),
            "whitening": ("f", width, width),
            "patterns": ("f", count, width),
            "typical_strength": ("f",),
        }
        for name, expected in layout.items():
            array = arrays[name]
            if (array.dtype.kind, *array.shape) != expected or not (np.abs(array) < 1e100).all():
                raise ValueError(f"its array {name}")
        labels = self.neighbours.labels
        if not (
            width * count
            and 0 <= labels.min() < labels.max() < len(self.classes) == len(set(self.classes))
            and sorted(channel.name for channel in self.ranking) == sorted(set(self.channels))
            and min(self.knee.min(), self.scale.min(), self.novelty.typical_strength) > 1e-100
        ):
            raise ValueError("its parts do not fit together")
