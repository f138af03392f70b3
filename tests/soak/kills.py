"""SIGKILL for `train`, `record` and the daemon, mostly while they write.

Each victim is a fork of this process, which has numba loaded, and runs the real command. `train`
is handed the fitted model, because the fit takes seconds and writes nothing.
"""

import importlib
import itertools
import os
import signal
import sys
import threading
from collections import Counter
from contextlib import suppress
from pathlib import Path

import numpy as np
import yaml
from daemons import live_daemon, wait_until
from sabotage import SABOTAGES

from enose.cli.main import main
from enose.client import Client, DaemonGone
from enose.core.errors import UserError
from enose.formats.faults import EmptyLog
from enose.formats.reader import read_log
from enose.formats.writer import LogWriter
from enose.models import Model, Nose, training

AIMED_SHARE = 0.75
MAX_DRAFTS = 3  # an activation has two models in hand, and may have left a draft of one
SIMULATOR = {"name": "sim", "driver": "simulator", "rate": 200}


def stop_while_writing(folder, calls):
    """Stop this process `calls` function calls and returns after it opens a file for writing."""
    left = itertools.count(calls, -1)

    def count_down(*_):
        if next(left) == 0:
            signal.pthread_kill(threading.get_ident(), signal.SIGSTOP)

    def notice(event, arguments):
        if event == "open" and arguments[2] & os.O_ACCMODE and str(folder) in str(arguments[0]):
            sys.setprofile(count_down)

    sys.addaudithook(notice)


def is_writing(pid, folder):
    for link in Path(f"/proc/{pid}/fd").iterdir():
        writable = link.lstat().st_mode & 0o200
        if writable and folder in link.readlink().parents and link.readlink().suffix != ".lock":
            return True
    return False


class Victim:
    """Learns from the runs that it survives how late a kill may come."""

    def __init__(self, folder, arguments, prepare, finish=lambda pid: None):
        self.folder, self.arguments = folder, [str(word) for word in arguments]
        self._prepare, self._finish = prepare, finish
        self._reach_calls, self._reach_s = 30_000, 0.5

    def kill(self, rng):
        """Returns whether it had a file open for writing."""
        while True:
            aimed = rng.random() < AIMED_SHARE
            # Squared, to favour the first moments of a file.
            calls, delay_s = (
                int(self._reach_calls * rng.random() ** 2),
                self._reach_s * rng.random(),
            )
            pid = self._start(calls if aimed else None)
            timer = threading.Timer(60 if aimed else delay_s, os.kill, (pid, signal.SIGSTOP))
            timer.start()
            finisher = threading.Thread(target=self._finish, args=(pid,))
            finisher.start()
            # The victim is not reaped yet, so the other threads cannot signal a stranger.
            outcome = os.waitid(os.P_PID, pid, os.WEXITED | os.WSTOPPED | os.WNOWAIT)
            timer.cancel()
            stopped = outcome.si_code == os.CLD_STOPPED
            writing = stopped and is_writing(pid, self.folder)
            os.kill(pid, signal.SIGKILL)
            timer.join()
            finisher.join()
            os.waitpid(pid, 0)
            if stopped:
                return writing
            assert outcome.si_status == 0, f"it failed: {self._journal().read_text()[-500:]}"
            if aimed:
                self._reach_calls = calls
            else:
                self._reach_s = delay_s

    def _journal(self):
        return self.folder.with_suffix(".journal")

    def _start(self, calls):
        if pid := os.fork():
            return pid
        status = 1
        try:
            journal = os.open(self._journal(), os.O_WRONLY | os.O_CREAT | os.O_TRUNC)
            for fd, new in enumerate([os.open(os.devnull, os.O_RDONLY), journal, journal]):
                os.dup2(new, fd)
            self._prepare()
            if calls is not None:
                stop_while_writing(self.folder, calls)
            status = main(self.arguments)
        finally:
            os._exit(status)


def stop_once_warm(socket_path, pid):
    """The daemon saves its baseline when it is told to stop."""

    def warm_or_dead():
        if os.waitid(os.P_PID, pid, os.WEXITED | os.WNOHANG | os.WNOWAIT):
            return True
        with suppress(DaemonGone), Client(socket_path) as client:
            return client.query()["belief"]

    wait_until(warm_or_dead)
    os.kill(pid, signal.SIGTERM)


