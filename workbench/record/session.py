"""From the socket's messages to rows of a log."""

import math
import time

from enose.client.follow import Message
from enose.client.text import describe_faults
from enose.core.errors import UserError
from enose.core.frame import AIR, is_context
from enose.workbench.record.labels import Labels, Say
from enose.workbench.record.log import Logs
from enose.workbench.record.rest import Values

LATE_S = 2.0
REPORT_LOSS_EVERY_S = 10.0
# Of the faults, this one is only a model's opinion: a replaced sensor gets it, and works.
UNFAMILIAR = "out_of_range"


class Recorder:
    """Writes what the devices sent, whatever a model makes of it.

    Only a warm-up, and frames in which no gas channel works, are left out: even unlabelled, they
    would spoil the baseline.
    """

    def __init__(
        self,
        logs: Logs,
        labels: Labels,
        say: Say,
        *,
        sample: str = "",
        seconds: float = math.inf,
        patience_s: float = math.inf,
    ) -> None:
        self.rows = 0
        self.lost = 0
        self.recorded_s = 0.0
        self.pause: str | None = None  # why nothing is being written
        self.status: Message = {}
        self._logs, self._labels, self._say = logs, labels, say
        self._sample, self._seconds, self._patience_s = sample, seconds, patience_s
        self._frame: Message | None = None
        self._seq: int | None = None
        self._offset_s: float | None = None  # from the frames' clock to the log's
        self._last_s: float | None = None
        self._unbroken = False
        self._least_lag_s = math.inf
        self._hoped_at = time.monotonic()
        self._faults: dict[str, str] = {}
        self._reported_lost, self._report_at = 0, 0.0

    @property
    def done(self) -> bool:
        return self._labels.done or self.recorded_s >= self._seconds

    def take(self, message: Message, now: float) -> None:
        if message["type"] == "frame":
            self._frame = message
            if self._seq is not None and message["seq"] > self._seq + 1:
                self.lost += message["seq"] - self._seq - 1
            self._seq = message["seq"]
        elif message["type"] == "reading":
            self._take_reading(message, now)
        elif message["type"] == "status":
            self._take_status(message, now)
        elif message["type"] == "gone":
            self._frame = None
            self._pause("Waiting for the daemon", message["message"])

    def tick(self, now: float) -> None:
        self._labels.tick()
        if self.lost > self._reported_lost and now >= self._report_at:
            self._say(f"Frames lost: {self.lost - self._reported_lost:,}. The log has a gap there.")
            self._reported_lost, self._report_at = self.lost, now + REPORT_LOSS_EVERY_S
        if self.pause and now - self._hoped_at > self._patience_s:
            raise UserError(f"no usable frame for {self._patience_s:g} s. See `enose status`.")

    def _take_status(self, status: Message, now: float) -> None:
        before, self.status = self.status, status
        if status["run_id"] != before.get("run_id"):
            self._seq, self._least_lag_s = None, math.inf
        else:
            self.lost += max(0, _lost_lines(status) - _lost_lines(before))
        if before and status["channels"] != before["channels"]:
            self._logs.channels_changed()
        if status["warmup_left_s"] and status.get("state") == "warming_up":
            self._hoped_at = now

    def _take_reading(self, reading: Message, now: float) -> None:
        frame, self._frame = self._frame, None
        faults = {name: why for name, why in reading["faults"].items() if name != "model"}
        broken = {name for name, why in faults.items() if why != UNFAMILIAR}
        values = frame["values"] if frame and frame["seq"] == reading["seq"] else {}
        working = values | dict.fromkeys(values.keys() & broken) if broken else values
        if reading["state"] == "warming_up":
            self._pause("Waiting for warm-up", f"{self.status['warmup_left_s']:.0f} s left")
        elif reading["state"] == "fault" and not (faults and self._can_smell(working)):
            self._pause("Waiting for a fault to end", describe_faults(faults) or "no fresh frame")
        elif frame and values:
            if self.pause and self.rows:
                self._say("Recording again.")
            if not faults.items() <= self._faults.items():
                self._say(f"Recording in spite of {describe_faults(faults)}")
                self._faults |= faults
            self.pause, self._hoped_at = None, now
            self._write(frame, working, now)

    def _can_smell(self, working: Values) -> bool:
        """A model's `fault` may only mean that it misses the sensors it knew. It masks warm-up."""
        gases = (value for name, value in working.items() if not is_context(name))
        return not self.status["warmup_left_s"] and any(value is not None for value in gases)

    def _pause(self, reason: str, detail: str) -> None:
        if reason != self.pause:
            self._say(f"{reason}: {detail}")
            self._labels.interrupt()
        self.pause, self._unbroken = reason, False

    def _write(self, frame: Message, working: Values, now: float) -> None:
        time_s = self._log_time(frame)
        if self._unbroken and self._last_s is not None:
            self.recorded_s += max(0.0, time_s - self._last_s)
        self._last_s, self._unbroken = time_s, True
        if self.done:
            return
        if self._labels.follows_user and self._is_late(frame, now):
            self._labels.interrupt()
            label = ""
        else:
            label = self._labels.step(time_s, working)
        sample = self._sample if label not in ("", AIR) else ""
        self._logs.write(time_s, label, frame["values"], sample)
        self.rows += 1

    def _log_time(self, frame: Message) -> float:
        """UNIX time that advances by the frames' own clock."""
        clock_s, live = frame["monotonic"], self.status["source"] == "live"
        offset_s = self._offset_s
        wall_s = frame["time"] if live else self._last_s or time.time()
        if offset_s is None or self._logs.wants_new_clock(clock_s + offset_s, wall_s):
            offset_s = wall_s - clock_s
        elif self._last_s is not None and round(clock_s + offset_s, 4) < self._last_s:
            offset_s = self._last_s + 1.0 - clock_s  # a replay's next log has a clock of its own
        self._offset_s = offset_s
        return float(round(clock_s + offset_s, 4))

    def _is_late(self, frame: Message, now: float) -> bool:
        """As after this process was suspended, when the user has seen no prompt for a while."""
        lag_s = now - frame["monotonic"]
        self._least_lag_s = min(self._least_lag_s, lag_s)
        return self.status["source"] == "live" and bool(lag_s - self._least_lag_s > LATE_S)


def _lost_lines(status: Message) -> int:
    return sum(device.get("lost_lines", 0) for device in status.get("devices", {}).values())
