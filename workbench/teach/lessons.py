"""All that there is to learn from: taught events, and the recordings beside the daemon's model."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import filterfalse
from pathlib import Path

from enose.client.events import Names
from enose.core.errors import UserError
from enose.core.frame import AIR, is_context
from enose.core.names import listed, match_channels
from enose.formats.faults import EmptyLog
from enose.formats.reader import find_logs, read_log
from enose.formats.recording import Recording
from enose.models.fingerprint import fingerprint
from enose.models.training.logs.labels import rename
from enose.workbench.teach.events import TaughtEvents


class Lessons:
    def __init__(self, events_folder: Path, logs_folder: Path, channels: Sequence[str]) -> None:
        self.logs_folder, self._channels = logs_folder, channels
        self.events = TaughtEvents(events_folder, logs_folder / "taught")
        self.warnings: dict[str, None] = {}  # a set in order
        self._recordings: list[tuple[str, Recording]] = []
        # A copy stands in for its event only once that has gone.
        for path in filterfalse(self.events.has_original, self._logs()):
            with suppress(EmptyLog):
                if (recording := read_log(path, notify=lambda note: None)).label_names:
                    self._recordings.append((fingerprint(recording), recording))

    @property
    def recorded(self) -> dict[str, list[str]]:
        labels: dict[str, list[str]] = {}
        for mark, recording in self._recordings:
            labels.setdefault(mark, []).extend(recording.label_names)
        return labels

    def check(self, id: str, name: str) -> None:
        """Raises UserError if the event cannot be taught under that name."""
        event = self.events.by_id.get(id)
        if not event:
            raise UserError(
                f"there is no event {id!r} in {self.events.folder}. See `enose events`."
            )
        if not event.air_s and name != AIR:
            raise UserError(
                f"event {id} began before the nose had seen clean air, so there is nothing to"
                " compare it with. Catch the odor again."
            )
        if not _shared(self.events.labelled(id, name), self._channels):
            raise UserError(f"event {id} is from other sensors than the daemon has now.")

    def under(self, names: Names) -> list[Recording]:
        """With these labels, one spelling for each, and only logs of the daemon's sensors."""
        recordings = [
            (recording, names.recordings.get(mark, {})) for mark, recording in self._recordings
        ]
        recordings += [(recording, {}) for recording in self.events.latest(names)]
        spellings = {AIR: AIR}
        usable = []
        for recording, new_names in recordings:
            if _shared(recording, self._channels):
                wanted = {name: new_names.get(name, name) for name in recording.label_names}
                spelt = {old: spellings.setdefault(n.casefold(), n) for old, n in wanted.items()}
                usable.append(rename(recording, spelt))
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
        return [_only(recording, tuple(channels)) for recording in recordings]

    def _logs(self) -> list[Path]:
        with suppress(UserError):  # the folder is not there, or has none
            return find_logs([self.logs_folder], warn=self._warn)
        return []

    def _warn(self, text: str) -> None:
        self.warnings[text] = None


def odors_of(recordings: Sequence[Recording]) -> list[str]:
    return sorted({name for recording in recordings for name in recording.label_names} - {AIR})


def _shared(recording: Recording, channels: Sequence[str]) -> bool:
    gases = [name for name in channels if not is_context(name)]
    return len(match_channels(gases, recording.channels)[1]) < len(gases)


def _only(recording: Recording, channels: tuple[str, ...]) -> Recording:
    if recording.channels == channels:
        return recording
    columns = match_channels(channels, recording.channels).columns
    return replace(recording, channels=channels, values=recording.values.take(columns, 1))