def open_file(path, models):
    """Raises unless the file is whole."""
    if path.suffix == ".csv":
        text = path.read_bytes()
        assert text.endswith(b"\n") or not text, "it ends in the middle of a row"
        with suppress(EmptyLog):  # which the commands pass over
            rows = len(read_log(path, notify=lambda note: None).time_s)
            assert rows == text.count(b"\n") - 1, "rows are lost in reading"
    elif path.name == "state.npz":
        with np.load(path) as arrays:
            assert arrays["origin"].size
            Nose(models[0]).restore(arrays["snapshot"])
    else:
        assert Model.load(path).digest in [model.digest for model in models], "it has changed"


def damage(folder, known, models):
    """What is wrong with the folder's files. `known` gathers those that must stay there."""
    present = {path for path in folder.iterdir() if not path.name.startswith(".")}
    found = [f"{path.name} has gone" for path in known - present]
    for path in present:
        try:
            if path.suffix != ".csv" or path not in known:
                open_file(path, models)
        except Exception as error:
            found.append(f"{path.name}: {str(error).splitlines()[0] if str(error) else error!r}")
    known |= present
    return found


def make_victims(root, log, live_socket, prepare):
    folders = {name: root / name for name in ("train", "activate", "record", "daily", "daemon")}
    config, socket_path = root / "victim.yaml", root / "victim.sock"
    keys = {"socket": socket_path.name, "model": "model.npz", "state": "daemon/state.npz"}
    config.write_text(yaml.safe_dump({**keys, "warmup": 0, "devices": [SIMULATOR]}))
    record = ["record", "--socket", live_socket, "--seconds", 0.3, "-o"]
    commands = {
        "train": ["train", log, "-o", folders["train"] / "model.npz"],
        "activate": ["train", log, "--activate", "--socket", live_socket],
        "record": [*record, folders["record"], "--label", "air"],
        "daily": [*record, folders["daily"], "--daily"],
    }
    victims = {name: Victim(folders[name], words, prepare) for name, words in commands.items()}
    victims["daemon"] = Victim(
        folders["daemon"],
        ["run", "--config", config],
        prepare,
        lambda pid: stop_once_warm(socket_path, pid),
    )
    for folder in folders.values():
        folder.mkdir(exist_ok=True)
    return victims


def kill_writers(root, sessions, models, kills, rng, sabotages):
    """Returns checks as (passed, claim, evidence)."""
    root = root.resolve()
    for module in (
        "cli.train",
        "cli.record",
        "daemon.sources.live",
        "daemon.service",
        "drivers.simulator",
    ):
        importlib.import_module(f"enose.{module}")
    log, live_model = root / "session.csv", root / "activate" / "model.npz"
    with log.open("w", newline="") as file:
        LogWriter(file, sessions[0].channels).write_recording(sessions[0])
    live_model.parent.mkdir()
    for path in (live_model, root / "model.npz"):
        models[0].save(path)

    def prepare():
        training.train = lambda *arguments, **options: rng.choice(models)
        for name in sabotages:
            SABOTAGES[name]()

    killed, writing, damaged, drafts = Counter(), Counter(), [], Counter()
    with live_daemon(root, root / "live.sock", [SIMULATOR], model=live_model) as daemon:
        victims = make_victims(root, log, daemon.socket_path, prepare)
        known = {name: set() for name in victims}
        # A third each for train, record and the daemon.
        for name in itertools.islice(itertools.cycle([*victims, "daemon"]), kills):
            folder = victims[name].folder
            try:
                writing[name] += victims[name].kill(rng)
            except (AssertionError, UserError) as error:
                damaged.append(f"{name}, after an earlier kill: {error}")
                break
            killed[name] += 1
            damaged += damage(folder, known[name], models)
            drafts[name] = max(drafts[name], len(list(folder.glob(".*"))))
    tally = ", ".join(f"{name} {writing[name]} of {count}" for name, count in killed.items())
    opened = f"{killed.total()} kills, {len(damaged)} damaged {''.join(damaged[:1])}".strip()
    most = ", ".join(f"{name} {count}" for name, count in drafts.items())
    return [
        (all(writing[name] for name in victims), "Kills landed during writes", tally),
        (not damaged, "Every file still opened", opened),
        (
            max(drafts.values(), default=0) <= MAX_DRAFTS,
            "Drafts did not pile up",
            f"at most {most}",
        ),
    ]
