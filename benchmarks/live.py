"""The daemon on a serial port: latency, queries, start-up and CPU at several rates."""

import json
import os
import sys
import tempfile
import time
import tty
from contextlib import contextmanager
from functools import partial
from itertools import cycle
from pathlib import Path
from unittest.mock import patch

import numpy as np
from inputs import made_recording
from processes import (
    ENOSE,
    NUMBA,
    Cost,
    connect,
    core_shares,
    daemon_arguments,
    floor,
    in_turn,
    peak_bytes,
    running,
    wait_until,
)
from results import Row

from enose.drivers.emulators.serial_board import SerialBoard
from enose.drivers.simulation import simulate_sessions
from enose.models import Model

WATCH, QUERY = b'{"method":"watch"}\n', b'{"method":"query"}\n'
LOADS = [(4, 2, 1), (16, 8, 100), (128, 50, 1000)]  # channels, odors, frames a second


class Wire:
    """A pseudo-terminal, the process that reads it, and a client of that process."""

    def __init__(self, port, process, client, lines):
        self.port, self.process, self.client = port, process, client
        self._lines = cycle(lines)

    def pass_line(self) -> float:
        """Seconds from writing a line until the client has the answer."""
        line = next(self._lines)
        started = time.perf_counter()
        os.write(self.port, line)
        while not (answer := self.client.recv(65536)).endswith(b"\n"):
            assert answer, "the connection has closed"
        seconds = time.perf_counter() - started
        assert b'"fault"' not in answer, answer
        return seconds


@contextmanager
def wire(inputs, lines, model=None, relay="relay"):
    """To the daemon with this model or, with none, to a bare relay."""
    socket_path = Path(tempfile.mkdtemp(dir=inputs.folder), "socket")
    near, far = os.openpty()
    tty.setraw(far)
    command = floor(relay, os.ttyname(far), socket_path)
    if model:
        command = [ENOSE, *daemon_arguments(socket_path, serial(os.ttyname(far), model), model)]
    with running(command) as process, connect(socket_path, process) as client:
        if model:
            time.sleep(0.5)  # a line that comes as the port opens is not trusted
            client.sendall(WATCH)
            client.recv(65536)
        yield Wire(near, process, client, lines)
    os.close(near)
    os.close(far)


def serial(port, model) -> list[dict]:
    channels = list(Model.load(model).channels)
    keys = {"port": str(port), "channels": channels, "boot": 60}  # its first line may be late
    return [{"name": "board", "driver": "serial", **keys}]


def as_lines(recording) -> list[bytes]:
    return [b",".join(b"%.2f" % v for v in row) + b"\r\n" for row in recording.values.tolist()]


def reference_lines() -> list[bytes]:
    return as_lines(simulate_sessions(sessions=1, seed=9)[0])


def latency(inputs):
    lines = reference_lines()
    with wire(inputs, lines) as relay, wire(inputs, lines, inputs.reference_model) as daemon:
        for pace, pause_s, turn in [("back to back", 0, 500), ("after 10 ms of rest", 0.01, 20)]:
            seconds = {daemon: [], relay: []}
            for _ in range(30):
                for side in seconds:
                    for _ in range(turn):
                        if pause_s:
                            time.sleep(pause_s)
                        seconds[side].append(side.pass_line())
            ours, bare = (np.percentile(times, [50, 99]) for times in seconds.values())
            path = f"Serial line to a watcher, {pace}: median"
            yield Row(path, ours[0], "a bare relay", bare[0], "s", target=2)
            yield Row("The same, 99th percentile", ours[1], "a bare relay", bare[1], "s", target=3)


def queries(inputs):
    echo_path = inputs.folder / "echo"
    with (
        fed_daemon(inputs) as (daemon, socket_path),
        running(floor("echo", echo_path)) as echo,
        connect(socket_path, daemon) as to_daemon,
        connect(echo_path, echo) as to_echo,
    ):
        first_reading(socket_path, daemon)
        seconds = {to_daemon: [], to_echo: []}
        for _ in range(40):
            for client, times in seconds.items():
                for _ in range(500):
                    started = time.perf_counter()
                    client.sendall(QUERY)
                    client.recv(65536)
                    times.append(time.perf_counter() - started)
        ours, bare = map(np.median, seconds.values())
        yield Row("`query` over an open socket", ours, "a bare echo server", bare, "s", target=1.5)

        python = [sys.executable, "-c", "import json, socket"]
        ours, bare = in_turn([ENOSE, "query", "--socket", socket_path], python, rounds=31)
        beside = '`python -c "import json, socket"`'
        yield Row("`enose query`", ours.seconds, beside, bare.seconds, "s", target=2)


@contextmanager
def fed_daemon(inputs, rate_hz=10, lines=None):
    """The daemon, just started, on a board that sends the reference device's lines."""
    folder, model = Path(tempfile.mkdtemp(dir=inputs.folder)), inputs.reference_model
    lines = lines or reference_lines()
    with SerialBoard(folder / "port", lambda count: lines[count % len(lines)], rate_hz) as board:
        arguments = daemon_arguments(folder / "socket", serial(board.path, model), model)
        with running([ENOSE, *arguments]) as daemon:
            yield daemon, folder / "socket"


def first_reading(socket_path, daemon) -> None:
    with connect(socket_path, daemon) as client, client.makefile("rb") as readings:
        client.sendall(WATCH)
        wait_until(lambda: json.loads(readings.readline())["belief"], daemon)


def start_up(inputs):
    lines = reference_lines()

    def start() -> Cost:
        with fed_daemon(inputs, 100, lines) as (daemon, socket_path):
            started = time.perf_counter()
            first_reading(socket_path, daemon)
            return Cost(time.perf_counter() - started, peak_bytes(daemon))

    ours, bare = in_turn(start, floor("cached_function"), rounds=5)
    yield Row("Start to first reading", ours.seconds, NUMBA, bare.seconds, "s", target=1.5)
    yield Row("Its memory", ours.peak_bytes, NUMBA, bare.peak_bytes, "bytes", "more", 25e6)
    with patch.dict(os.environ, NUMBA_CACHE_DIR=str(inputs.folder / "empty-cache")):
        first = start()
    yield Row("The first start, which compiles", first.seconds, NUMBA, bare.seconds, "s", target=8)


def rates(inputs):
    for channels, odors, rate_hz in LOADS:
        lines = as_lines(made_recording(channels, odors, 5000, rate_hz, seed=9))
        model = inputs.made_model(channels, odors)
        with wire(inputs, lines) as relay, wire(inputs, lines, model) as daemon:
            feed = partial(feed_both, daemon, relay, rate_hz)
            ours, bare = core_shares([daemon.process, relay.process], feed)
        path = f"CPU, {channels} serial channels, {odors} odors, {rate_hz:,} Hz"
        yield Row(path, ours, "a bare relay", bare, "core")


def feed_both(daemon, relay, rate_hz, seconds=5):
    started = time.monotonic()
    for count in range(seconds * rate_hz):
        daemon.pass_line()
        relay.pass_line()
        time.sleep(max(0, started + (count + 1) / rate_hz - time.monotonic()))
