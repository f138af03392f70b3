"""The little of the scored frames that pictures need, in bounded memory."""

from collections import Counter, defaultdict
from typing import NamedTuple

import numpy as np

from enose.core.frame import AIR
from enose.models.weights import Array

MAX_EXPOSURES = 12  # more would be slivers on a timeline
LOGS_PER_LABEL = 2  # so that the first odor's logs leave room for the others
ROWS_PER_LOG = 1500  # about one for each pixel across
POINTS_PER_LABEL = 300  # more would only hide each other
TRAINED_ON = -1  # in place of an answer


class Decimated:
    """Every n-th row of some columns. n doubles whenever there are more than `limit` rows."""

    def __init__(self, limit: int) -> None:
        self.columns: list[Array] = []
        self._limit, self._stride, self._seen = limit, 1, 0

    def add(self, *columns: Array) -> None:
        new = [column[-self._seen % self._stride :: self._stride] for column in columns]
        self._seen += len(columns[0])
        old = self.columns or [column[:0] for column in new]
        self.columns = [np.concatenate(pair) for pair in zip(old, new, strict=True)]
        while len(self.columns[0]) > self._limit:
            self.columns = [column[::2].copy() for column in self.columns]
            self._stride *= 2


class Clip(NamedTuple):
    """The start of one log, thinned."""

    log: str
    time_s: Array
    labels: Array  # text; empty where there is none
    answers: Array
    beliefs: Array  # NaN in a fault, and on rows that the model was trained on
    values: Array


class Excerpts:
    """Logs are chosen by their order and labels alone, never by how well they went."""

    def __init__(self) -> None:
        self.clips: list[Clip] = []
        self.plane: dict[str, Decimated] = defaultdict(lambda: Decimated(POINTS_PER_LABEL))
        self._shown: Counter[str] = Counter()
        self._rooms: dict[str, int] = {}  # the exposures that each clip was allowed
        self._room_left = MAX_EXPOSURES
        self.begin_log("")

    def begin_log(self, name: str) -> None:
        self._log, self._rows = name, Decimated(ROWS_PER_LOG)
        self._room = self._rooms.get(name, self._room_left)
        self._labels: set[str] = set()
        self._exposures = 0

    def begin(self, label: str) -> None:
        """The label changes."""
        self._exposures += label not in ("", AIR)
        if label and self._exposures <= self._room:
            self._labels.add(label)

    def add(self, time_s: Array, label: str, answers: Array, beliefs: Array, values: Array) -> None:
        if self._room and self._exposures <= self._room:
            self._rows.add(time_s, np.full(len(time_s), label, object), answers, beliefs, values)

    def end_log(self) -> None:
        if not self._rows.columns:
            return
        clip = Clip(self._log, *self._rows.columns)
        self._rows = Decimated(ROWS_PER_LOG)
        for known in self.clips:
            if known.log == clip.log and np.array_equal(known.time_s, clip.time_s):
                # Another fold has run the same log, and holds out other rows of it.
                rows = known.answers == TRAINED_ON
                known.answers[rows], known.beliefs[rows] = clip.answers[rows], clip.beliefs[rows]
                return
        if any(self._shown[label] < LOGS_PER_LABEL for label in self._labels):
            self.clips.append(clip)
            self._shown.update(self._labels)
            self._rooms[clip.log] = self._room
            self._room_left = max(self._room_left - self._exposures, 0)
