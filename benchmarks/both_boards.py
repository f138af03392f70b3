"""The daemon's CPU on the whole reference device."""

import os
import sys
import tempfile
from pathlib import Path

from live import WATCH, first_reading, wire
from processes import connect, core_shares, daemon_arguments, running
from results import Row

from enose.drivers.emulators.bench import Bench
from enose.drivers.emulators.serial_board import SerialBoard
from enose.drivers.lines.format import protocol_line
from enose.drivers.simulation import simulate_sessions

FRAMES = 150


def cpu(inputs):
    folder = Path(tempfile.mkdtemp(dir=inputs.folder))
    polymer, mox = Bench(folder).devices
    rows = simulate_sessions(sessions=1, seed=9)[0].values[:, :16].tolist()
    lines = [protocol_line(count, row) for count, row in enumerate(rows)]
    socket_path, devices = folder / "socket", [polymer, mox | {"bus": os.devnull}]
    command = [sys.executable, Path(__file__).with_name("instant_bus.py")]
    command += daemon_arguments(socket_path, devices, inputs.reference_model)
    with (
        SerialBoard(Path(polymer["port"]), lines.__getitem__),
        running(command) as daemon,
        wire(inputs, lines, relay="wake_ups") as relay,
    ):
        first_reading(socket_path, daemon)
        with connect(socket_path, daemon) as client, client.makefile("rb") as readings:
            client.sendall(WATCH)

            def watch(frames=FRAMES):
                for _ in range(frames):
                    assert b'"faults":{}' in (reading := readings.readline()), reading
                    relay.pass_line()

            watch(20)
            ours, bare = core_shares([daemon, relay.process], watch)
    path = "CPU at 10 Hz, both boards, one watcher"
    yield Row(path, ours, "a bare relay that wakes as often", bare, "core", limit=0.01)
