"""A model with the memory of the frames so far."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, repeat
from typing import Any, NamedTuple

import msgspec
import numpy as np
from numpy.typing import ArrayLike

from enose.core.reading import Reading, State
from enose.models import snapshot
from enose.models.kernel import entry, layout
from enose.models.kernel.jit import compiled
from enose.models.model import Model
from enose.models.screen import Board, name_faults, set_boards
from enose.models.weights import Array, load_kernel

STATES: tuple[State, ...] = ("air", "odor", "unknown", "fault", "untrained")
DEFAULT_MAX_EXPOSURE_S = 6 * 3600.0
NEW_BASELINE = "a change outlasted max_exposure and is now the baseline"


class Trace(NamedTuple):
    """What the nose said about each of many frames."""

    beliefs: Array  # frames × classes; in a fault, the last belief before it
    states: Array  # indexes STATES
    plane: Array  # frames × 2: the first LDA axes
    novelty: Array  # as last measured
    health: Array
    notices: Array
    detected: Array  # this and the intensity mean nothing in a fault
    intensity: Array
    amounts: Array  # 0 for none; it too means nothing in a fault


def load_step() -> Callable[..., None]:
    """The compiled step: from numba's cache, or compiled into it."""
    step: Callable[..., None] = compiled(entry.enter, *entry.ENTRY_TYPES, nogil=True)
    return step


def _view(field: Array, code: Any) -> Any:
    """A memoryview reads several times faster than a record's field."""
    return field.data.cast("B").cast(code)


def _blank_rows(width: int) -> Iterator[tuple[Array, float]]:
    """Rows for the kernel to fill, with their addresses. A row is cheaper than a new array."""
    block = np.empty((256, width))
    return zip(
        block, (block.ctypes.data + block.itemsize * width * np.arange(256.0)).tolist(), strict=True
    )


def _or_none(column: list[Any], given: Array) -> list[Any]:
    for row in np.flatnonzero(~given).tolist():
        column[row] = None
    return column


