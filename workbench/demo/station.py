"""The real daemon and the real commands, on emulated boards in a temporary folder."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import yaml

from enose.client import Client, DaemonGone
from enose.core.errors import UserError
from enose.drivers.emulators.bench import Bench

ENOSE = (sys.executable, "-P", "-m", "enose.drivers.emulators")
START_TIMEOUT_S = 180.0  # a Pi may have to compile the kernel


class Station:
    def __init__(self, folder: Path, bench: Bench) -> None:
        self.bench, self.socket_path = bench, folder / "enose.sock"
        self._folder, self.events_folder = folder, folder / "events"
        self._environment = os.environ | {"ENOSE_SOCKET": str(self.socket_path)}

    def run(self, *words: str) -> str:
        """Returns what the command printed."""
        done = subprocess.run(
            [*ENOSE, *words], env=self._environment, capture_output=True, text=True, check=False
        )
        if done.returncode:
            raise UserError(_last_line(done.stderr))
        return done.stdout

    @contextmanager
    def services(self) -> Iterator[None]:
        """What the installer turns on: the daemon, and the recorder of events."""
        config, journal = self._folder / "enose.yaml", self._folder / "journal"
        keys = {"socket": "enose.sock", "model": "model.npz", "warmup": 0}
        config.write_text(yaml.safe_dump(keys | {"devices": self.bench.devices}), encoding="utf-8")
        with ExitStack() as stack:
            log, processes = stack.enter_context(journal.open("wb")), []
            for words in (
                ["record", "--events", "-o", str(self.events_folder)],
                ["run", "--config", str(config)],
            ):
                process = subprocess.Popen([*ENOSE, *words], env=self._environment, stderr=log)
                stack.callback(stack.enter_context(process).terminate)
                processes.append(process)
            deadline = time.monotonic() + START_TIMEOUT_S
            while not self._has_frames():
                if time.monotonic() > deadline or any(p.poll() is not None for p in processes):
                    said = journal.read_text(errors="replace")
                    raise UserError(f"the daemon did not start: {_last_line(said)}")
                time.sleep(0.05)
            yield

    def _has_frames(self) -> bool:
        with suppress(DaemonGone), Client(self.socket_path) as client:
            return bool(client.status()["frames"])
        return False


@contextmanager
def plugged_in(speedup: float) -> Iterator[Station]:
    with (
        tempfile.TemporaryDirectory(prefix="enose-demo-") as name,
        Bench(Path(name), speedup=speedup) as bench,
    ):
        yield Station(Path(name), bench)


def _last_line(text: str) -> str:
    return text.strip().rpartition("\n")[2] or "it gave no reason"
