"""What the web server knows of the nose. One thread feeds it and requests read it."""

import secrets
import threading
from collections import deque

from enose.bridges.web.traces import POINTS, Traces, Values
from enose.client.follow import Message
from enose.core.episodes import Episode, EpisodeTracker

EPISODES = 12
# A status comes every second, so the page can doubt the daemon before the follower gives it up.
QUIET_S = 2.0


class Live:
    """It keeps nothing for each browser, and its size is bounded."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._status: Message | None = None
        self._reading: Message | None = None
        self._frame: Message | None = None  # until its reading comes
        self._values: Values = {}
        self._name = "enose"
        self._outage = "Connecting to the daemon."
        self._heard_at = 0.0
        self._traces, self._epoch = Traces([]), ""
        self._tracker = EpisodeTracker()
        self._episodes: deque[Episode] = deque(maxlen=EPISODES)
        self._replay = False

    def take(self, message: Message, now: float) -> None:
        with self._lock:
            self._heard_at = now
            if message["type"] == "frame":
                self._frame = message
            elif message["type"] == "reading":
                self._take_reading(message, now)
            elif message["type"] == "status":
                self._take_status(message)
            elif message["type"] == "gone":
                self._status = self._reading = self._frame = None
                self._values, self._tracker = {}, EpisodeTracker()
                ended = message["ended"]
                self._outage = "The replay has ended." if ended else "The daemon cannot be reached."

    def present(self) -> tuple[Message | None, Message | None, Values]:
        """The status, the reading and the channels' values; none of them if the daemon is gone."""
        with self._lock:
            return self._status, self._reading, self._values

    def view(self, now: float, epoch: str = "", after: float = 0.0) -> Message:
        """All that the page shows, less the points that it has: those of `epoch` up to `after`."""
        with self._lock:
            status, traces = self._status or {}, self._traces
            stale = None if self._reading else self._outage
            if self._reading and now - self._heard_at > QUIET_S:
                stale = "The daemon does not answer."
            return {
                "name": self._name,
                "replay": self._replay,
                "now": now,
                "stale": stale,
                "reading": None if stale else self._reading,
                "warmup_left_s": status.get("warmup_left_s"),
                "epoch": self._epoch,
                "channels": traces.channels,
                "values": [self._values.get(name) for name in traces.channels],
                "max_points": POINTS,
                "points": [p for p in traces.points if epoch != self._epoch or p[0] > after],
                "against": traces.against,
                "pattern": traces.pattern(self._values),
                "episodes": [self._describe(episode) for episode in reversed(self._episodes)],
            }

    def _take_status(self, status: Message) -> None:
        replay = status["source"] == "replay"
        if status["channels"] != self._traces.channels or replay != self._replay:
            self._traces, self._epoch = Traces(status["channels"]), secrets.token_hex(4)
            self._episodes.clear()
            self._tracker = EpisodeTracker()
        self._status, self._name, self._replay = status, status["name"], replay

    def _take_reading(self, reading: Message, now: float) -> None:
        frame, self._frame = self._frame, None
        if frame:
            self._values = frame["values"]
            self._traces.add(frame, reading["state"], now)
        elif reading["state"] == "fault":  # no frames come, so the last values are stale
            self._values = {}
        if self._reading and reading["seq"] < self._reading["seq"]:  # a replay's next log
            self._tracker = EpisodeTracker()
        self._reading = reading
        time_s = reading["time"] if self._replay else now  # the wall clock may jump
        episode = self._tracker.add(
            time_s, reading["state"], reading["odor"], reading["confidence"]
        )
        if episode:
            self._episodes.append(episode)

    def _describe(self, episode: Episode) -> Message:
        return {
            "state": episode.state,
            "odor": episode.odor,
            "start": episode.start,
            "duration_s": episode.duration_s,
            "peak_confidence": episode.peak_confidence,
            "open": episode is self._tracker.current,
        }
