"""From the socket's messages to events."""

import math
import time
from array import array
from collections import deque

from enose.client.follow import Message
from enose.core.frame import is_date
from enose.workbench.events.detection import Detection, Row
from enose.workbench.events.kinds import Kinds, Response
from enose.workbench.events.store import EventStore
from enose.workbench.record.labels import Say

# Clean air before an event, and after it: this long, or this many rows of a slow device.
AIR_S, AIR_ROWS = 120.0, 20
AFTER_S, AFTER_ROWS = 60.0, 6
# Air shorter than this is still a recovery, so a pattern is measured from the last that was not.
SETTLED_S, SETTLED_LASTS_S = 30.0, 600.0
CLOSEST_ROWS_S = 0.04  # no gas sensor says more in over 25 rows a second
LONGEST_BREAK_S = 90.0  # above the slowest device's frame a minute; a longer one cuts an event


class EventRecorder:
    """Goes by the frames' own clock. The wall clock only dates an event, once, at its start."""

    def __init__(self, store: EventStore, say: Say) -> None:
        self._store, self._say = store, say
        self._kinds = Kinds(store.folder)
        self._status: Message = {}
        self._frame: Message | None = None
        self._air: deque[Row] = deque()  # unbroken, up to the latest row
        self._settled: list[Row] = []
        self._open: Detection | None = None
        self._clock_s = -math.inf  # of the latest row
        self._row_at = math.inf  # when it came

    def take(self, message: Message, now: float) -> None:
        if message["type"] == "frame":
            self._frame = message
        elif message["type"] == "reading":
            frame, self._frame = self._frame, None
            if message["state"] == "warming_up":  # the air that counts as clean may change
                self._cut("fault")
            elif frame and frame["seq"] == message["seq"] and message["intensity"] is not None:
                self._take_frame(frame, message)
                self._row_at = now
        elif message["type"] == "status":
            if any(message[key] != self._status.get(key) for key in ("run_id", "channels")):
                self.close()
            self._status = message
        elif message["type"] == "gone":
            if message["ended"]:
                self.close()
            self._say(f"Waiting for the daemon: {message['message']}")

    def tick(self, now: float) -> None:
        if self._status.get("source") == "live" and now - self._row_at > LONGEST_BREAK_S:
            self._cut("fault")

    def close(self) -> None:
        self._cut("stopped")

    def _take_frame(self, frame: Message, reading: Message) -> None:
        gap_s = frame["monotonic"] - self._clock_s
        if not 0 <= gap_s <= LONGEST_BREAK_S or frame["seq"] == 0:  # or a replay's next log
            self._cut("fault" if self._status["source"] == "live" else "stopped")
        elif gap_s < CLOSEST_ROWS_S:
            return
        self._clock_s, faults = frame["monotonic"], reading["faults"]
        values = (
            math.nan if value is None or name in faults else value
            for name, value in frame["values"].items()
        )
        row = Row(self._clock_s, array("d", values), reading["intensity"])
        if reading["detected"]:
            if not self._open or not self._open.event.ongoing:
                self._begin(row, frame["time"], list(frame["values"]))
            assert self._open
            state = reading["state"]
            self._open.add(row, None if state == "untrained" else reading["odor"] or state)
        else:
            self._take_air(row)

    def _begin(self, row: Row, wall_s: float, channels: list[str]) -> None:
        self._finish()
        event = self._store.new_event(wall_s if is_date(wall_s) else time.time())
        air, settled = list(self._air), self._settled
        stale = not settled or row.clock_s - settled[-1].clock_s > SETTLED_LASTS_S
        if stale or (air and row.clock_s - air[0].clock_s >= SETTLED_S):
            self._settled = air
        response = Response(channels, [row.values for row in self._settled])
        self._open = Detection(
            event, channels, air, row.clock_s, response, self._store, self._kinds
        )
        self._air.clear()

    def _take_air(self, row: Row) -> None:
        air = self._air
        air.append(row)
        if self._open:
            self._open.add_after(row)
            if len(air) >= AFTER_ROWS and row.clock_s - air[0].clock_s >= AFTER_S:
                self._finish()
        while len(air) > AIR_ROWS and row.clock_s - air[0].clock_s > AIR_S:
            air.popleft()

    def _cut(self, why: str) -> None:
        self._air.clear()
        self._settled = []
        self._finish(why)

    def _finish(self, why: str | None = None) -> None:
        detection, self._open = self._open, None
        if detection:
            detection.close(why)
            event = detection.event
            self._say(f"Event {event.id} lasted {event.duration_s:.0f} s: {event.log}")
            self._store.make_room()
