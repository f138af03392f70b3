"""A log, or a part of one, in memory."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

UNLABELLED = -1


@dataclass(frozen=True)
class Recording:
    name: str  # the log's path, for messages
    channels: tuple[str, ...]
    time_s: NDArray[np.float64]  # per row; never decreases
    values: NDArray[np.float64]  # rows × channels, C order; NaN is a missing sample
    labels: NDArray[np.int32]  # per row: an index into label_names, or UNLABELLED
    label_names: tuple[str, ...]
    samples: NDArray[np.int32] | None = None  # per row: an index into sample_names, or UNLABELLED
    sample_names: tuple[str, ...] = ()
    amounts: NDArray[np.float64] | None = None  # per row: how much of the odor; NaN if unknown

    def stretches(self) -> list[tuple[int, int, str]]:
        """Each run of rows with one label, as (first row, row after the last, label or "")."""
        if not len(self.labels):
            return []
        edges = [0, *(np.flatnonzero(np.diff(self.labels)) + 1).tolist(), len(self.labels)]
        names = (*self.label_names, "")
        return [
            (start, edges[i + 1], names[self.labels[start]]) for i, start in enumerate(edges[:-1])
        ]
