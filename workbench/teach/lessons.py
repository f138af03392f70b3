"""All that there is to learn from: taught events, and the recordings beside the daemon's model."""

import io
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from enose.client.events import Event, Names, read_events
from enose.core.atomic import atomic_write
from enose.core.errors import UserError
from enose.core.frame import AIR, is_context
from enose.core.names import listed, match_channels
from enose.formats.faults import EmptyLog
from enose.formats.reader import find_logs, read_log
from enose.formats.recording import UNLABELLED, Recording
from enose.formats.writer import LogWriter
from enose.models.fingerprint import fingerprint
from enose.models.training.logs.labels import MIN_ROWS_PER_CLASS

# A response begins before it is detected, so the last of the air goes unlabelled.
ONSET_S = 3.0
ONSET_SHARE = 0.1


class Lessons:
    def __init__(self, events_folder: Path, logs_folder: Path, channels: Sequence[str]) -> None:
        self.logs_folder, self._copies = logs_folder, logs_folder / "taught"
        self.warnings: dict[str, None] = {}  # a set in order
        self._folder, self._channels = events_folder, channels
        events = read_events(events_folder)
        self.events = {event.id: event for event in events if (events_folder / event.log).exists()}
        self._read_event = cache(lambda log: _read(events_folder / log))
        # A copy stands in for its event only once that has gone.
        own = {event.log for event in self.events.values()}
        self._recordings: list[tuple[str, Recording]] = []
        for path in _logs_in(logs_folder):
            with suppress(EmptyLog):
                if path.name not in own and (recording := _read(path)).label_names:
                    self._recordings.append((fingerprint(recording), recording))

    @property
    def recorded(self) -> dict[str, list[str]]:
        labels: dict[str, list[str]] = {}
        for mark, recording in self._recordings:
            labels.setdefault(mark, []).extend(recording.label_names)
        return labels

    def check(self, id: str, name: str) -> None:
        """Raises UserError if the event cannot be taught under that name."""
        event = self.events.get(id)
        if not event:
            raise UserError(f"there is no event {id!r} in {self._folder}. See `enose events`.")
        if not event.air_s and name != AIR:
            raise UserError(
                f"event {id} began before the nose had seen clean air, so there is nothing to"
                " compare it with. Catch the odor again."
            )
        if not _shared(self._read_event(event.log), self._channels):
            raise UserError(f"event {id} is from other sensors than the daemon has now.")

    def taught(self, names: Names) -> list[Recording]:
        return [
            _labelled(self._read_event(event.log), event, names.events[id])
            for id, event in self.events.items()
            if id in names.events
        ]

    def under(self, names: Names) -> list[Recording]:
        """With these labels, one spelling for each, and only logs of the daemon's sensors."""
        recordings = [
            (recording, names.recordings.get(mark, {})) for mark, recording in self._recordings
        ]
        recordings += [(recording, {}) for recording in self.taught(names)]
        spellings = {AIR: AIR}
        usable = []
        for recording, new_names in recordings:
            if _shared(recording, self._channels):
                usable.append(_renamed(recording, new_names, spellings))
            else:
                self._warn(f"{recording.name} is from other sensors, and is left out")
        return [recording for recording in usable if recording.label_names]

    def miss(self, fingerprints: Sequence[str], names: Names) -> None:
        """Warn if some of the logs that a model was trained on are not here."""
        if absent := set(fingerprints) - set(map(fingerprint, self.under(names))):
            self._warn(
                f"{len(absent)} of the {len(fingerprints)} logs of the last model were not found in"
                f" {self.logs_folder}. Copy them there and run `enose teach --retrain`."
            )

    def on_common_channels(self, recordings: Sequence[Recording]) -> list[Recording]:
        """Sensors come and go over the months, and a model needs the same ones in every log."""
        channels = self._channels
        for recording in recordings:
            if absent := match_channels(channels, recording.channels)[1]:
                self._warn(f"the model cannot use {listed(absent)}, which {recording.name} lacks")
                channels = [name for name in channels if name not in absent]
        return [
            replace(
                recording,
                channels=tuple(channels),
                values=recording.values.take(match_channels(channels, recording.channels)[0], 1),
            )
            for recording in recordings
        ]

    def write_copies(self, names: Names) -> None:
        """Labelled, among the recordings, so that `enose train` and `evaluate` see them too."""
        for id, event in self.events.items():
            if id not in names.events:
                (self._copies / event.log).unlink(missing_ok=True)
        for recording in self.taught(names):
            text, path = io.StringIO(), self._copies / Path(recording.name).name
            LogWriter(text, recording.channels).write_recording(recording)
            content = text.getvalue().encode()
            if not path.exists() or path.read_bytes() != content:
                self._copies.mkdir(parents=True, exist_ok=True)
                with atomic_write(path) as file:
                    file.write(content)

    def _warn(self, text: str) -> None:
        self.warnings[text] = None


def odors_of(recordings: Sequence[Recording]) -> list[str]:
    return sorted({name for recording in recordings for name in recording.label_names} - {AIR})


def _logs_in(folder: Path) -> list[Path]:
    with suppress(UserError):  # it is not there, or has none
        return find_logs([folder])
    return []


def _read(path: Path) -> Recording:
    return read_log(path, notify=lambda note: None)


def _shared(recording: Recording, channels: Sequence[str]) -> bool:
    gases = [name for name in channels if not is_context(name)]
    return len(match_channels(gases, recording.channels)[1]) < len(gases)


def _labelled(recording: Recording, event: Event, name: str) -> Recording:
    """The air before it is air, the exposure has the name, and the recovery has no label."""
    onset_s = 0.0 if name == AIR else max(min(ONSET_S, event.air_s / 2), ONSET_SHARE * event.air_s)
    # The log's times are rounded to 0.1 ms, and the index's to 10 ms.
    edges_s = [-onset_s - 0.01, -0.01, event.exposure_s + 0.01, event.duration_s + 0.01]
    onset, start, recovery, end = np.searchsorted(recording.time_s - event.start, edges_s)
    labels = np.full(end, UNLABELLED, np.int32)
    if name == AIR:
        labels[:] = 0
    else:
        labels[:onset] = 0
        # A puff, or a slow device, needs some of the recovery to have rows enough.
        labels[start : max(recovery, start + MIN_ROWS_PER_CLASS)] = 1
    names = tuple(dict.fromkeys((AIR, name)))
    # The air after it is left out, since it is also the air before the next.
    rows = recording.time_s[:end], recording.values[:end]
    return Recording(recording.name, recording.channels, *rows, labels, names)


def _renamed(
    recording: Recording, new_names: Mapping[str, str], spellings: dict[str, str]
) -> Recording:
    names = [new_names.get(name, name) for name in recording.label_names]
    names = [name and spellings.setdefault(name.casefold(), name) for name in names]
    unique = tuple(dict.fromkeys(filter(None, names)))
    codes = [unique.index(name) if name else UNLABELLED for name in names]
    labels = np.array([*codes, UNLABELLED], np.int32)[recording.labels]
    return replace(recording, labels=labels, label_names=unique)
