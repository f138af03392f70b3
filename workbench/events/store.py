"""The events folder as the recorder keeps it: an index, and a size that stays under a cap."""

import os
import re
import shutil
from contextlib import ExitStack, suppress
from pathlib import Path

import msgspec

from enose.client.events import INDEX, LOG_NAME, Event, read_events, read_labels
from enose.core.atomic import atomic_write
from enose.core.errors import UserError
from enose.workbench.events.locks import RECORDING, TEACHING, locked
from enose.workbench.record.daily import KEEP_FREE_BYTES
from enose.workbench.record.labels import Say
from enose.workbench.record.log import file_stamp

MAX_EVENTS = 10_000  # so that the index stays quick to read, however small the logs are
LOGS_PER_CAP = 10  # one event may take this part of the cap, and so much is kept free for it
SPARE_LINES = 200  # outdated ones in the index, and a quarter of the events more


class EventStore:
    def __init__(self, folder: Path, cap_bytes: int, say: Say) -> None:
        if folder.suffix.casefold() == ".csv" or folder.is_file():
            raise UserError("--events needs a folder of its own: -o FOLDER.")
        folder.mkdir(parents=True, exist_ok=True)
        self.folder, self.log_bytes = folder, cap_bytes // LOGS_PER_CAP
        self._cap_bytes, self._say = cap_bytes, say
        self._exit = ExitStack()
        try:
            self._exit.enter_context(locked(folder / RECORDING))
        except BlockingIOError:
            raise UserError(f"another `enose record --events` is writing to {folder}.") from None
        self._lines: dict[str, bytes] = {}
        for event in read_events(folder):
            if event.ongoing:  # the last recorder was killed
                event.ongoing, event.cut = False, "stopped"
            self._remember(event)
        ids = [*self._lines, *self._logs(), *read_labels(folder).taught]
        self._last_id = max(map(int, ids), default=0)
        self._rewrite_index()
        self.make_room()

    def close(self) -> None:
        self._exit.close()

    def new_event(self, start: float) -> Event:
        self._last_id += 1
        log = f"{file_stamp(start)}_event-{self._last_id}.csv"
        return Event(str(self._last_id), log, start, ongoing=True)

    def save(self, event: Event) -> None:
        self._outdated += event.id in self._lines
        with (self.folder / INDEX).open("ab") as index:
            index.write(self._remember(event))
        if self._outdated > SPARE_LINES + len(self._lines) // 4:
            self._rewrite_index()

    def make_room(self) -> None:
        """For one more event. Of the folder's files, only the logs of untaught events ever go."""
        with suppress(BlockingIOError), locked(self.folder / TEACHING):
            logs = self._logs()
            sizes = {id: log.stat().st_size for id, log in logs.items()}
            held = sum(sizes.values()) + 2 * (self.folder / INDEX).stat().st_size
            short = KEEP_FREE_BYTES - shutil.disk_usage(self.folder).free
            excess = max(held - self._cap_bytes, short) + self.log_bytes
            # The newest stays, or its owner would have no chance to name it.
            kept = {*read_labels(self.folder).taught, str(self._last_id)}
            spare = sorted(logs.keys() - kept, key=int)
            if short > sum(sizes[id] for id in spare):  # deleting them would not even help
                raise UserError(
                    f"the disk of {self.folder} has under {KEEP_FREE_BYTES // 10**6} MB free."
                )
            for id in spare:
                if excess <= 0 and len(logs) < MAX_EVENTS:
                    break
                Path(logs.pop(id)).unlink(missing_ok=True)
                excess -= sizes[id]
            if excess > self.log_bytes:
                self._say(f"Taught events fill {self.folder}, so others are soon deleted.")
            if deleted := self._lines.keys() - logs.keys():
                self._lines = {id: line for id, line in self._lines.items() if id not in deleted}
                self._rewrite_index()

    def _logs(self) -> dict[str, os.DirEntry[str]]:
        name = re.compile(LOG_NAME)
        with os.scandir(self.folder) as entries:
            return {match[1]: entry for entry in entries if (match := name.match(entry.name))}

    def _remember(self, event: Event) -> bytes:
        event.label = None  # labels.json alone holds it
        self._lines[event.id] = line = msgspec.json.encode(event) + b"\n"
        return line

    def _rewrite_index(self) -> None:
        with atomic_write(self.folder / INDEX) as index:
            index.writelines(self._lines.values())
        self._outdated = 0
