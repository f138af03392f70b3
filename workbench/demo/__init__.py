"""A nose's first day in a minute: plug it in, see it notice, name the smells, see them named."""

import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import NamedTuple

from enose.client import Client
from enose.client.events import read_events
from enose.client.follow import Message
from enose.core.frame import AIR
from enose.workbench.demo.station import Station, plugged_in
from enose.workbench.demo.view import DemoView

VAPORS = ("ethanol", "acetone")
SPEEDUP = 6.0
LEARNING_S = 10.0  # the detector must first see what clean air is like
EXPOSURE_S = 4.0
REST_S = 5.0  # the nose's averages do not speed up with the sensors
LONGEST_WAIT_S = 30.0


class Scene(NamedTuple):
    text: str
    action: Callable[[], None]
    awaits: Callable[[Message], bool]
    linger_s: float = 1.0


def run_demo() -> None:
    view = DemoView()
    view.say("All data is simulated: it shows how enose works, not how well a real nose does.")
    with plugged_in(SPEEDUP) as station, ExitStack() as stack:
        view.heading("1. Plug in: the real daemon, on an emulated serial port and I²C bus")
        with view.waiting("The first start compiles the kernel"):
            stack.enter_context(station.services())
        view.heading(f"2. It notices, with no model. The sensors are {SPEEDUP:g} times too fast")
        _play(_noticing(station), station, view)

        view.heading("3. Name what it kept")
        lessons = zip(read_events(station.events_folder), VAPORS, strict=False)
        for words in (["events"], *(["teach", event.id, "--as", name] for event, name in lessons)):
            with view.waiting(f"enose {words[0]}"):
                printed = station.run(*words)
            view.command(words, printed)

        view.heading("4. It names them, and copes with a pulled plug")
        _play(_naming(station), station, view)
    view.say("\nThat was simulated data. docs/tutorial.md does the same on a Pi.")


def _noticing(station: Station) -> list[Scene]:
    def detected(answer: bool) -> Callable[[Message], bool]:
        return lambda reading: reading["detected"] is answer

    present = station.bench.present
    scenes = [Scene("clean air", partial(present, AIR), detected(False), LEARNING_S)]
    for vapor in VAPORS:
        scenes += [
            Scene(f"{vapor} comes", partial(present, vapor), detected(True), EXPOSURE_S),
            Scene(f"{vapor} goes", partial(present, AIR), detected(False), REST_S),
        ]
    return scenes


def _naming(station: Station) -> list[Scene]:
    def says(answer: str) -> Callable[[Message], bool]:
        return lambda reading: (reading["odor"] or reading["state"]) == answer

    present, board = station.bench.present, station.bench.board
    first, second = VAPORS
    return [
        Scene("clean air", partial(present, AIR), says(AIR)),
        Scene(f"{first} comes", partial(present, first), says(first)),
        Scene(f"{first} goes", partial(present, AIR), says(AIR), REST_S),
        Scene(f"{second} comes", partial(present, second), says(second)),
        Scene("the polymer array is unplugged", board.unplug, lambda r: bool(r["faults"])),
        Scene("it is plugged in again", board.plug, lambda r: not r["faults"]),
    ]


def _play(scenes: list[Scene], station: Station, view: DemoView) -> None:
    """Whatever the daemon says is shown. What a scene awaits only decides how soon it ends."""
    devices = [device["name"] for device in station.bench.devices]
    with Client(station.socket_path) as client, view.readings(devices):
        client.send("watch")
        for scene in scenes:
            scene.action()
            view.event(scene.text)
            end, met = time.monotonic() + LONGEST_WAIT_S, False
            while (left_s := end - time.monotonic()) > 0:
                if reading := client.receive(left_s):
                    view.reading(reading)
                    if not met and scene.awaits(reading):
                        end, met = time.monotonic() + scene.linger_s, True
