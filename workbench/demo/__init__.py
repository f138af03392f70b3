"""Simulate, train, and run the real daemon on emulated boards."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from enose.client import Client, DaemonGone
from enose.core.errors import UserError
from enose.core.frame import AIR
from enose.drivers.emulators.bench import Bench
from enose.drivers.simulation import simulate_sessions
from enose.workbench.demo.view import DemoView

VAPORS = ("acetone", "ethanol", "toluene")
RATE_HZ = 10.0
SPEEDUP = 12.0
START_TIMEOUT_S = 180.0  # a Pi may have to compile the kernel
LONGEST_SCENE_S = 5.0
LINGER_S = 1.0
REST_S = 3.0  # the model's memory does not speed up with the sensors

Reading = dict[str, Any]


class Scene(NamedTuple):
    text: str
    action: Callable[[], None]
    awaits: Callable[[Reading], bool]
    linger_s: float = LINGER_S


def run_demo() -> None:
    view = DemoView()
    view.say("All data is simulated: it shows how enose works, not how well a real nose does.")
    with tempfile.TemporaryDirectory(prefix="enose-demo-") as name:
        folder = Path(name)
        with view.stage("1. Simulating recordings of air, acetone, ethanol and toluene"):
            recordings = simulate_sessions(VAPORS, 4, rate_hz=RATE_HZ, speedup=SPEEDUP)
        with view.stage("2. Training (the first run also compiles the kernel)"):
            from enose.models.training import train

            train(recordings, channels=len(recordings[0].channels)).save(folder / "model.npz")
        bench = Bench(folder, rate_hz=RATE_HZ, speedup=SPEEDUP)
        with bench, _daemon(folder, bench) as daemon:
            with view.stage("3. Starting the daemon on an emulated serial port and I²C bus"):
                client = _connect(daemon, folder)
            view.say(f"4. Watching its socket. The sensors respond {SPEEDUP:g} times too fast.\n")
            with client, view.readings([device["name"] for device in bench.devices]):
                _play(_scenes(bench), client, view)
    view.say("\nThat was simulated data. docs/tutorial.md goes on to record odors of your own.")


def _scenes(bench: Bench) -> list[Scene]:
    def says(answer: str) -> Callable[[Reading], bool]:
        return lambda reading: (reading["odor"] or reading["state"]) == answer

    def exposure(vapor: str) -> list[Scene]:
        return [
            Scene(f"{vapor} comes", partial(bench.present, vapor), says(vapor)),
            Scene(f"{vapor} goes", partial(bench.present, AIR), says(AIR), REST_S),
        ]

    return [
        Scene("clean air", partial(bench.present, AIR), says(AIR)),
        *exposure("ethanol"),
        *exposure("acetone"),
        Scene("the polymer array is unplugged", bench.board.unplug, lambda r: bool(r["faults"])),
        Scene("it is plugged in again", bench.board.plug, lambda r: not r["faults"]),
        exposure("toluene")[0],
    ]


def _play(scenes: list[Scene], client: Client, view: DemoView) -> None:
    """Whatever the daemon says is shown. What a scene awaits only decides how soon it ends."""
    client.send("watch")
    for scene in scenes:
        scene.action()
        view.event(scene.text)
        end, met = time.monotonic() + LONGEST_SCENE_S, False
        while (left_s := end - time.monotonic()) > 0:
            if reading := client.receive(left_s):
                view.reading(reading)
                if not met and scene.awaits(reading):
                    end, met = time.monotonic() + scene.linger_s, True


@contextmanager
def _daemon(folder: Path, bench: Bench) -> Iterator["subprocess.Popen[bytes]"]:
    config = {
        "socket": str(folder / "enose.sock"),
        "model": str(folder / "model.npz"),
        "warmup": 0,
        "devices": bench.devices,
    }
    path = folder / "enose.yaml"
    path.write_text(yaml.safe_dump(config), encoding="utf-8")
    command = [sys.executable, "-P", "-m", "enose.drivers.emulators", "run", "--config", str(path)]
    with (folder / "daemon.log").open("wb") as log, subprocess.Popen(command, stderr=log) as daemon:
        try:
            yield daemon
        finally:
            daemon.terminate()


def _connect(daemon: "subprocess.Popen[bytes]", folder: Path) -> Client:
    """Wait until the daemon has had a frame."""
    deadline = time.monotonic() + START_TIMEOUT_S
    while daemon.poll() is None and time.monotonic() < deadline:
        try:
            with Client(folder / "enose.sock") as client:
                if client.status()["frames"]:
                    return Client(client.path)
        except DaemonGone:
            pass
        time.sleep(0.05)
    said = (folder / "daemon.log").read_text(errors="replace").strip().splitlines()
    raise UserError(f"the daemon did not start: {said[-1] if said else 'it gave no reason'}")
