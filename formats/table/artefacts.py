"""Numbers that are no readings: overflows, marks for a missing sample, and 16-bit wraps."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from enose.formats.faults import BadRow, shown

_MISSING_MARKS = (-200, -999, -9999)
_SIGNED_BELOW = -100  # a channel with other values this low may really read -200
_WRAP_JUMP = 40_000  # between two rows; a gas sensor that truly changes sign passes through zero


class Artefacts:
    """Mends the chunks of one log, in order."""

    def __init__(self, channels: tuple[str, ...], note: Callable[[str], None]) -> None:
        self._channels, self._note = channels, note
        self._last = np.full(len(channels), math.nan)
        self._signed: set[int] = set()
        self._wrapped: set[int] = set()

    def mend(self, values: NDArray[np.float64]) -> None:
        """In place. Raises BadRow."""
        if (infinite := np.isinf(values)).any():
            values[infinite] = math.nan
            self._note("read infinite values as missing samples")
        if (low := values < _SIGNED_BELOW).any() or self._wrapped:
            for channel in {*np.flatnonzero(low.any(axis=0)).tolist(), *self._wrapped}:
                self._mend(channel, values[:, channel])
        self._last = np.where(np.isnan(values[-1]), self._last, values[-1])

    def _mend(self, channel: int, column: NDArray[np.float64]) -> None:
        if channel not in self._wrapped and (row := self._first_wrap(channel, column)) is not None:
            name = shown(self._channels[channel])
            if channel in self._signed:
                reason = f"{name} wraps at 32767, as a signed 16-bit number; log it unsigned"
                raise BadRow(reason, row, None)
            self._wrapped.add(channel)
            self._note(f"{name} wraps past 32767, so 65536 was added to its negative values")
        if channel in self._wrapped:
            column[column < 0] += 65_536
        marked = np.isin(column, _MISSING_MARKS)
        if (column[~marked] < _SIGNED_BELOW).any():
            self._signed.add(channel)
        if marked.any() and channel not in self._signed:
            self._note(f"read {column[marked][0]:g} as the mark of a missing sample")
            column[marked] = math.nan

    def _first_wrap(self, channel: int, column: NDArray[np.float64]) -> int | None:
        rows = np.flatnonzero(~np.isnan(column) & ~np.isin(column, _MISSING_MARKS))
        known = column[rows]
        if (np.abs(known) > 32_768).any() or (known % 1).any():
            return None
        jumps = rows[np.abs(np.diff(known, prepend=self._last[channel])) > _WRAP_JUMP]
        return int(jumps[0]) if jumps.size else None