class Nose:
    """Turns frames into beliefs and readings. Time comes with the frames: it reads no clock."""

    def __init__(self, model: Model, max_exposure_s: float = DEFAULT_MAX_EXPOSURE_S) -> None:
        self.model = model
        self.slots = [model.channels[index] for index in model.weights.preprocessing.source]
        self._width = len(model.channels)
        self._record = load_kernel(model.weights, model.air)
        self._record["weights"]["max_exposure_s"] = max_exposure_s
        self._record["weights"]["channels"] = self._width
        self._memory = memory = self._record["memory"][0]
        self._frame = memory["frame"][: self._width]
        self._belief = memory["belief"][: len(model.classes)]
        self._health = self._record["screen"]["health"][0, : len(self.slots)]
        names = ("frames", "time_s", "state", "notice_s", "present", "intensity")
        self._frames, self._time_s, self._state, self._notice_s, self._present, self._intensity = (
            _view(self._record["memory"][name], code)
            for name, code in zip(names, "qdqd?d", strict=True)
        )
        self._amount = _view(self._record["memory"]["amount"], "d")
        self._fresh = {part: self._record[part].copy() for part in ("memory", "screen")}
        self._enter, self._address = load_step(), float(self._record.ctypes.data)
        self._blanks = chain.from_iterable(map(_blank_rows, repeat(len(model.classes))))

    def step(self, time_s: float, values: Sequence[float] | Array) -> Array:
        """Take one frame, ordered as `model.channels`. The belief follows `model.classes`."""
        if len(values) != self._width:
            raise ValueError(f"got {len(values)} values for the model's {self._width} channels")
        self._frame[...] = values
        belief, address = next(self._blanks)
        enter = self._enter  # called as a method, it would be looked up anew each time
        enter(self._address, time_s, address)
        return belief

    @property
    def in_fault(self) -> bool:
        """Whether too few channels worked in the last frame."""
        return bool(self._state[0] == layout.FAULT)

    def reading(self) -> Reading:
        """What the nose says about the last frame."""
        if not self._frames[0]:
            return Reading(0, 0.0, "warming_up")
        state, faults = self._state[0], name_faults(self.slots, self._health.tobytes())
        reading = Reading(self._frames[0] - 1, self._time_s[0], STATES[state], faults=faults)
        if state == layout.FAULT:
            return reading
        reading.detected, reading.intensity = self._present[0], self._intensity[0]
        if belief := self._belief.tolist():
            classes = self.model.facts.classes
            reading.confidence = confidence = max(belief)
            reading.belief = dict(zip(classes, belief))  # noqa: B905 (strict is slow)
            if state == layout.ODOR:
                reading.odor = classes[belief.index(confidence)]
                reading.amount = self._amount[0] or None
        if self._notice_s[0] > 0:
            reading.note = NEW_BASELINE
        return reading

    def run(self, times: ArrayLike, values: ArrayLike) -> Trace:
        """`step` through many frames."""
        times, values = (np.ascontiguousarray(array, np.float64) for array in (times, values))
        if times.ndim != 1 or values.shape != (len(times), self._width):
            raise ValueError(f"values must have one row per time and {self._width} columns")
        beliefs = np.empty((len(times), len(self._belief)))
        health = np.empty((len(times), len(self.slots)), np.uint8)
        rows = np.empty((len(times), entry.OUTCOME_COLUMNS))
        rows[:, entry.TIME] = times
        if len(times):
            self._memory["batch"] = len(times), *(a.ctypes.data for a in (values, rows, health))
            self._enter(self._address, 0.0, beliefs.ctypes.data)
        return Trace(
            beliefs=beliefs,
            states=rows[:, entry.STATE].astype(np.int8),
            plane=rows[:, entry.PLANE_X : entry.PLANE_Y + 1],
            novelty=rows[:, entry.NOVELTY],
            health=health,
            notices=rows[:, entry.NOTICE] > 0,
            detected=rows[:, entry.DETECTED] > 0,
            intensity=rows[:, entry.INTENSITY],
            amounts=rows[:, entry.AMOUNT],
        )

    def readings(self, times: ArrayLike, values: ArrayLike) -> list[Reading]:
        """`step` through many frames, and return the reading after each.

        Python code per row would take longer than the step, so the fields are built as columns.
        """
        first, classes = self._frames[0], self.model.classes
        trace = self.run(times, values)
        beliefs = trace.beliefs if classes else np.zeros((len(trace.states), 1))
        answered, named = trace.states != layout.FAULT, trace.states == layout.ODOR
        believed = answered & bool(classes)
        faults: list[dict[str, str]] = [{} for _ in range(len(beliefs))]
        for row in np.flatnonzero(trace.health.any(1)):
            faults[row] = name_faults(self.slots, trace.health[row].tobytes())
        columns: list[Iterable[Any]] = [
            range(first, self._frames[0]),
            np.asarray(times, np.float64).tolist(),
            np.array(STATES, object)[trace.states].tolist(),
            _or_none(np.array([*classes, None], object)[beliefs.argmax(1)].tolist(), named),
            _or_none(beliefs.max(1).tolist(), believed),
            _or_none([*map(dict, map(zip, repeat(classes), beliefs.tolist()))], believed),
            faults,
            _or_none(trace.detected.tolist(), answered),
            _or_none(trace.intensity.tolist(), answered),
            np.where(named & (trace.amounts > 0), trace.amounts, np.array(None)).tolist(),
            np.array([msgspec.UNSET, NEW_BASELINE], object)[
                1 * (trace.notices & answered)
            ].tolist(),
        ]
        return list(map(Reading, *columns))

    def set_boards(self, boards: Sequence[Board]) -> None:
        """Say which channels share a board, and how long they may hold still."""
        for screen in (self._record["screen"][0], self._fresh["screen"][0]):
            set_boards(screen, self.slots, boards, float(self.model.weights.preprocessing.frozen_s))

    def reset(self) -> None:
        """Forget every frame."""
        for part, fresh in self._fresh.items():
            self._record[part] = fresh

    def rebaseline(self) -> None:
        """Declare that the sensors are in clean air now."""
        self._memory["adopt"] = True

    def snapshot(self) -> Array:
        """What the nose has learned of clean air, for `restore`."""
        return snapshot.take(self._memory, len(self.slots))

    def restore(self, saved: Array) -> None:
        """Start afresh, but with this snapshot's clean air. The next frame may be on any clock."""
        snapshot.check(saved, len(self.slots))
        self.reset()
        snapshot.put(saved, self._memory, len(self.slots))

    def take_over(self, other: "Nose") -> None:
        """Start with the clean air of a nose that ran another model on the same sensors."""
        self.reset()
        # A new calibration means new sensors, of which the other's air says nothing.
        if other.model.facts.calibrations == self.model.facts.calibrations:
            snapshot.translate(other._record, other.slots, self._record, self.slots)
