"""What an owner can ask of the labels. Each change turns one `Names` into the next."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from enose.client.events import Labels, Names
from enose.core.errors import UserError
from enose.core.frame import AIR
from enose.core.names import listed
from enose.workbench.teach.lessons import Lessons


class Known(NamedTuple):
    labels: Labels
    odors: Sequence[str]  # of the logs at hand and of the active model
    lessons: Lessons

    def spelling(self, name: str) -> str | None:
        return next((odor for odor in self.odors if odor.casefold() == name.casefold()), None)


class Outcome(NamedTuple):
    names: Names
    words: str  # what was done
    undoes: bool = False
    released: Sequence[str] = ()  # odors that may go although their logs are not at hand


class Change(Protocol):
    def apply(self, known: Known) -> Outcome: ...


@dataclass(frozen=True)
class Teach:
    ids: Sequence[str]
    name: str

    def apply(self, known: Known) -> Outcome:
        for id in self.ids:
            known.lessons.check(id, self.name)
        name, now = known.spelling(self.name) or self.name, known.labels.now
        earlier = {id: label for id, label in now.events.items() if id not in self.ids}
        names = Names(earlier | dict.fromkeys(self.ids, name), now.recordings)
        events = "event" if len(self.ids) == 1 else "events"
        return Outcome(names, f"taught {events} {listed(self.ids)} as {name}")


@dataclass(frozen=True)
class Rename:
    """To another odor's name it merges the two, and to "" it forgets."""

    odors: Sequence[str]
    new: str

    def apply(self, known: Known) -> Outcome:
        if absent := [repr(odor) for odor in self.odors if not known.spelling(odor)]:
            there = f"The nose knows {listed(known.odors)}." if known.odors else "None has a name."
            raise UserError(f"there is no odor {listed(absent)}. {there}")
        old, now = {odor.casefold() for odor in self.odors}, known.labels.now
        into = AIR if self.new == AIR else known.spelling(self.new)
        merges = into and into.casefold() not in old
        new = into if into and merges else self.new

        def renamed(names: Mapping[str, str]) -> dict[str, str]:
            return {key: new if name.casefold() in old else name for key, name in names.items()}

        events = {id: name for id, name in renamed(now.events).items() if name}
        recordings = dict(now.recordings)
        for mark, own in known.lessons.recorded.items():
            names = renamed({label: label for label in own} | recordings.pop(mark, {}))
            if changed := {label: name for label, name in names.items() if name != label}:
                recordings[mark] = changed
        which = listed(self.odors)
        if not new:
            return Outcome(Names(events, recordings), f"forgot {which}", released=self.odors)
        words = f"merged {which} into {new}" if merges else f"renamed {which} to {new}"
        return Outcome(Names(events, recordings), words)


class Undo:
    def apply(self, known: Known) -> Outcome:
        if not known.labels.before:
            raise UserError("there is nothing to undo. Only the last change can be undone.")
        return Outcome(known.labels.before, f"undid: {known.labels.change}", undoes=True)


class Retrain:
    def apply(self, known: Known) -> Outcome:
        return Outcome(known.labels.now, "trained again")
