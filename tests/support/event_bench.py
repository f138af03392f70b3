"""The events recorder on a simulated clock, with a script in place of the daemon's detector."""

import numpy as np
import scripted_nose

from enose.client.events import read_events
from enose.drivers.reference import CHANNELS
from enose.drivers.simulation import CLEAN_OHMS, SimulatedArray
from enose.workbench.events.recorder import EventRecorder
from enose.workbench.events.store import EventStore

WALL_S = 1_800_000_000.0
USUAL_WANDER = 0.05  # of the channel that moves most, as a logarithm


class EventBench:
    def __init__(self, folder, period_s=0.5, cap_mb=200, seed=0, speedup=1.0):
        self.folder, self.period_s, self.wall_s = folder, period_s, WALL_S
        self.time_s, self.seq, self.notes = 0.0, 0, []
        self._array = SimulatedArray(seed, drift=0.0, speedup=speedup)
        self.store = EventStore(folder, round(cap_mb * 1e6), self.notes.append)
        self.recorder = EventRecorder(self.store, self.notes.append)
        self.status()

    def status(self, **fields):
        self.recorder.take(scripted_nose.status(**{"channels": CHANNELS} | fields), self.time_s)

    def wait(self, seconds, answer="untrained", **fields):
        for _ in range(round(seconds / self.period_s)):
            values = self._array.sample([self.time_s])[0, : len(CHANNELS)]
            intensity = float(np.abs(np.log(values / CLEAN_OHMS)).max()) / USUAL_WANDER
            frame = scripted_nose.frame(values.tolist(), self.seq, CHANNELS)
            frame |= {"time": self.wall_s + self.time_s, "monotonic": self.time_s}
            reading = scripted_nose.reading(answer, seq=self.seq, **fields)
            if answer not in ("fault", "warming_up"):
                reading |= {"detected": intensity > 1, "intensity": intensity}
            for message in (frame, reading):
                self.recorder.take(message, self.time_s)
            self.recorder.tick(self.time_s)
            self.time_s, self.seq = self.time_s + self.period_s, self.seq + 1

    def present(self, vapor, seconds, concentration=1.0, **fields):
        self._array.present(self.time_s, vapor, concentration)
        self.wait(seconds, **fields)

    def expose(self, *vapors, seconds=30, concentration=1.0, air_s=150):
        if not self.seq:
            self.wait(air_s)
        for vapor in vapors:
            self.present(vapor, seconds, concentration)
            self.present("air", air_s)
        return self

    def events(self):
        return read_events(self.folder)

    def end(self):
        self.recorder.close()
        self.store.close()
        return self.events()
