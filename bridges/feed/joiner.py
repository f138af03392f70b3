"""Messages that come topic by topic, joined into frames. It reads no clock."""

import logging
import math
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import median_low

from enose.bridges.feed.sources import Source, decode

GATHER_S = 0.5  # for the rest of a board's topics, which it publishes one after another
MIN_AGE_LIMIT_S = 2.0
AGE_LIMIT_PERIODS = 2.5  # one lost message is no fault
MAX_PERIOD_S = 60.0  # a longer gap is an outage, and no rate to expect
QUIET_S = 90.0  # before a topic that has said nothing is reported

log = logging.getLogger(__name__)

Frames = Iterator[list[float]]


class _Topic:
    def __init__(self) -> None:
        self.values: dict[Source, float] = {}
        self.arrivals: deque[float] = deque(maxlen=8)
        self.unwritten = False
        self.expects_repeat = False

    def age_limit_s(self) -> float:
        gaps_s = [after - before for before, after in pairwise(self.arrivals)]
        period_s = min(median_low(gaps_s or [0.0]), MAX_PERIOD_S)
        return max(MIN_AGE_LIMIT_S, AGE_LIMIT_PERIODS * period_s)


class Joiner:
    """The first topic that is alive sets the pace, as the first device does in the daemon."""

    def __init__(
        self, sources: Sequence[Source], availability: Sequence[str], max_age_s: float | None
    ) -> None:
        self._sources, self._max_age_s = sources, max_age_s
        self._read: dict[str, list[Source]] = {}
        self._vouched_for: dict[str, set[str]] = {}  # by availability topic
        for source in sources:
            self._read.setdefault(source.topic, []).append(source)
            for topic in (*source.availability_topics(), *availability):
                self._vouched_for.setdefault(topic, set()).add(source.topic)
        self.subscriptions = list(self._read | self._vouched_for)
        self._reported: set[Source] = set()
        self.start(math.inf)

    def start(self, now: float) -> None:
        """Begin a connection with nothing known."""
        self._topics = {name: _Topic() for name in self._read}
        self._due_at = math.inf
        self._report_at = now + QUIET_S

    def take(self, name: str, payload: bytes, retained: bool, now: float) -> Frames:
        if retained:
            return
        document = decode(payload)
        if name in self._vouched_for:
            self._note_availability(name, document)
        if not (topic := self._topics.get(name)):
            return
        if topic.expects_repeat:
            topic.expects_repeat = False
            return
        if now >= self._due_at or (topic.unwritten and self._due_at < math.inf):
            yield self._frame(now)
        topic.values = {source: source.value(document) for source in self._read[name]}
        topic.arrivals.append(now)
        topic.unwritten = True
        self._report_unreadable(topic, payload)
        if topic is next(other for other in self._topics.values() if self._alive(other, now)):
            self._due_at = now + GATHER_S
        if all(other.unwritten for other in self._topics.values()) and self._due_at < math.inf:
            yield self._frame(now)

    def tick(self, now: float) -> Frames:
        if now >= self._due_at:
            yield self._frame(now)
        if now >= self._report_at:
            self._report_at = math.inf
            for name, topic in self._topics.items():
                if not topic.arrivals:
                    log.warning("nothing new has come on %s. Check its spelling.", name)

    def _note_availability(self, name: str, document: object) -> None:
        state = str(document.get("state") if isinstance(document, dict) else document).casefold()
        if state in ("online", "offline"):
            log.info("%s: %s", name, state)
            for topic in map(self._topics.__getitem__, self._vouched_for[name]):
                # On coming back, ESPHome and Zigbee2MQTT send their last values as if new.
                topic.values, topic.expects_repeat = {}, state == "online"

    def _alive(self, topic: _Topic, now: float) -> bool:
        if not topic.values:
            return False
        return now - topic.arrivals[-1] <= (self._max_age_s or topic.age_limit_s())

    def _frame(self, now: float) -> list[float]:
        values: dict[Source, float] = {}
        for topic in self._topics.values():
            topic.unwritten = False
            if self._alive(topic, now):
                values |= topic.values
        self._due_at = math.inf
        return [values.get(source, math.nan) for source in self._sources]

    def _report_unreadable(self, topic: _Topic, payload: bytes) -> None:
        for source, value in topic.values.items():
            if math.isnan(value) and source not in self._reported:
                self._reported.add(source)
                wanted = f"no number at #{source.path}" if source.path else "no bare number"
                log.warning("%s: %s in %r", source.channel, wanted, payload[:300])
