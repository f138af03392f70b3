"""Weeks of events through one recorder, then SIGKILL for `record --events` and `teach`."""

import io
import itertools
import os
import threading
from collections import Counter
from contextlib import redirect_stdout, suppress
from pathlib import Path
from unittest.mock import patch

from daemons import live_daemon, replay_daemon
from event_bench import EventBench
from kills import SIMULATOR, Victim, open_file
from quick_training import QuickTraining
from sabotage import SABOTAGES
from stream import MAX_GROWTH_MB

from enose.cli.main import main
from enose.client import DaemonGone
from enose.client.events import LABELS, read_events, read_labels
from enose.core.errors import UserError
from enose.drivers.reference import VAPORS
from enose.drivers.simulation import exposure_schedule, simulate_recording
from enose.formats.writer import LogWriter
from enose.models import Model, training

CAP_MB = 5
NAMES = ("gin", "tea", "air")


def footprint():
    pages = int(Path("/proc/self/statm").read_text().split()[1])
    handles = len(list(Path("/proc/self/fd").iterdir())) + threading.active_count()
    return pages * os.sysconf("SC_PAGESIZE") / 1e6, handles


def keep_events(folder, count, rng):
    """Returns checks as (passed, claim, evidence)."""
    bench, footprints, largest_mb = EventBench(folder, period_s=5, cap_mb=CAP_MB), [], 0.0
    (folder / LABELS).write_text('{"now": {"events": {"1": "tea"}}}')
    for _ in range(count):
        bench.expose(rng.choice(VAPORS), concentration=rng.uniform(0.5, 2), air_s=600)
        bench.notes.clear()
        footprints.append(footprint())
        largest_mb = max(largest_mb, sum(path.stat().st_size for path in folder.iterdir()) / 1e6)
    events = bench.end()
    (early_mb, early), (late_mb, late) = footprints[count // 4], footprints[-1]
    return [
        (
            largest_mb < CAP_MB and (events[0].id, events[-1].id) == ("1", str(count)),
            "The events stayed under their cap, with the taught one",
            f"{count:,} in {bench.time_s / 86400:.0f} days, {largest_mb:.1f} of {CAP_MB} MB",
        ),
        (
            late_mb - early_mb < MAX_GROWTH_MB and late <= early,
            "Their recorder stayed flat",
            f"{late_mb - early_mb:+.1f} MB, {late - early:+} descriptors and threads",
        ),
    ]


def kill_recorders(root, kills, rng, prepare):
    folder, log, listed = root / "events", root / "vapors.csv", set()
    recording = simulate_recording(exposure_schedule(VAPORS[:2], air_s=90), rate_hz=1)
    with log.open("w", newline="") as file:
        LogWriter(file, recording.channels).write_recording(recording)
    with replay_daemon(root / "replay.sock", [log], None, "--loop", "--speed", 200) as daemon:
        words = ["record", "--events", "-o", folder, "--socket", daemon.socket_path]
        victim = Victim(folder, [*words, "--seconds", 2], prepare)
        for _ in range(kills):
            yield victim.kill(rng)
            events = {event.log for event in read_events(folder)}
            assert events >= listed, "an event has gone"
            for name in events - listed:
                open_file(folder / name, ())
            listed = events
    assert listed, "no event was recorded"


def kill_teachers(root, kills, rng, prepare):
    folder = root / "taught" / "events"
    events = EventBench(folder, period_s=1).expose(*VAPORS[:2] * 2).end()
    logs = {event.log: (folder / event.log).read_bytes() for event in events}
    slot, seqs = folder.parent / "model.npz", []
    with live_daemon(root, root / "taught.sock", [SIMULATOR], model=slot) as daemon:
        teach = ["teach", "--json", "--socket", str(daemon.socket_path)]
        for id, name in zip("12", NAMES, strict=False):  # makes the two real fits
            quietly(*teach, id, "--as", name)
        watcher = threading.Thread(target=watch, args=(daemon, seqs))
        watcher.start()
        victim = Victim(folder.parent, [], prepare)
        for _ in range(kills):
            # Event 1 keeps a name, so there must always be a model.
            old, id = read_labels(folder).now.events, rng.choice("1234")
            name = rng.choice(NAMES[:2] if id == "1" else NAMES)
            victim.arguments = [*teach, id, "--as", name]
            yield victim.kill(rng) or read_labels(folder).replacing is not None
            assert all((folder / log).read_bytes() == text for log, text in logs.items())
            assert read_labels(folder).now.events in (old, old | {id: name}), "labels are lost"
            assert Model.load(slot) and daemon.status()["model"], "no model is running"
            if rng.random() < 0.3:
                undo = read_labels(folder).before and rng.random() < 0.5
                quietly(*teach, "--undo" if undo else "--retrain")
                taught = {"air", *read_labels(folder).now.events.values()}
                assert set(daemon.status()["model"]["classes"]) == taught, "an odor is lost"
    watcher.join()
    assert all(b - a <= 1 for a, b in itertools.pairwise(seqs)), "a frame was missed"


def quietly(*words):
    with redirect_stdout(io.StringIO()):
        assert main(list(words)) == 0, f"{words} failed"


def watch(daemon, seqs):
    with suppress(DaemonGone), daemon.client() as client:
        for reading in client.watch():
            seqs.append(reading["seq"])


def kill_event_writers(root, kills, rng, sabotages):
    """Returns checks as (passed, claim, evidence)."""

    def prepare():
        for name in sabotages:
            SABOTAGES[name]()

    checks = []
    with patch.object(training, "train", QuickTraining()), patch("os.nice"):
        for command, outcomes in {
            "record --events": kill_recorders(root, kills, rng, prepare),
            "teach": kill_teachers(root, kills, rng, prepare),
        }.items():
            writing, trouble = Counter(), None
            try:
                writing.update(outcomes)
            except (AssertionError, UserError) as error:
                trouble = repr(error)
            evidence = trouble or f"{writing[True]} of {writing.total()} kills during a write"
            checks.append((writing[True] and not trouble, f"`{command}` lost nothing", evidence))
    return checks
