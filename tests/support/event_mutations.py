"""Seeded damage to an events folder and to what its recorder is told."""

import io
import math
import random
import shutil
from contextlib import closing, redirect_stderr, redirect_stdout

import scripted_nose
from input_mutations import PIECES, assert_clear, mutated

from enose.cli.main import main
from enose.client.events import read_events, read_labels
from enose.core.errors import UserError
from enose.drivers.reference import CHANNELS
from enose.formats.reader import read_log
from enose.workbench.events.recorder import EventRecorder
from enose.workbench.events.store import EventStore
from enose.workbench.teach.changes import Known, Rename, Teach, Undo
from enose.workbench.teach.lessons import Lessons

VALUES = [None, 0.0, -1.0, 5e-324, 1e-300, 1e308, -1e308]
STEPS_S = [0.0, 0.01, 0.1, 1.0, 11.0, 89.0, 1e6, -5.0]


def check_folder(good, folder, seed):
    """A damaged folder is listed, taught from and recorded into, or refused with a message."""
    rng = random.Random(seed)
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(good, folder)
    path = rng.choice(sorted(folder.glob("[!.]*")))
    path.write_bytes(mutated(rng, path.read_bytes(), [*PIECES, "\n", "../", "[]", "{}"]))
    with redirect_stdout(io.StringIO()) as listing, redirect_stderr(listing):
        main(["events", str(folder)])
    assert all(map(str.isprintable, listing.getvalue().split("\n")))
    try:
        _record(folder, rng)
        lessons, labels = Lessons(folder, folder / "logs", CHANNELS), read_labels(folder)
        change = rng.choice([Teach(["2"], "tea"), Rename(["wine"], "gin"), Undo()])
        names = change.apply(Known(labels, ["wine"], lessons)).names
        lessons.on_common_channels(lessons.under(names))
        lessons.events.write_copies(names)
    except UserError as error:
        assert_clear(error)
        return {"refused": 1}
    return {"taken": 1}


def _record(folder, rng):
    """Whatever the values and the clock do, each detection is listed and its log opens."""
    before = {event.id for event in read_events(folder)}
    with (
        closing(EventStore(folder, 10**8, lambda note: None)) as store,
        closing(EventRecorder(store, lambda note: None)) as recorder,
    ):
        recorder.take(scripted_nose.status(CHANNELS), 0.0)
        clock_s, detected, odd = rng.choice([0.0, -1e3, 1e15]), False, rng.random() ** 2
        for seq in range(60):
            clock_s += rng.choice(STEPS_S) if rng.random() < odd else 1.0
            detected ^= rng.random() < 0.1
            level = 1.0 + detected
            values = [rng.choice(VALUES) if rng.random() < odd else level for _ in CHANNELS]
            frame = scripted_nose.frame(values, seq, CHANNELS)
            frame |= {"monotonic": clock_s, "time": rng.choice([clock_s, 1.8e9, 1e300])}
            intensity = rng.choice([0.0, 1.5, 1e38])
            reading = scripted_nose.reading(seq=seq, detected=detected, intensity=intensity)
            for message in (frame, reading):
                recorder.take(message, 0.0)
    for event in read_events(folder):
        if event.id not in before:
            assert not event.ongoing and 0 <= event.exposure_s <= event.duration_s < math.inf
            text = (folder / event.log).read_text()
            if any(line.split(",", 3)[3].strip(",") for line in text.splitlines()[1:]):
                try:
                    read_log(folder / event.log, notify=lambda note: None)
                except UserError as error:
                    raise AssertionError(f"the recorder's own log is refused: {error}") from None
