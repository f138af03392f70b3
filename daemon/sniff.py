"""One live sniff: a baseline, the cue to present the sample, the exposure, a verdict."""

from array import array
from collections.abc import Sequence

import numpy as np

from enose.core.frame import Frame
from enose.core.names import match_channels
from enose.core.reading import Reading
from enose.daemon.socket.connection import Connection
from enose.daemon.socket.messages import RequestError, as_line
from enose.daemon.socket.server import internal_error
from enose.models.sniff.model import SniffModel

PROGRESS_EVERY_S = 0.25


class Sniff:
    def __init__(self, connection: Connection, model: SniffModel) -> None:
        self.connection = connection
        self._model = model
        self._used = {name.casefold() for name in model.used}
        self._columns: list[int] = []
        self._times, self._values = array("d"), array("d")
        self._start_s: float | None = None
        self._progress_due_s = float("-inf")
        connection.streams += 1

    def add(self, frame: Frame, channels: Sequence[str], reading: Reading) -> bool:
        """Take the next frame. Returns whether the sniff needs more."""
        if self.connection.closed:
            return False
        broken = [
            f"{n} is {why}" for n, why in reading.faults.items() if n.casefold() in self._used
        ]
        if broken or reading.state == "fault":
            self.abort(", ".join(broken[:4]) or "too few channels work")
            return False
        if reading.state == "warming_up":
            self.abort("the sensors are warming up")
            return False
        self._keep(frame, channels)
        if self._start_s is None:
            self._take_baseline(frame.time_s)
        elif frame.time_s - self._start_s < self._model.seconds:
            self._report("exposure", frame.time_s, self._start_s, self._model.seconds)
        else:
            self._conclude(self._start_s)
            return False
        return True

    def abort(self, cause: str) -> None:
        self._end(RequestError("sniff_aborted", f"no verdict: {cause}. Sniff again.").line)

    def _keep(self, frame: Frame, channels: Sequence[str]) -> None:
        if not self._columns:
            self._columns = match_channels(self._model.channels, channels).columns
        padded = (*frame.values, float("nan"))
        self._times.append(frame.time_s)
        self._values.extend([padded[column] for column in self._columns])

    def _take_baseline(self, time_s: float) -> None:
        if time_s - self._times[0] < self._model.baseline_s:
            self._report("baseline", time_s, self._times[0], self._model.baseline_s)
        else:
            self._start_s = time_s
            self.connection.answer(_progress("present", 0.0, self._model.seconds))

    def _report(self, phase: str, time_s: float, since_s: float, seconds: float) -> None:
        if time_s >= self._progress_due_s:
            self._progress_due_s = time_s + PROGRESS_EVERY_S
            self.connection.stream(_progress(phase, time_s - since_s, seconds))

    def _conclude(self, start_s: float) -> None:
        times = np.frombuffer(self._times)
        values = np.frombuffer(self._values).reshape(len(times), -1)
        try:
            verdict = self._model.verdict(times, values, start_s)
        except Exception:
            self._end(internal_error().line)
            return
        if verdict.state == "fault":
            self.abort(str(verdict.note))
        else:
            self._end(as_line(verdict))

    def _end(self, line: bytes) -> None:
        self.connection.answer(line)
        self.connection.end_stream()


def _progress(phase: str, elapsed_s: float, seconds: float) -> bytes:
    return as_line({"type": "sniff", "phase": phase, "elapsed_s": elapsed_s, "seconds": seconds})
