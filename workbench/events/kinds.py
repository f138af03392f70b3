"""Which events are alike: those in which the sensors moved in the same proportions."""

import math
import statistics
from collections.abc import Sequence
from pathlib import Path
from string import ascii_uppercase
from typing import NamedTuple

import msgspec

from enose.core.atomic import atomic_write
from enose.core.errors import UserError
from enose.core.frame import is_context

KINDS = "kinds.json"
MAX_KINDS = 200  # the one that has been away longest makes room
CLEAR = 3.0  # a change counts from this many times the air's own spread
ALIKE = 0.3  # the largest distance within a kind: about 30% for a typical sensor
PEAK_POWER = 4  # a row weighs as its intensity to this power, so the recovery hardly counts
LEVEL_SHARE, LEVEL_ROWS = 1 / 3, 10  # of the air, the end counts: its start may be a recovery


class Change(NamedTuple):
    size: float  # from clean air: the logarithm of the ratio, for a channel that is positive
    noise: float


Pattern = dict[str, Change]


class Response:
    """How far each gas channel is from the air before, around the peak."""

    def __init__(self, channels: Sequence[str], air: Sequence[Sequence[float]]) -> None:
        self._air: dict[int, tuple[str, float, float]] = {}
        air = air[-max(LEVEL_ROWS, round(LEVEL_SHARE * len(air))) :]
        for column, name in enumerate(channels):
            known = [row[column] for row in air if math.isfinite(row[column])]
            if known and not is_context(name):
                level = statistics.median(known)
                # From the median, since the response has begun before it is detected.
                spread = 1.5 * statistics.median(abs(value - level) for value in known)
                self._air[column] = name, level, spread
        self._means = dict.fromkeys(self._air, 0.0)
        self._weights = dict.fromkeys(self._air, 0.0)

    def add(self, values: Sequence[float], intensity: float) -> None:
        weight = min(max(intensity, 1e-9), 1e30) ** PEAK_POWER
        for column, mean in self._means.items():
            if math.isfinite(values[column]):
                self._weights[column] += weight
                self._means[column] += (values[column] - mean) * (weight / self._weights[column])

    def pattern(self) -> Pattern:
        pattern = {}
        for column, (name, level, spread) in self._air.items():
            mean = self._means[column]
            change = Change(mean - level, spread)
            if min(level, mean) > CLEAR * spread:
                change = Change(math.log(mean) - math.log(level), spread / level)
            if self._weights[column] and all(abs(number) < 1e100 for number in change):
                pattern[name] = change
        # A slow onset passes for the air's own spread, yet something was detected.
        best = max((abs(size) / (noise + 1e-100) for size, noise in pattern.values()), default=0)
        trust = min(1.0, best / (2 * CLEAR))
        return {name: Change(size, noise * trust) for name, (size, noise) in pattern.items()}


def distance(one: Pattern, other: Pattern) -> float:
    """The typical relative difference per sensor, once both are scaled to one strength.

    Each sensor is judged by its own size, so a polymer's 1% counts as much as a MOX sensor's 200%.
    """
    pairs = [(one[name], other[name]) for name in one if name in other]
    pairs = [pair for pair in pairs if any(map(_is_clear, pair))]
    ratios = [abs(a.size / b.size) for a, b in pairs if _is_clear(a) and _is_clear(b)]
    if not ratios:
        return math.inf
    gain = statistics.median(ratios)
    differences = [
        (a.size - gain * b.size)
        / math.hypot(
            max(abs(a.size), gain * abs(b.size)), CLEAR * a.noise, CLEAR * gain * b.noise, 1e-100
        )
        for a, b in pairs
    ]
    return math.hypot(*differences) / math.sqrt(len(differences))


def _is_clear(change: Change) -> bool:
    return abs(change.size) > CLEAR * change.noise


def _clarity(pattern: Pattern) -> int:
    return sum(map(_is_clear, pattern.values()))


class _Known(msgspec.Struct):
    founded: int = 0
    patterns: dict[str, Pattern] = {}  # the latest seen comes last


class Kinds:
    """An event keeps its kind for good, so a kind outlives the events that were deleted."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / KINDS
        try:
            self._known = msgspec.json.decode(self._path.read_bytes(), type=_Known)
        except FileNotFoundError:
            self._known = _Known()
        except ValueError as error:
            raise UserError(f"{self._path} is damaged ({error}). Delete it.") from None

    def nearest(self, pattern: Pattern) -> str | None:
        distances = {kind: distance(pattern, known) for kind, known in self._known.patterns.items()}
        return min(
            (k for k in distances if distances[k] <= ALIKE), key=distances.__getitem__, default=None
        )

    def join(self, pattern: Pattern) -> str:
        """The nearest kind, or a new one. Empty where no sensor can be seen to have moved."""
        if not _clarity(pattern):
            return ""
        patterns, kind = self._known.patterns, self.nearest(pattern)
        if not kind:
            self._known.founded += 1
            kind = _letters(self._known.founded)
        # The clearest stands for its kind, since a faint pattern is like too many others.
        patterns[kind] = max(patterns.pop(kind, pattern), pattern, key=_clarity)
        if len(patterns) > MAX_KINDS:
            del patterns[next(iter(patterns))]
        with atomic_write(self._path) as file:
            file.write(msgspec.json.encode(self._known))
        return kind


def _letters(number: int) -> str:
    """A, B, ..., Z, AA, so that a kind is not taken for an event's number."""
    before, last = divmod(number - 1, len(ascii_uppercase))
    return (_letters(before) if before else "") + ascii_uppercase[last]
