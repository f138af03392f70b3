"""The client against a scripted server."""

import json
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager

import pytest

from enose.cli.main import main
from enose.client import Client, DaemonGone, Refused
from enose.client.changes import changes
from enose.client.text import describe_reading


@contextmanager
def server(path, *messages):
    """Sends the messages to one client, a few bytes at a time, and closes its sending side."""

    def serve():
        client, _ = listener.accept()
        with client:
            data = b"".join(json.dumps(message).encode() + b"\n" for message in messages)
            for start in range(0, len(data), 50):
                client.sendall(data[start : start + 50])
            client.shutdown(socket.SHUT_WR)
            while client.recv(4096):
                pass

    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(path))
        listener.listen()
        thread = threading.Thread(target=serve, daemon=True)
        thread.start()
        yield
        thread.join()


def status(source):
    return {"type": "status", "source": source}


def reading(time, state, odor=None, **fields):
    known = {"type": "reading", "time": time, "state": state, "odor": odor}
    return known | {"confidence": 0.97, "faults": {}} | fields


def test_an_absent_daemon_is_named_with_the_way_to_start_it(socket_path, capsys):
    for command in (["query"], ["status"], ["watch"], ["watch", "--changes"], ["reload"]):
        assert main([*command, "--socket", str(socket_path)]) == 1
        assert f"no daemon is listening at {socket_path}. Start" in capsys.readouterr().err


def test_a_daemon_that_does_not_answer_is_given_up_on(socket_path):
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(socket_path))
        listener.listen()
        with Client(socket_path, timeout_s=0.05) as client:
            assert client.receive(0) is None
            with pytest.raises(DaemonGone, match="does not answer"):
                client.query()


def test_an_error_is_raised_with_its_name(socket_path):
    error = {"type": "error", "error": "bad_model", "message": "torn"}
    with (
        server(socket_path, error),
        Client(socket_path) as client,
        pytest.raises(Refused, match="torn") as caught,
    ):
        client.reload()
    assert caught.value.error == "bad_model"


def test_another_programs_socket_is_named_as_such(socket_path):
    with (
        server(socket_path, "hello"),
        Client(socket_path) as client,
        pytest.raises(DaemonGone, match="not an enose socket"),
    ):
        client.query()


@pytest.mark.parametrize(("source", "exit_status"), [("replay", 0), ("live", 1)])
def test_watch_ends_well_with_a_replay_but_not_with_a_live_daemon(
    socket_path, capsys, source, exit_status
):
    with server(socket_path, status(source), reading(1.5, "odor", "mint")):
        assert main(["watch", "--socket", str(socket_path)]) == exit_status
    assert capsys.readouterr().out == "     1.5 s  mint 97%\n"


def test_changes_prints_each_episode_once_and_skips_a_blip(socket_path, capsys):
    script = [("air", None)] * 4 + [("unknown", None)] * 2 + [("air", None)] * 4
    script += [("odor", "rose oil")] * 3 + [("fault", None)] * 3
    readings = [reading(n % 11, *step) for n, step in enumerate(script)]  # two logs' clocks
    readings.insert(12, readings[11] | {"time": 0.5})
    readings.insert(14, readings[13] | {"time": 2})
    with server(socket_path, status("replay"), *readings, reading(9, "fault")):
        assert main(["watch", "--changes", "--socket", str(socket_path)]) == 0
    assert capsys.readouterr().out == "air\nodor rose oil\nfault\n"


def test_detected_prints_each_change_at_once_with_no_model(socket_path, capsys):
    readings = [
        reading(n, "fault" if detected is None else "untrained") | {"detected": detected}
        for n, detected in enumerate([False, False, True, False, None])
    ]
    with server(socket_path, status("replay"), *readings):
        assert main(["watch", "--detected", "--socket", str(socket_path)]) == 0
    assert capsys.readouterr().out == "clear\ndetected\nclear\nfault\n"


def test_changes_says_fault_as_soon_as_a_live_daemon_leaves(socket_path):
    with server(socket_path, status("live"), reading(0, "air")):
        assert next(changes(str(socket_path)))["faults"] == {"daemon": "gone"}


def test_a_name_cannot_steer_the_terminal():
    text = describe_reading(
        reading(0, "odor", "a\x1b[2J\nb", faults={"p1": "stuck", "p2": "stuck"})
    )
    assert text == "a\\x1b[2J\\nb 97%  (p1, p2: stuck)"


def test_query_imports_nothing_heavy():
    code = "import sys, enose.cli.main, enose.cli.query; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "msgspec", "asyncio", "dataclasses"} & set(modules)
