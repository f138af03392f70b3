"""What the sensors read in each class. A model keeps some, to compare another unit's with."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from enose.core.frame import AIR, is_context
from enose.formats.recording import Recording

PER_CLASS = 40  # more would change neither a mean nor a spread
ROWS = 200  # of a stretch, likewise


@dataclass(frozen=True)
class Standards:
    """A row for each labelled stretch."""

    standard_labels: NDArray[np.int64]  # an index into the classes
    standard_amounts: NDArray[np.float64]
    # (from, to) × channels, in the sensors' units: clean air and the stretch's settled value. If no
    # class is air, its low and its high values. Context channels have none.
    standard_values: NDArray[np.float64]

    @classmethod
    def measure(cls, recordings: Sequence[Recording], classes: Sequence[str]) -> "Standards":
        """Labels outside `classes` are passed over."""
        stretches: list[list[tuple[Recording, slice, slice | None]]] = [[] for _ in classes]
        for recording in recordings:
            air = None
            for start, end, label in recording.stretches():
                rows = slice((start + end) // 2 if AIR in classes else start, end)
                air = rows if label == AIR else air
                if label in classes:
                    stretches[classes.index(label)].append((recording, rows, air))
        labels, amounts, values = [], [], []
        for code, own in enumerate(stretches):
            for index in np.linspace(0, len(own) - 1, min(len(own), PER_CLASS)).astype(int):
                recording, rows, air = own[index]
                low, middle, high = _quantiles(recording.values[rows])
                before = _quantiles(recording.values[air])[1] if air else middle * np.nan
                labels.append(code)
                amounts.append(np.nan if recording.amounts is None else recording.amounts[rows][-1])
                values.append((before, middle) if AIR in classes else (low, high))
        gases = [not is_context(name) for name in recordings[0].channels]
        return cls(np.array(labels), np.array(amounts), np.where(gases, values, np.nan))

    @classmethod
    def from_arrays(
        cls, arrays: Mapping[str, NDArray[Any]], channels: int, classes: int
    ) -> "Standards | None":
        """Raises ValueError unless they fit together."""
        if "standard_labels" not in arrays:
            return None
        labels, amounts, values = (arrays[name] for name in cls.__annotations__)
        if labels.ndim != 1 or (*amounts.shape, *values.shape) != (*labels.shape * 2, 2, channels):
            raise ValueError("its standards do not fit together")
        kinds = labels.dtype.kind + amounts.dtype.kind + values.dtype.kind
        if kinds != "iff" or set(labels.tolist()) != set(range(classes)):
            raise ValueError("its standards are of other classes or types")
        return cls(labels, amounts, values)


def _quantiles(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """The 10th, 50th and 90th percentile of each channel, without its missing values."""
    ordered = np.sort(values[:: 1 + len(values) // ROWS], axis=0)
    rows = np.outer([0.1, 0.5, 0.9], np.count_nonzero(~np.isnan(ordered), axis=0)).astype(int)
    return np.take_along_axis(ordered, rows, 0)
