"""What the monitor shows, gathered from the socket's messages in bounded memory."""

from collections import deque
from collections.abc import Iterable

from enose.client.follow import Message
from enose.core.episodes import Episode, EpisodeTracker

CELLS = 240
CELL_S = 2.0
EPISODES = 50
LEVELS = 7
NOISE_SPANS = 8  # a trace's full height is at least this many steps of noise, so rest looks flat


class Trace:
    """One channel's mean over each cell of time. None is a cell with no sample."""

    def __init__(self) -> None:
        self.value: float | None = None
        self._cells: deque[float | None] = deque(maxlen=CELLS)
        self._mean, self._count = 0.0, 0
        self._noise = self._step = 0.0

    def add(self, value: float | None) -> None:
        if value is not None:
            self._count += 1
            self._mean += value / self._count - self._mean / self._count
            if self.value is not None and value != self.value:
                # The smaller of two changes of step, so that a response's edge is not noise.
                step = value - self.value
                jitter = min(abs(step - self._step), abs(step))
                self._noise += 0.05 * (jitter - self._noise)
                self._step = step
        self.value = value

    def close_cell(self) -> None:
        self._cells.append(self._open_cell())
        self._mean, self._count = 0.0, 0

    def levels(self, width: int) -> list[int | None]:
        """The latest `width` cells, each from 0 to LEVELS - 1 on the trace's own scale."""
        cells = [*[None] * width, *self._cells, self._open_cell()][-width:]
        known = [cell for cell in cells if cell is not None]
        low, high = min(known, default=0.0), max(known, default=0.0)
        span = max(high - low, NOISE_SPANS * self._noise) or 1.0
        return [
            None if cell is None else int(max(0.0, min(LEVELS - 1, (cell - low) / span * LEVELS)))
            for cell in cells
        ]

    def _open_cell(self) -> float | None:
        return self._mean if self._count else self.value  # a slow sensor's value still stands


def shown_state(reading: Message) -> str:
    """Without a model, a detection is the one thing that can happen."""
    untrained = reading["state"] == "untrained"
    return "detected" if untrained and reading["detected"] else str(reading["state"])


class Scene:
    def __init__(self, cell_s: float | None = None) -> None:
        """Without `cell_s`, the traces' pace follows the device's."""
        self.cell_s, self._follows_device = cell_s or CELL_S, not cell_s
        self.now = 0.0
        self.status: Message = {}  # outlives the daemon, for the name and the layout
        self.reading: Message | None = None
        self.outage: str | None = None
        self.traces: dict[str, Trace] = {}
        self.episodes: deque[Episode] = deque(maxlen=EPISODES)
        self._tracker = EpisodeTracker()
        self._cell: int | None = None
        self._framed = self._has_values = False

    @property
    def is_replay(self) -> bool:
        return self.status.get("source") == "replay"

    @property
    def awaits_frame(self) -> bool:
        """Whether values are still to come. If they are late, the daemon says `fault`."""
        if self.outage or not self.reading:
            return not self.outage
        flowing = self.status.get("period_s") and self.reading["state"] != "fault"
        return bool(flowing) and not self._has_values

    def advance(self, now: float) -> None:
        """`now` is monotonic."""
        self.now, cell = now, int(now / self.cell_s)
        for _ in range(0 if self._cell is None else min(cell - self._cell, CELLS)):
            for trace in self.traces.values():
                trace.close_cell()
        self._cell = cell

    def take(self, message: Message, now: float) -> None:
        self.advance(now)
        if message["type"] == "frame":
            self._framed = self._has_values = True
            self._add(message["values"].items())
        elif message["type"] == "reading":
            self._take_reading(message)
        elif message["type"] == "status":
            if message["channels"] != list(self.traces):
                self.traces = {name: Trace() for name in message["channels"]}
            if message["source"] != self.status.get("source"):
                self.episodes.clear()  # their times are on another clock
            self.status, self.outage = message, None
            period_s = max(CELL_S, round(message.get("period_s") or 0))
            # A measured period wavers, and each change of pace distorts the cells so far.
            if self._follows_device and not 0.5 < period_s / self.cell_s < 2:
                self.cell_s, self._cell = period_s, None
        elif message["type"] == "gone":
            self.outage = "the replay has ended." if message["ended"] else message["message"]
            self.reading, self._tracker = None, EpisodeTracker()
            self._add(dict.fromkeys(self.traces).items())

    def _take_reading(self, reading: Message) -> None:
        if reading["state"] == "fault" and not self._framed:  # so the last values are stale
            self._add(dict.fromkeys(self.traces).items())
        if self.reading and reading["seq"] < self.reading["seq"]:  # a replay's next log
            self._tracker = EpisodeTracker()
        self.reading, self._framed = reading, False
        time_s = reading["time"] if self.is_replay else self.now
        episode = self._tracker.add(
            time_s, shown_state(reading), reading["odor"], reading["confidence"]
        )
        if episode:
            self.episodes.appendleft(episode)

    def _add(self, values: Iterable[tuple[str, float | None]]) -> None:
        for name, value in values:
            if name in self.traces:
                self.traces[name].add(value)
