"""The recorder on a simulated clock: simulated sensors, and a hand that follows the prompts."""

import csv
import re
from itertools import groupby

import scripted_nose

from enose.drivers.reference import CHANNELS
from enose.drivers.simulation import SimulatedArray
from enose.workbench.record.guide import Guide, Plan
from enose.workbench.record.labels import KeyLabels, Labels
from enose.workbench.record.log import Logs
from enose.workbench.record.session import Recorder
from enose.workbench.record.switch import Switch

WALL_S = 1_800_000_000.0
PERIOD_S = 0.5


def rows_of(*paths):
    return [row for path in paths for row in csv.DictReader(path.read_text().splitlines())]


def stretches(rows):
    """(label, first time, last time), on the bench's clock."""
    found = []
    for label, group in groupby(rows, lambda row: row["label"]):
        times = [float(row["time"]) - WALL_S for row in group]
        found.append((label, times[0], times[-1]))
    return found


class Bench:
    def __init__(self, target, *, odors=None, keys=None, label="", logs=None, **plan):
        self.notes, self.time_s, self.seq, self.wall_s = [], 0.0, 0, WALL_S
        self.truth = {}  # what the sensors were given, by time
        self._array, self._vapor = SimulatedArray(), "air"
        self.logs = logs or Logs(target)
        self.labels = Labels(label)
        if odors:
            plan = Plan(odors, **{"rounds": 1, "seed": 1} | plan)
            self.labels = Guide(plan, self.logs, Switch(None), self.notes.append)
        elif keys:
            self.labels = KeyLabels(keys, self.notes.append)
        self.recorder = Recorder(self.logs, self.labels, self.notes.append, sample="jar 1")
        self.status()

    def status(self, **fields):
        self.recorder.take(scripted_nose.status(**{"channels": CHANNELS} | fields), self.time_s)

    def present(self, vapor, concentration=1.0):
        if vapor != self._vapor:
            self._vapor = vapor
            self._array.present(self.time_s, vapor, concentration)

    def asked_for(self):
        match = re.match(r"PRESENT (.*):", self.labels.prompt()[0])
        return match[1] if match else "air"

    def frame(self, state="untrained", faults=None, lag_s=0.0):
        values = self._array.sample([self.time_s])[0, : len(CHANNELS)].tolist()
        frame = scripted_nose.frame(values, self.seq, CHANNELS)
        frame |= {"time": self.wall_s + self.time_s, "monotonic": self.time_s}
        reading = scripted_nose.reading(state, seq=self.seq, faults=faults or {})
        for message in (frame, reading):
            self.recorder.take(message, self.time_s + lag_s)
        self.recorder.tick(self.time_s)
        self.truth[self.time_s] = self._vapor
        self.time_s, self.seq = self.time_s + PERIOD_S, self.seq + 1

    def wait(self, seconds, **fields):
        for _ in range(round(seconds / PERIOD_S)):
            self.frame(**fields)

    def until(self, condition, obey=True):
        while not condition():
            assert self.time_s < 5000, self.notes
            if obey:
                self.present(self.asked_for())
            self.frame()

    def until_prompt(self, start):
        self.until(lambda: self.labels.prompt()[0].startswith(start))

    def run_out(self, obey=True):
        self.until(lambda: self.recorder.done, obey)
        return self.end()

    def end(self):
        self.labels.finish()
        self.logs.close()
        return rows_of(*self.logs.paths)

    def untrue(self, rows):
        """Rows whose label is not what was presented; the hand is a frame behind the prompt."""
        times = [(row["label"], float(row["time"]) - WALL_S) for row in rows if row["label"]]
        return [
            (label, time_s)
            for label, time_s in times
            if label not in (self.truth[time_s], self.truth.get(time_s + PERIOD_S))
        ]

    def said(self, text):
        return any(text in note for note in self.notes)
