"""Naming events, and giving the daemon a model of all that has been named or recorded.

Nothing is written until the model is trained. Then labels.json is replaced, and the model after
it. A kill between the two leaves the old model running, and the next change trains on both.
"""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path

import msgspec
from msgspec.structs import replace

from enose.client import Client
from enose.client.events import LABELS, Labels, Names, default_folder, read_labels
from enose.core.atomic import atomic_write
from enose.core.errors import UserError
from enose.core.frame import AIR
from enose.core.names import listed
from enose.models import Model, training
from enose.models.transfer import retrain
from enose.workbench.activation import ModelSlot
from enose.workbench.events.locks import TEACHING, locked
from enose.workbench.teach.changes import Change, Known, Outcome
from enose.workbench.teach.lessons import Lessons, odors_of
from enose.workbench.teach.summary import summarise


class Result(msgspec.Struct, tag="result", tag_field="type"):
    change: str
    model: str | None  # its hash
    odors: list[str]
    summary: list[str]
    warnings: list[str]


def teach(
    change: Change, folder: Path | None, socket_path: str, progress: training.Progress
) -> Result:
    slot = ModelSlot(socket_path)
    folder = folder or default_folder(str(slot.path))
    with _turn(folder, progress):
        progress("Reading logs", 0.0)
        with Client(socket_path) as client:
            status = client.status()
        labels, active = read_labels(folder), _load(slot.path)
        lessons = Lessons(folder, slot.path.parent / "logs", status["channels"])
        # The file counts, but the daemon may still run a model whose file has gone.
        loaded = status["model"] or {"hash": None, "classes": ()}
        running = active.digest if active else loaded["hash"]
        known = [name for name in (active.classes if active else loaded["classes"]) if name != AIR]
        meant, owed = running, known
        if labels.replacing == (running or ""):  # the last change was killed halfway
            meant, owed = labels.model, list(labels.odors)
        at_hand = odors_of(lessons.under(labels.now))
        odors = list(dict.fromkeys([*at_hand, *owed, *known]))
        outcome = change.apply(Known(labels, odors, lessons))

        earlier = [None, active, _load(slot.previous)] if outcome.undoes else []
        earlier = [model for model in earlier if _digest(model) == labels.model_before]
        if earlier and meant == labels.model:
            model = earlier[0]  # as it was, even if it was trained elsewhere
        else:
            _lose_no_odor(owed, [*at_hand, *outcome.released], lessons)
            if active and meant != labels.model:
                lessons.miss(active.facts.logs, labels.now)
            model = _train(lessons, outcome.names, active, progress)
        summary = list(summarise(model, lessons, outcome.names))

        progress("Activating the model", 1.0)
        changed = _next_labels(labels, outcome, meant)
        changed = replace(changed, odors=tuple(_odors(model)), model=_digest(model))
        _write(folder, replace(changed, replacing=running or ""))
        try:
            if model:
                slot.activate(model)
            elif running:
                slot.clear()
        except UserError:  # the slot has put the old model back
            _write(folder, labels)
            raise
        _write(folder, replace(changed, replacing=None))
        lessons.events.write_copies(outcome.names)
    return Result(outcome.words, _digest(model), _odors(model), summary, list(lessons.warnings))


@contextmanager
def _turn(folder: Path, progress: training.Progress) -> Iterator[None]:
    if not folder.is_dir():
        raise UserError(f"there is no folder {folder}. Name the events' folder with --events.")
    if not os.access(folder, os.W_OK):
        raise UserError(f"no permission to write in {folder}. Join its group and log in again.")
    with ExitStack() as stack:
        try:
            stack.enter_context(locked(folder / TEACHING))
        except BlockingIOError:
            progress("Waiting for another `enose teach`", 0.0)
            stack.enter_context(locked(folder / TEACHING, wait=True))
        yield


def _lose_no_odor(owed: Sequence[str], accounted: Sequence[str], lessons: Lessons) -> None:
    found = {odor.casefold() for odor in accounted}
    if lost := [odor for odor in owed if odor.casefold() not in found]:
        raise UserError(
            f"nothing has changed, for a new model would lose {listed(lost)}: the active one"
            f" learned that from logs that are not in {lessons.logs_folder}.\nCopy the logs"
            f" labelled {listed(lost)} there, or give each up with"
            " `enose teach --forget NAME`."
        )


def _train(
    lessons: Lessons, names: Names, active: Model | None, progress: training.Progress
) -> Model | None:
    recordings = lessons.under(names)
    if not odors_of(recordings):
        return None
    sniff_s = active.sniff.seconds if active and active.sniff else None
    train = partial(training.train, sniff_s=sniff_s, progress=progress)
    recordings = lessons.on_common_channels(recordings)
    return retrain(active, recordings, train) if active else train(recordings)


def _next_labels(labels: Labels, outcome: Outcome, model_before: str | None) -> Labels:
    if outcome.undoes:
        return Labels(outcome.names, change=outcome.words)
    if outcome.names == labels.now and labels.change and not outcome.released:
        return labels  # a repeat must not spoil the undo
    return Labels(outcome.names, labels.now, model_before, outcome.words)


def _write(folder: Path, labels: Labels) -> None:
    with atomic_write(folder / LABELS) as file:
        file.write(msgspec.json.format(msgspec.json.encode(labels)) + b"\n")


def _load(path: Path) -> Model | None:
    with suppress(UserError):  # activation keeps a file that will not load
        return Model.load(path)
    return None


def _digest(model: Model | None) -> str | None:
    return model.digest if model else None


def _odors(model: Model | None) -> list[str]:
    return [name for name in model.classes if name != AIR] if model else []
