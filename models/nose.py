"""A model with the memory of the frames so far."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import msgspec
import numpy as np
from numpy.typing import ArrayLike

from enose.core.reading import Reading, State
from enose.models.kernel import entry, layout
from enose.models.kernel.jit import compiled
from enose.models.kernel.layout import BASELINE, LEVEL
from enose.models.model import Model
from enose.models.screen import name_faults
from enose.models.weights import Array, load_kernel

STATES: tuple[State, ...] = ("air", "odor", "unknown", "fault")
DEFAULT_MAX_EXPOSURE_S = 6 * 3600.0
NEW_BASELINE = "a change outlasted max_exposure and is now the baseline"


class Trace(NamedTuple):
    """What the nose said about each of many frames."""

    beliefs: Array  # frames × classes; in a fault, the last belief before it
    states: Array  # indexes STATES
    plane: Array  # frames × 2: the first LDA axes
    strangeness: Array
    health: Array
    notices: Array


def load_step() -> Callable[..., None]:
    """The compiled step: from numba's cache, or compiled into it."""
    step: Callable[..., None] = compiled(entry.enter, *entry.ENTRY_TYPES, nogil=True)
    return step


def _view(field: Array, code: Any) -> Any:
    """A memoryview reads several times faster than a record's field."""
    return field.data.cast("B").cast(code)


class Nose:
    """Turns frames into beliefs and readings. Time comes with the frames: it reads no clock."""

    def __init__(self, model: Model, max_exposure_s: float = DEFAULT_MAX_EXPOSURE_S) -> None:
        self.model = model
        self._width = len(model.channels)
        self._slots = [model.channels[index] for index in model.front.source]
        self._record = load_kernel(model.front, model.head, model.air)
        self._record["weights"]["max_exposure_s"] = max_exposure_s
        self._record["weights"]["channels"] = self._width
        self._memory = memory = self._record["memory"][0]
        self._frame = memory["frame"][: self._width]
        self._belief = memory["belief"][: len(model.classes)]
        self._health = self._record["screen"]["health"][0, : len(self._slots)]
        self._frames, self._time_s, self._state, self._notice_s = (
            _view(self._record["memory"][name], code)
            for name, code in zip(("frames", "time_s", "state", "notice_s"), "qdqd", strict=True)
        )
        self._fresh = {part: self._record[part].copy() for part in ("memory", "screen")}
        self._enter = load_step()

    def step(self, time_s: float, values: Sequence[float] | Array) -> Array:
        """Take one frame, ordered as `model.channels`. The belief follows `model.classes`."""
        if len(values) != self._width:
            raise ValueError(f"got {len(values)} values for the model's {self._width} channels")
        self._frame[...] = values
        self._enter(self._record, time_s, 0, 0, 0, 0, 0)
        belief: Array = self._belief.copy()
        return belief

    def reading(self) -> Reading:
        """What the nose says about the last frame."""
        if not self._frames[0]:
            return Reading(0, 0.0, "warming_up")
        return self._reading(
            self._frames[0] - 1,
            self._time_s[0],
            self._state[0],
            self._belief.tolist(),
            name_faults(self._slots, self._health.tobytes()),
            self._notice_s[0] > 0,
        )

    def _reading(
        self,
        seq: int,
        time_s: float,
        state: int,
        belief: list[float],
        faults: dict[str, str],
        notice: bool,
    ) -> Reading:
        if state == layout.FAULT:
            return Reading(seq, time_s, "fault", faults=faults)
        classes, confidence = self.model.facts.classes, max(belief)
        odor = classes[belief.index(confidence)] if state == layout.ODOR else None
        beliefs = dict(zip(classes, belief))  # noqa: B905 (strict is slow, and both are per class)
        note = NEW_BASELINE if notice else msgspec.UNSET
        return Reading(seq, time_s, STATES[state], odor, confidence, beliefs, faults, note=note)

    def run(self, times: ArrayLike, values: ArrayLike) -> Trace:
        """`step` through many frames."""
        times, values = (np.ascontiguousarray(array, np.float64) for array in (times, values))
        if times.ndim != 1 or values.shape != (len(times), self._width):
            raise ValueError(f"values must have one row per time and {self._width} columns")
        beliefs = np.empty((len(times), len(self._belief)))
        health = np.empty((len(times), len(self._slots)), np.uint8)
        rows = np.empty((len(times), entry.OUTCOME_COLUMNS))
        rows[:, entry.TIME] = times
        if len(times):
            addresses = [array.ctypes.data for array in (values, beliefs, health, rows)]
            self._enter(self._record, 0.0, len(times), *addresses)
        plane = rows[:, entry.PLANE_X : entry.PLANE_Y + 1]
        states, notices = rows[:, entry.STATE].astype(np.int8), rows[:, entry.NOTICE] > 0
        return Trace(beliefs, states, plane, rows[:, entry.STRANGENESS], health, notices)

    def readings(self, times: ArrayLike, values: ArrayLike) -> list[Reading]:
        """`step` through many frames, and return the reading after each."""
        first = self._frames[0]
        trace = self.run(times, values)
        faults: list[dict[str, str]] = [{} for _ in range(len(trace.states))]
        for row in np.flatnonzero(trace.health.any(1)):
            faults[row] = name_faults(self._slots, trace.health[row].tobytes())
        columns = (np.asarray(times, np.float64), trace.states, trace.beliefs)
        return list(
            map(
                self._reading,
                range(first, self._frames[0]),
                *(column.tolist() for column in columns),
                faults,
                trace.notices.tolist(),
            )
        )

    def reset(self) -> None:
        """Forget every frame."""
        for part, fresh in self._fresh.items():
            self._record[part] = fresh

    def rebaseline(self) -> None:
        """Declare that the sensors are in clean air now."""
        self._memory["adopt"] = True

    def snapshot(self) -> Array:
        """The baseline and the drift, for `restore`."""
        clocks = [self._memory["air_s"], self._memory["exposure_s"]]
        return np.concatenate([*self._saved_rows(), clocks])

    def restore(self, snapshot: Array) -> None:
        """Start afresh, but with this baseline. The next frame may be on another clock."""
        slots = len(self._slots)
        fits = snapshot.dtype == np.float64 and snapshot.shape == (3 * slots + 2,)
        if not fits or not (np.abs(snapshot) < 1e15).all():
            raise ValueError("the snapshot is not of this model")
        self.reset()
        for row, saved in zip(self._saved_rows(), snapshot[:-2].reshape(3, slots), strict=True):
            row[:] = saved
        self._memory["air_s"], self._memory["exposure_s"] = snapshot[-2:]

    def _saved_rows(self) -> list[Array]:
        """Views of what a snapshot holds per slot, in its order."""
        memory = self._memory
        rows = (memory["reference"][LEVEL], memory["reference"][BASELINE], memory["anchored"])
        return [row[: len(self._slots)] for row in rows]
