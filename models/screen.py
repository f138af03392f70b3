"""The kernel's test for missing and stuck channels, with no model."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numba
import numpy as np

from enose.core.frame import is_context
from enose.models.kernel import layout
from enose.models.kernel.jit import compiled
from enose.models.kernel.screen import FROZEN_S, MIN_STILL_FRAMES, screen_frame
from enose.models.weights import Array

_REASONS = {layout.MISSING: "missing", layout.STUCK: "stuck", layout.OUT_OF_RANGE: "out_of_range"}


class Board(NamedTuple):
    channels: Sequence[str]
    still_s: float | None = None  # how long its user says that it may hold still
    period_s: float = 0.0  # beside a faster board, frames repeat its values for this long


def set_boards(
    screen: Array, slots: Sequence[str], boards: Sequence[Board], frozen_s: float
) -> None:
    """Tell a screen record which of its slots are on which board."""
    numbers = {name.casefold(): at for at, board in enumerate(boards) for name in board.channels}
    for slot, name in enumerate(slots):
        if (number := numbers.get(name.casefold())) is not None:
            board = boards[number]
            # A thermometer goes on changing beside gas sensors that have frozen.
            screen["board"][slot] = -1 - slot if is_context(name) else number
            screen["frozen_s"][slot] = board.still_s or frozen_s
            screen["least_s"][slot] = max(board.still_s or 0.0, MIN_STILL_FRAMES * board.period_s)


def name_faults(channels: Sequence[str], health: bytes) -> dict[str, str]:
    if not health.strip(b"\0"):
        return {}
    return {name: _REASONS[code] for name, code in zip(channels, health, strict=True) if code}


def longest_still_s(times: Array, values: Array) -> Array:
    """Per channel, the longest time over which it repeats one value."""
    still_s = np.zeros(values.shape[1])
    for channel, column in enumerate(values.T):
        changes = np.flatnonzero(column[1:] != column[:-1])
        ends_s, starts_s = np.append(times[changes], times[-1]), times[np.append(0, changes + 1)]
        still_s[channel] = (ends_s - starts_s).max()
    return still_s


class Screen:
    def __init__(self, channels: Sequence[str]) -> None:
        self.channels = tuple(channels)
        self._record = layout.allocate(layout.SCREEN)
        self._record["value"], self._record["frozen_s"] = np.nan, FROZEN_S
        self._record["value_range"] = [[-np.inf], [np.inf]]
        if len(channels) > self._record["value"].size:
            raise ValueError(f"{len(channels)} channels are more than the kernel holds")
        self._health = self._record["health"][0, : len(channels)]
        self._values = np.empty(len(channels))
        self._time_s = math.inf
        self._screen = compiled(
            screen_frame, layout.array_type(layout.SCREEN), layout.array_type("f8"), numba.float64
        )

    def set_boards(self, boards: Sequence[Board]) -> None:
        set_boards(self._record[0], self.channels, boards, FROZEN_S)

    def step(self, time_s: float, values: Sequence[float]) -> None:
        self._values[:] = values
        self._screen(self._record, self._values, max(time_s - self._time_s, 0.0))
        self._time_s = time_s

    def faults(self) -> dict[str, str]:
        return name_faults(self.channels, self._health.tobytes())
