"""Events as labelled recordings. An event's own log is never rewritten."""

import io
import zlib
from collections import defaultdict
from dataclasses import replace
from functools import cache
from itertools import chain, zip_longest
from pathlib import Path

import numpy as np

from enose.client.events import Event, Names, read_events
from enose.core.atomic import atomic_write
from enose.core.frame import AIR
from enose.formats.reader import read_log
from enose.formats.recording import UNLABELLED, Recording
from enose.formats.writer import LogWriter
from enose.models.training.logs.labels import MIN_ROWS_PER_CLASS

# A response begins before it is detected, so the last of the air goes unlabelled.
ONSET_S = 3.0
ONSET_SHARE = 0.1
ROUNDING_S = 0.01  # of the times in the index
# More than the fit can use, and as much as 512 MB have room for beside the daemon.
MAX_EVENTS, MAX_VALUES = 500, 2_000_000


class TaughtEvents:
    def __init__(self, folder: Path, copies_folder: Path) -> None:
        self.folder, self._copies_folder = folder, copies_folder
        logs = {path.name for path in folder.iterdir()}
        self.by_id = {event.id: event for event in read_events(folder) if event.log in logs}
        self._stems = {_stem(event.log) for event in self.by_id.values()}
        self._read_once = cache(self._read)

    def has_original(self, path: Path) -> bool:
        return _stem(path.name) in self._stems

    def labelled(self, id: str, name: str) -> Recording:
        return _labelled(self._read_once(id), self.by_id[id], name)

    def latest(self, names: Names) -> list[Recording]:
        """As many as the limits allow, the last taught first, and of each name in turn."""
        ids = defaultdict(list)
        for id in filter(self.by_id.get, reversed(names.events)):
            ids[names.events[id]].append(id)
        chosen: dict[str, Recording] = {}
        values = 0
        for id in filter(None, chain(*zip_longest(*ids.values()))):
            if len(chosen) >= MAX_EVENTS or (len(chosen) >= len(ids) and values >= MAX_VALUES):
                break
            chosen[id] = self.labelled(id, names.events[id])
            values += chosen[id].values.size
        return [chosen[id] for id in sorted(chosen, key=int)]

    def write_copies(self, names: Names) -> None:
        """Labelled, among the recordings, so that `enose train` and `evaluate` see them too."""
        wanted = {
            self._copies_folder / _copy_name(self.by_id[id], name): (id, name)
            for id, name in names.events.items()
            if id in self.by_id
        }
        for path in self._copies_folder.glob("*.csv"):
            if not wanted.pop(path, None) and self.has_original(path):
                path.unlink()
        for path, (id, name) in wanted.items():
            recording, text = _labelled(self._read(id), self.by_id[id], name), io.StringIO()
            LogWriter(text, recording.channels).write_recording(recording)
            self._copies_folder.mkdir(parents=True, exist_ok=True)
            with atomic_write(path) as file:
                file.write(text.getvalue().encode())

    def _read(self, id: str) -> Recording:
        """Without the air after it, which is also the air before the next."""
        event = self.by_id[id]
        log = read_log(self.folder / event.log, notify=lambda note: None)
        rows = log.time_s - event.start <= event.duration_s + ROUNDING_S
        labels = np.full(rows.sum(), UNLABELLED, np.int32)
        return Recording(log.name, log.channels, log.time_s[rows], log.values[rows], labels, ())


def _stem(file_name: str) -> str:
    return file_name.partition(".")[0]


def _copy_name(event: Event, name: str) -> str:
    """It changes with the labels, so that a copy that is up to date need not be read."""
    return f"{_stem(event.log)}.{zlib.crc32(f'{name} {event.duration_s}'.encode()):08x}.csv"


def _labelled(recording: Recording, event: Event, name: str) -> Recording:
    """The air before it is air, the exposure has the name, and the recovery has no label."""
    if name == AIR:
        return replace(recording, labels=np.zeros_like(recording.labels), label_names=(AIR,))
    onset_s = max(min(ONSET_S, event.air_s / 2), ONSET_SHARE * event.air_s)
    edges_s = [-onset_s - ROUNDING_S, -ROUNDING_S, event.exposure_s + ROUNDING_S]
    onset, start, recovery = np.searchsorted(recording.time_s - event.start, edges_s)
    labels = recording.labels.copy()
    labels[:onset] = 0
    # A puff, or a slow device, needs some of the recovery to have rows enough.
    labels[start : max(recovery, start + MIN_ROWS_PER_CLASS)] = 1
    return replace(recording, labels=labels, label_names=(AIR, name))
