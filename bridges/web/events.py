"""The events folder, a page at a time. It is read again only when it has changed."""

import threading
from collections import Counter
from pathlib import Path

from enose.client.events import INDEX, LABELS, Event, EventReader, Labels, read_labels
from enose.client.follow import Message
from enose.core.errors import UserError

PAGE = 8
KINDS = 8  # the commonest, to choose from
ALIKE = 20  # the newest unnamed events of a kind, which may be named together


def stamp(folder: Path) -> str:
    """Changes whenever the events or their labels do, and tells no path."""
    marks: list[object] = [folder]
    for name in (INDEX, LABELS):
        try:
            found = (folder / name).stat()
            marks.append((found.st_ino, found.st_mtime_ns, found.st_size))
        except OSError as error:
            marks.append(error.errno)
    return f"{hash(tuple(marks)):x}"


class EventList:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._reader, self._stamp = EventReader(), ""
        self._events: list[Event] = []  # newest first
        self._labels = Labels()
        self._trouble: str | None = None

    def page(self, folder: Path, skip: int, kind: str, span: tuple[float, float]) -> Message:
        """Newest first: those of `kind`, if one is given, that overlap the span of time."""
        with self._lock:
            if (latest := stamp(folder)) != self._stamp:
                self._read(folder)
                self._stamp = latest
            events, labels, trouble = self._events, self._labels, self._trouble
        chosen = [
            event
            for event in events
            if kind in ("", event.kind) and span[0] - event.duration_s <= event.start < span[1]
        ]
        skip = max(0, min(skip, (len(chosen) - 1) // PAGE * PAGE))
        shown = chosen[skip : skip + PAGE]
        counts = Counter(event.kind for event in events if event.kind)
        ongoing = events[0] if events and events[0].ongoing else None
        common = [name for name, _ in counts.most_common(KINDS)]
        return {
            "stamp": latest,
            "trouble": trouble,
            "recording": bool(trouble) or folder.is_dir(),
            "total": len(chosen),
            "skip": skip,
            "page": PAGE,
            "events": shown,
            "common": common,
            "kinds": _describe_kinds(
                events, {*common, *(e.kind for e in shown + events[:1])} - {""}
            ),
            "ongoing": ongoing,
            "undo": labels.change if labels.before else None,
        }

    def _read(self, folder: Path) -> None:
        self._events, self._labels, self._trouble = [], Labels(), None
        try:
            self._events, self._labels = self._reader.read(folder)[::-1], read_labels(folder)
        except UserError as error:
            self._trouble = str(error)
        except OSError as error:
            self._trouble = f"The events in {folder} cannot be read: {error.strerror}."


def _describe_kinds(events: list[Event], wanted: set[str]) -> dict[str, Message]:
    """Each kind's size, the name that one of it was last given, and those that have none."""
    kinds: dict[str, Message] = {k: {"count": 0, "label": None, "unnamed": []} for k in wanted}
    for event in events:
        if kind := kinds.get(event.kind):
            kind["count"] += 1
            kind["label"] = kind["label"] or event.label
            if not event.label and event.air_s and len(kind["unnamed"]) < ALIKE:
                kind["unnamed"].append(event.id)
    return kinds
