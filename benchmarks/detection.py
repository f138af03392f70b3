"""How soon a watcher of the real daemon learns of a device's fault, and of its return."""

import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from typing import NamedTuple

from live import first_reading
from processes import daemon_arguments, running

from enose.client import Client
from enose.drivers.emulators.bench import Bench
from enose.drivers.lines.format import protocol_line


class Detection(NamedTuple):
    fault: str
    shown_s: float
    cleared_s: float

    def header(self) -> list[str]:
        return ["fault", "a watcher sees it after", "and the device's return after"]

    def cells(self) -> list[str]:
        return [self.fault, f"{self.shown_s:.1f} s", f"{self.cleared_s:.1f} s"]


def seconds_until(socket_path, action, faulty_name):
    """Until `faulty_name` is among the faults or, for None, until nothing is."""
    started = time.monotonic()
    action()
    with Client(socket_path) as client:
        for reading in client.watch():
            faults = reading["faults"]
            if faulty_name in faults or not (faulty_name or faults or reading["state"] == "fault"):
                break
            if time.monotonic() > started + 120:
                raise TimeoutError(reading)
    return time.monotonic() - started


def measure(bench, socket_path):
    board, bus, chips = bench.board, bench.bus, dict(bench.bus.chips)

    def switch(part, name, value):
        return partial(setattr, part, name, value), partial(setattr, part, name, vars(part)[name])

    def frozen_line(count):
        return protocol_line(count, [30_000.25] * 16)

    for fault, name, begin, end in [
        ("serial board unplugged", "polymer", board.unplug, board.plug),
        ("serial board silent", "polymer", *switch(board, "silent", True)),
        ("serial board repeats its values", "p1", *switch(board, "line", frozen_line)),
        ("I²C board unplugged", "mox", bus.chips.clear, partial(bus.chips.update, chips)),
        ("I²C bus stuck", "mox", *switch(bus, "stuck", True)),
    ]:
        time.sleep(1)
        shown_s = seconds_until(socket_path, begin, name)
        yield Detection(fault, shown_s, seconds_until(socket_path, end, None))


def faults(inputs):
    folder = Path(tempfile.mkdtemp(dir=inputs.folder))
    socket_path = folder / "socket"
    with Bench(folder) as bench:
        arguments = daemon_arguments(socket_path, bench.devices, inputs.reference_model)
        with running([sys.executable, "-m", "enose.drivers.emulators", *arguments]) as daemon:
            first_reading(socket_path, daemon)
            yield from measure(bench, socket_path)
