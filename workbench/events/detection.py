"""One event while it lasts: its log and its measures, in bounded memory however long that is."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from enose.client.events import Event
from enose.workbench.events.kinds import Kinds, Response
from enose.workbench.events.store import EventStore
from enose.workbench.record.log import LogFile

# Rows are at least the event's age over this apart, so its log grows with the logarithm of time:
# at 10 frames a second it is whole for 100 s, and has 8,000 rows after a day.
THINNING = 1000
TRACE_POINTS = 64
# The exposure lasts until the intensity is last above this share of its peak. A model learns an
# odor's pattern from the end of its label, and a recovery has another pattern.
EXPOSED_SHARE = 0.98
FORMED_SHARE, FORMED_S = 0.5, 300.0  # so far down, or so old, an event may found a kind
SAVES_PER_AGE = 20  # the index lags by this part of an event's age, and a second at least


class Row(NamedTuple):
    clock_s: float
    values: Sequence[float]
    intensity: float


class Detection:
    def __init__(
        self,
        event: Event,
        channels: Sequence[str],
        air: Sequence[Row],
        start_s: float,
        response: Response,
        store: EventStore,
        kinds: Kinds,
    ) -> None:
        self.event = event
        self._store, self._kinds, self._start_s = store, kinds, start_s
        self._log = LogFile([store.folder / event.log], channels)
        self._response = response
        self._answers: dict[str, float] = {}
        self._written_s, self._save_s, self._formed = -math.inf, 0.0, False
        event.air_s = round(start_s - air[0].clock_s, 2) if air else 0.0
        # The air may take a third of the log's room, at about 20 bytes a number.
        every = 1 + 3 * 20 * len(air) * (len(channels) + 1) // store.log_bytes
        for row in air[::every]:
            self._write(row)

    def add(self, row: Row, answer: str | None) -> None:
        """A row in which something is detected, with what the model says of it."""
        event, age_s = self.event, row.clock_s - self._start_s
        if age_s - self._written_s >= age_s / THINNING:
            self._write(row)
        if answer:  # a long, faint recovery must not outvote the peak
            self._answers[answer] = self._answers.get(answer, 0.0) + row.intensity**2
        self._response.add(row.values, row.intensity)
        event.duration_s = round(age_s, 2)
        event.peak = max(event.peak, round(row.intensity, 2))
        if row.intensity >= EXPOSED_SHARE * event.peak:
            event.exposure_s = event.duration_s
        self._trace(age_s, round(row.intensity, 2))
        if age_s >= self._save_s:
            self._save_s = age_s + max(1.0, age_s / SAVES_PER_AGE)
            self._save(row.intensity < FORMED_SHARE * event.peak or age_s > FORMED_S)

    def add_after(self, row: Row) -> None:
        self._write(row)
        if self.event.ongoing:
            self.event.duration_s = round(row.clock_s - self._start_s, 2)
            self._end(None)

    def close(self, why: str | None) -> None:
        self._log.close()
        if self.event.ongoing:
            self._end(why)

    def _end(self, why: str | None) -> None:
        self.event.ongoing, self.event.cut = False, why
        self._save(formed=True)

    def _write(self, row: Row) -> None:
        self._written_s = row.clock_s - self._start_s
        if self._log.size < self._store.log_bytes:
            self._log.write(round(self.event.start + self._written_s, 4), "", row.values, "")

    def _trace(self, age_s: float, intensity: float) -> None:
        event, trace = self.event, self.event.trace
        while age_s >= TRACE_POINTS * event.trace_step_s:
            trace[:] = [max(trace[at : at + 2]) for at in range(0, len(trace), 2)]
            event.trace_step_s *= 2
        point = int(age_s / event.trace_step_s)
        if point < len(trace):
            trace[point] = max(trace[point], intensity)
        else:  # a slow device's value stands until its next
            trace += [*trace[-1:] * (point - len(trace)), intensity]

    def _save(self, formed: bool) -> None:
        event, pattern = self.event, self._response.pattern()
        event.said = max(self._answers, key=self._answers.__getitem__, default=None)
        # A rising response has another pattern, as some sensors are quicker than others.
        if formed and not self._formed:
            self._formed, event.kind = True, self._kinds.join(pattern)
        elif not self._formed:
            event.kind = self._kinds.nearest(pattern) or ""
        self._store.save(event)
