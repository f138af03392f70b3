"""Reading the events folder. `enose record --events` and `enose teach` write it.

index.jsonl    a line per event, written by the recorder; an event's last line counts
labels.json    all that the owner has taught, replaced whole by `enose teach`
*.csv          an ordinary log for each event
"""

from contextlib import suppress
from pathlib import Path
from typing import Annotated, BinaryIO

import msgspec

from enose.core.errors import UserError

INSTALLED_FOLDER = Path("/var/lib/enose/events")
INDEX = "index.jsonl"
LABELS = "labels.json"
# The number keeps events in order when the clock jumps, and the date tells two folders' apart.
LOG_NAME = r"^\d{4}-\d\d-\d\d_\d{6}_event-(\d+)\.csv\Z"
EventId = Annotated[str, msgspec.Meta(pattern=r"^[0-9]{1,18}\Z")]


class Event(msgspec.Struct, gc=False):
    """One detection. Times are on its log's clock, which is UNIX time."""

    id: EventId
    log: Annotated[str, msgspec.Meta(pattern=LOG_NAME)]  # the file's name in the folder
    start: float
    duration_s: float = 0.0  # until `detected` turned off
    air_s: float = 0.0  # clean air in the log before the start. With none it cannot be taught
    exposure_s: float = 0.0  # from the start until the sensors began to recover
    peak: float = 0.0  # the highest intensity
    said: str | None = None  # the model's answer around the peak: an odor, "unknown" or "air"
    kind: str = ""  # "A", "B", ...: the same for alike events
    ongoing: bool = False
    cut: str | None = None  # "fault" or "stopped", if its end was not seen
    trace: list[float] = []  # intensity from the start on, a point every `trace_step_s`
    trace_step_s: float = 1.0
    label: str | None = None  # what it was taught as; comes from labels.json


class Names(msgspec.Struct, frozen=True):
    events: dict[EventId, str] = {}  # an odor or "air", in the order of teaching
    # Recordings are never rewritten. By fingerprint: each label's new name, or "" if forgotten.
    recordings: dict[str, dict[str, str]] = {}


class Labels(msgspec.Struct, frozen=True):
    now: Names = Names()
    before: Names | None = None  # what undo restores; None if there is nothing to undo
    model_before: str | None = None  # the hash of the model that went with those
    change: str = ""  # the last one in words, such as "taught event 3 as coffee"
    odors: tuple[str, ...] = ()  # of the model that it made
    model: str | None = None  # that model's hash
    replacing: str | None = None  # until it is active: the hash of the old one, or ""

    @property
    def taught(self) -> set[str]:
        """The events that must be kept: undo may need one whose label has gone."""
        return {*self.now.events, *(self.before.events if self.before else ())}


def default_folder(model_path: str | None) -> Path:
    """Beside the daemon's model, as its `status` gives it."""
    return Path(model_path).parent / "events" if model_path else INSTALLED_FOLDER


class EventReader:
    """For reading again and again: it decodes only the lines that were appended since."""

    def __init__(self) -> None:
        self._events: dict[str, Event] = {}
        self._last_at, self._last = 0, b""  # the last whole line; a rewrite moves it

    def read(self, folder: Path) -> list[Event]:
        try:
            with (folder / INDEX).open("rb") as index:
                self._catch_up(index)
        except FileNotFoundError:
            self._events, self._last = {}, b""
        taught = read_labels(folder).now.events
        for event in self._events.values():
            event.label = taught.get(event.id)
        return list(self._events.values())

    def _catch_up(self, index: BinaryIO) -> None:
        index.seek(self._last_at)
        if not self._last or index.readline() != self._last:
            self._events, self._last_at, self._last = {}, index.seek(0), b""
        decode = msgspec.json.Decoder(Event).decode
        for line in index:
            with suppress(ValueError, RecursionError):  # half written, or torn by a power cut
                event = decode(line)
                self._events[event.id] = event
            if line.endswith(b"\n"):
                self._last_at, self._last = self._last_at + len(self._last), line


def read_events(folder: Path) -> list[Event]:
    """Oldest first, with their labels. A folder that is not there has none."""
    return EventReader().read(folder)


def read_labels(folder: Path) -> Labels:
    try:
        return msgspec.json.decode((folder / LABELS).read_bytes(), type=Labels)
    except FileNotFoundError:
        return Labels()
    except (ValueError, RecursionError) as error:
        raise UserError(
            f"{folder / LABELS} is damaged ({error}). Restore it from a copy, or move it away"
            " and teach the events again."
        ) from None
