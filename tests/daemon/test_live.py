"""The live daemon, reading an emulated serial board through the real driver."""

import signal
import socket
from itertools import islice
from pathlib import Path

import numpy as np
import pytest
from daemons import DEADLINE_S, live_daemon, wait_until

from enose.cli.main import main
from enose.client import Refused
from enose.drivers.emulators.serial_board import SerialBoard
from enose.drivers.simulation import simulate_recording
from enose.models import Model

RECORDING = simulate_recording([("air", 30), ("ethanol", 30)], rate_hz=20)
SMELLS = {"air": RECORDING.values[400:600], "ethanol": RECORDING.values[-40:]}
SMELLS["cold"] = SMELLS["air"] * np.linspace(1.5, 3, len(RECORDING.channels))
SMELLS["knock"] = SMELLS["air"] * np.tile([0.9, 1.1], len(RECORDING.channels) // 2)


@pytest.fixture
def board(tmp_path):
    def line(count):
        rows = SMELLS["cold" if count < board.cold_lines else board.smell]
        values = dict(zip(RECORDING.channels, rows[count % len(rows)], strict=True))
        return ",".join(map(str, (values | board.forced).values())).encode() + b"\n"

    board = SerialBoard(tmp_path / "tty", line, rate_hz=50, start=b"go")
    board.smell, board.forced, board.cold_lines = "air", {}, 0
    with board:
        yield board


@pytest.fixture
def start(tmp_path, socket_path, model_path, board):
    device = {"name": "array", "driver": "serial", "port": "tty", "channels": RECORDING.channels}

    def start(model=model_path, **keys):
        return live_daemon(tmp_path, socket_path, [device | {"start": "go"}], model=model, **keys)

    return start


def state_is(state):
    return lambda reading: reading["state"] == state


def is_ethanol(reading):
    return reading["odor"] == "ethanol"


def next_readings(daemon, count):
    with daemon.client() as client:
        return list(islice(client.watch(), 1, count + 1))


def test_an_unplugged_board_gives_fault_again_and_again_and_heals(start, board):
    with start() as daemon:
        daemon.wait_for(state_is("air"))
        board.unplug()
        daemon.wait_for(state_is("fault"))
        first, second = next_readings(daemon, 2)
        assert (first["state"], first["seq"]) == ("fault", second["seq"])
        assert (second["state"], second["belief"], [*second["faults"]]) == (
            "fault",
            None,
            ["array"],
        )
        with daemon.client() as client, pytest.raises(Refused, match="fault"):
            client.rebaseline()
        board.plug()
        assert daemon.wait_for(state_is("air"))["faults"] == {}
        modules = Path(f"/proc/{daemon.process.pid}/maps").read_text()
        assert "numpy" in modules and "pandas" not in modules


def test_a_board_that_is_absent_at_start_is_a_fault_even_during_warm_up(start, board, capsys):
    board.unplug()
    with start(warmup=180) as daemon:
        assert daemon.wait_for(state_is("fault"))["seq"] == -1
        assert main(["status", "--socket", str(daemon.socket_path)]) == 0
        assert "array (serial on" in capsys.readouterr().out


def test_neither_the_answer_nor_the_lines_from_before_a_freeze_are_served(start, board):
    with start() as daemon, daemon.client() as client, daemon.client() as watcher:
        daemon.wait_for(state_is("air"))
        board.silent = True
        wait_until(lambda: client.status()["devices"]["array"]["age_s"] > 0.2)
        readings = watcher.watch()
        last = next(readings)
        daemon.process.send_signal(signal.SIGSTOP)
        board.send(board.line(0))
        client.receive(3.2)  # lets the device's timeout pass
        client.send("query")
        daemon.process.send_signal(signal.SIGCONT)
        assert client.receive()["state"] == "fault"
        assert next(r for r in readings if r["seq"] > last["seq"])["state"] == "fault"


def test_warm_up_frames_are_no_baseline_and_a_replug_warms_up_again(start, board):
    board.cold_lines = 20
    with start(warmup=2) as daemon:
        daemon.wait_for(lambda reading: reading["belief"])
        assert next_readings(daemon, 25)[-1]["state"] == "air"
        board.unplug()
        daemon.wait_for(state_is("fault"))
        board.smell = "ethanol"
        with daemon.client() as client:
            readings = client.watch()
            next(readings)
            board.plug()
            first = next(reading for reading in readings if reading["state"] != "fault")
        assert (first["state"], first["belief"]) == ("warming_up", None)
        daemon.wait_for(is_ethanol)
        assert "keeping the earlier baseline" in daemon.stderr()


def test_a_restart_keeps_an_exposure_until_rebaseline_or_a_new_model(
    start, board, other_model_path
):
    with start(state="state.npz") as daemon:
        daemon.wait_for(lambda reading: reading["state"] == "air" and reading["seq"] > 25)
        board.smell = "ethanol"
        daemon.wait_for(is_ethanol)
        assert daemon.stop() == 0
    with start(state="state.npz", warmup=0.5) as daemon, daemon.client() as client:
        daemon.wait_for(is_ethanol)
        client.reload()
        assert "air" not in {reading["state"] for reading in next_readings(daemon, 50)}
        assert "keeping the earlier baseline" in daemon.stderr()
        assert main(["rebaseline", "--socket", str(daemon.socket_path)]) == 0
        daemon.wait_for(state_is("air"))
        daemon.stop()
    with start(other_model_path, state="state.npz") as daemon:
        wait_until(lambda: "the model has changed" in daemon.stderr())


def test_a_restart_in_other_air_never_names_the_odor_from_before(start, board, tmp_path):
    with start(state="state.npz") as daemon:
        daemon.wait_for(lambda reading: reading["state"] == "air" and reading["seq"] > 25)
        board.smell = "ethanol"
        daemon.wait_for(is_ethanol)
        daemon.stop()
    board.smell, board.silent = "air", True
    with start(state="state.npz") as daemon, daemon.client() as client:
        readings = client.watch()
        board.silent = False
        assert not any(map(is_ethanol, islice(readings, 50)))
        assert "keeping the earlier baseline" in daemon.stderr()


def test_a_knock_past_max_exposure_is_noted_once_in_the_journal(start, board):
    with start(max_exposure=1) as daemon:
        daemon.wait_for(lambda reading: reading["state"] == "air" and reading["seq"] > 25)
        board.smell = "knock"
        note = daemon.wait_for(lambda reading: "note" in reading)["note"]
        next_readings(daemon, 10)
        assert daemon.stderr().count(note) == 1


def test_a_daemon_with_a_bad_model_can_record_says_why_and_takes_a_good_one(
    start, board, tmp_path, other_model_path
):
    active = tmp_path / "active.npz"
    active.write_text("no model")
    with start(active) as daemon, daemon.client() as client:
        assert daemon.wait_for(state_is("untrained"))["faults"] == {"model": "unusable"}
        assert client.status()["model_error"] in daemon.stderr()
        with daemon.client() as recorder:
            assert [*next(recorder.frames())["values"]] == [*RECORDING.channels]
        active.write_bytes(other_model_path.read_bytes())
        client.reload()
        assert daemon.wait_for(state_is("air"))["faults"] == {}

        unused = next(name for name in RECORDING.channels if name not in Model.load(active).used)
        board.forced = {unused: "nan"}
        assert daemon.wait_for(lambda reading: unused in reading["faults"])["state"] == "air"


def test_systemd_hears_of_readiness_status_progress_and_the_end(start, socket_path):
    address = socket_path.with_name("notify")
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(str(address))
        systemd.settimeout(DEADLINE_S)
        heard = iter(lambda: systemd.recv(4096).decode(), None)
        env = {"NOTIFY_SOCKET": str(address), "WATCHDOG_USEC": "1500000"}
        with start("absent.npz", env=env) as daemon:
            assert next(heard) == "READY=1"
            assert "STATUS=untrained" in heard
            assert all("WATCHDOG=1" in heard for _ in range(2))
            assert (daemon.query()["faults"], daemon.status()["model_error"]) == ({}, None)
            assert daemon.stop() == 0
            assert "STOPPING=1" in heard
    assert not socket_path.exists()


def test_a_device_that_heals_between_two_frames_is_not_logged_as_faulty_again(
    tmp_path, socket_path
):
    first = SerialBoard(tmp_path / "first", lambda count: b"%d\n" % count)
    second = SerialBoard(tmp_path / "second", lambda count: b"%d\n" % count)
    devices = [
        {"name": "first", "driver": "serial", "port": "first", "channels": ["a"], "timeout": 3},
        {"name": "second", "driver": "serial", "port": "second", "channels": ["b"]},
    ]
    with first, live_daemon(tmp_path, socket_path, devices) as daemon:
        daemon.wait_for(lambda r: r["faults"] == {"second": "absent", "b": "missing"})
        first.silent = True
        with second:
            daemon.wait_for(lambda reading: reading["faults"].get("first") == "silent")
            wait_until(lambda: "second: working" in daemon.stderr())
            assert daemon.stderr().count("second: absent") == 1
            assert "b: missing" not in daemon.stderr()


def test_lines_that_waited_out_a_freeze_do_not_keep_their_odor_alive(start, board):
    with start() as daemon, daemon.client() as client, daemon.client() as watcher:
        daemon.wait_for(lambda reading: reading["state"] == "air" and reading["seq"] > 25)
        board.smell = "ethanol"
        daemon.wait_for(is_ethanol)
        board.silent = True
        wait_until(lambda: client.status()["devices"]["array"]["age_s"] > 0.2)
        daemon.process.send_signal(signal.SIGSTOP)
        board.send(b"".join(map(board.line, range(5))))
        client.receive(5.0)  # a gap after which the nose forgets the odor
        daemon.process.send_signal(signal.SIGCONT)
        wait_until(lambda: 0.5 < client.status()["devices"]["array"]["age_s"] < 5)
        readings = watcher.watch()
        board.smell, board.silent = "air", False
        assert next(reading for reading in readings if reading["belief"])["odor"] != "ethanol"
