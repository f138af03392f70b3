"""What the web server knows of the nose. One thread feeds it and requests read it."""

import secrets
import threading

import msgspec

from enose.bridges.web.faults import explain_faults
from enose.bridges.web.history import History, Minute, PastEpisode
from enose.bridges.web.traces import POINTS, Traces, Values
from enose.client.follow import Message
from enose.core.episodes import EpisodeTracker

# The page keeps its last answer for so many frames, and at least so long, since Wi-Fi may pause.
PATIENCE_FRAMES, MIN_PATIENCE_S = 3, 4.0
GONE = "The daemon does not answer. Run `enose doctor` on the nose."


def condition(reading: Message) -> str:
    """The state, unless `detected` says more: then `detected`, or `quiet` for an untrained nose."""
    state: str = reading["state"]
    if reading.get("detected") and state in ("untrained", "air"):
        return "detected"
    return "quiet" if state == "untrained" and reading.get("detected") is False else state


class Live:
    """It keeps nothing for each browser, and its size is bounded."""

    def __init__(self, history: History) -> None:
        self.history = self._saved_history = history
        self.model_path: str | None = None  # the last known, like the name
        self._lock = threading.Lock()
        self._status: Message | None = None
        self._reading: Message | None = None
        self._frame: Message | None = None  # until its reading comes
        self._values: Values = {}
        self._name = "enose"
        self._outage = "Connecting to the daemon."
        self._traces, self._epoch = Traces([]), ""
        self._tracker = EpisodeTracker()
        self._episode_start = 0.0  # on the wall clock, or a replayed log's
        self._replay = False

    def take(self, message: Message, now: float, wall_s: float) -> None:
        """`now` is monotonic, and times everything. `wall_s` only dates the history."""
        with self._lock:
            if message["type"] == "frame":
                self._frame = message
            elif message["type"] == "reading":
                self._take_reading(message, now, wall_s)
            elif message["type"] == "status":
                self._take_status(message)
                self._note_minute(wall_s)  # a slow device may have no frame in this one
            elif message["type"] == "gone":
                self._status = self._reading = self._frame = None
                self._values, self._tracker = {}, EpisodeTracker()
                self.history.save()
                self._outage = "The replay has ended." if message["ended"] else GONE

    def present(self) -> tuple[Message | None, Message | None, Values]:
        """The status, the reading and the channels' values; none of them if the daemon is gone."""
        with self._lock:
            return self._status, self._reading, self._values

    def view(self, now: float, epoch: str = "", after: float = 0.0) -> Message:
        """All that the page shows, less the points that it has: those of `epoch` up to `after`."""
        with self._lock:
            status, traces = self._status or {}, self._traces
            patience_s = max(MIN_PATIENCE_S, PATIENCE_FRAMES * (status.get("period_s") or 0.0))
            reading, episode = self._reading, self._tracker.current
            lasting = (
                reading and episode and episode.name == (reading["odor"] or condition(reading))
            )
            faults = explain_faults(reading["faults"], status) if reading else []
            return {
                "name": self._name,
                "replay": self._replay,
                "now": now,
                "period_s": status.get("period_s"),
                "patience_s": patience_s,
                "stale": None if reading else self._outage,
                "reading": reading,
                "condition": reading and condition(reading),
                "lasted_s": episode.duration_s if episode and lasting else None,
                "faults": [fault._asdict() for fault in faults],
                "classes": status["model"]["classes"] if status.get("model") else [],
                "warmup_left_s": status.get("warmup_left_s"),
                "epoch": self._epoch,
                "channels": traces.channels,
                "values": [self._values.get(name) for name in traces.channels],
                "max_points": POINTS,
                "points": [p for p in traces.points if epoch != self._epoch or p[0] > after],
                "against": traces.against,
                "pattern": traces.pattern(self._values),
                "episodes": [msgspec.structs.asdict(past) for past in self.history.episodes()],
            }

    def _take_status(self, status: Message) -> None:
        replay = status["source"] == "replay"
        if status["channels"] != self._traces.channels or replay != self._replay:
            self._traces, self._epoch = Traces(status["channels"]), secrets.token_hex(4)
            self._tracker = EpisodeTracker()
            self.history = History() if replay else self._saved_history  # a replay is not the room
        self._status, self._name, self._replay = status, status["name"], replay
        self.model_path = status.get("model_path")

    def _take_reading(self, reading: Message, now: float, wall_s: float) -> None:
        frame, self._frame = self._frame, None
        if frame:
            self._values = frame["values"]
            self._traces.add(frame, condition(reading), reading.get("intensity"), now)
        elif reading["state"] == "fault":  # no frames come, so the last values are stale
            self._values = {}
        if self._reading and reading["seq"] < self._reading["seq"]:  # a replay's next log
            self._tracker = EpisodeTracker()
        self._reading = reading
        time_s, date_s = (reading["time"],) * 2 if self._replay else (now, wall_s)
        if new := self._tracker.add(
            time_s, condition(reading), reading["odor"], reading["confidence"]
        ):
            self._episode_start = round(date_s - new.duration_s, 3)
        if episode := self._tracker.current:
            facts = episode.state, episode.odor, round(episode.duration_s), episode.peak_confidence
            self.history.add(PastEpisode(self._episode_start, *facts))
        self._note_minute(wall_s)

    def _note_minute(self, wall_s: float) -> None:
        """By the episode, so that one stray frame does not colour a whole bar."""
        if self._reading and (episode := self._tracker.current):
            peak = round(self._reading.get("intensity") or 0.0, 2)
            self.history.add(Minute(int(wall_s // 60), episode.state, episode.odor, peak))
