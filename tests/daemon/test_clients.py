"""Clients of every manner, against one fast replay that never ends."""

import json
import shutil
import signal
import socket
import tempfile
from contextlib import ExitStack, contextmanager, suppress
from itertools import islice, pairwise
from pathlib import Path

import pytest
from daemons import DEADLINE_S, replay_daemon, wait_until

from enose import __version__
from enose.cli.main import main
from enose.client import Refused

QUERY = b'{"method":"query"}\n'


@pytest.fixture(scope="module")
def daemon():
    folder = Path(tempfile.mkdtemp(prefix="enose-"))
    log = folder / "log.csv"
    log.write_text("time,label,a,b\n" + "".join(f"{n},,{n % 7}.5,\n" for n in range(600_000)))
    with replay_daemon(folder / "s", [log], None, "--speed", 2500, "--loop") as running:
        yield running
        assert "Traceback" not in running.stderr()
    shutil.rmtree(folder)


@contextmanager
def raw(daemon, requests=b""):
    with socket.socket(socket.AF_UNIX) as client, client.makefile("rb") as lines:
        client.connect(str(daemon.socket_path))
        client.settimeout(DEADLINE_S)
        client.sendall(requests)
        yield client, map(json.loads, lines)


def frames_flow(daemon):
    with daemon.client() as client:
        first, *_, last = islice(client.watch(), 20)
    return last["seq"] != first["seq"]


@pytest.mark.parametrize("request_line", [QUERY, QUERY.strip(), QUERY.replace(b"\n", b"\r\n")])
def test_a_client_that_has_closed_its_sending_side_gets_its_answer(daemon, request_line):
    with raw(daemon, request_line) as (client, messages):
        client.shutdown(socket.SHUT_WR)
        assert [message["type"] for message in messages] == ["reading"]


def test_a_watcher_that_has_closed_its_sending_side_keeps_its_stream(daemon):
    with raw(daemon, b'{"method":"watch"}\n') as (client, messages):
        client.shutdown(socket.SHUT_WR)
        assert len(list(islice(messages, 200))) == 200


def test_many_requests_are_answered_in_order(daemon):
    requests = (QUERY + b'{"method":"reload"}\n{"method":"status"}\n') * 100
    with raw(daemon, requests) as (client, messages):
        client.shutdown(socket.SHUT_WR)
        assert [message["type"] for message in messages] == ["reading", "error", "status"] * 100


@pytest.mark.parametrize(
    ("line", "error"),
    [
        (b"query", "bad_request"),
        (b"", "bad_request"),
        (b"[1]", "bad_request"),
        (b'{"method":7}', "bad_request"),
        (b'{"method":"\xff"}', "bad_request"),
        (b'{"a":' + b"[" * 4000, "bad_request"),
        (b'{"method":"smell"}', "unknown_method"),
        (b'{"method":"sniff"}', "no_model"),
    ],
    ids=lambda value: repr(value)[:24],
)
def test_a_bad_request_gets_an_error_and_the_connection_goes_on(daemon, line, error):
    with raw(daemon, line + b"\n" + QUERY) as (_, messages):
        answer = next(messages)
        assert (answer["type"], answer["error"]) == ("error", error)
        assert next(messages)["type"] == "reading"


def test_an_endless_line_is_cut_off(daemon):
    with raw(daemon) as (client, messages):
        with pytest.raises(ConnectionError):
            client.sendall(b"x" * 10_000_000)
        assert next(messages)["error"] == "line_too_long"


def test_a_client_that_asks_and_never_reads_is_no_longer_heard_and_loses_no_answer(daemon):
    with raw(daemon) as (client, messages):
        client.settimeout(0.3)
        sent = 0
        with suppress(TimeoutError):
            while sent < 1_000_000:
                client.sendall(QUERY * 10)
                sent += 10
        assert sent < 1_000_000
        assert frames_flow(daemon)
        client.settimeout(DEADLINE_S)
        client.shutdown(socket.SHUT_WR)
        assert sum(1 for _ in messages) == sent


def test_a_stalled_watcher_loses_old_readings_as_whole_lines_but_not_its_answer(daemon):
    def until_more_is_dropped():
        before = daemon.status()["dropped"]
        wait_until(lambda: daemon.status()["dropped"] > before + 1500)

    with raw(daemon, b'{"method":"frames"}\n{"method":"watch"}\n') as (client, messages):
        until_more_is_dropped()
        client.sendall(b'{"method":"status"}\n')
        until_more_is_dropped()
        assert frames_flow(daemon)
        received = list(islice(messages, 4000))
    assert [message["type"] for message in received].count("status") == 1
    numbers = [message["seq"] for message in received if message["type"] == "reading"]
    assert any(after - before > 1000 for before, after in pairwise(numbers))


def test_a_frame_comes_just_before_its_reading_with_null_for_a_missing_value(daemon):
    with raw(daemon, b'{"method":"frames"}\n{"method":"watch"}\n') as (_, messages):
        _current, frame, reading = islice(messages, 3)
    seq = reading["seq"]
    assert frame == {
        "type": "frame",
        "seq": seq,
        "time": seq,
        "monotonic": seq,
        "values": {"a": seq % 7 + 0.5, "b": None},
    }
    assert (reading["state"], reading["belief"]) == ("untrained", None)


def test_clients_that_vanish_with_unread_answers_and_half_a_request_are_forgotten(daemon):
    with ExitStack() as crowd:
        clients = [crowd.enter_context(raw(daemon, QUERY))[0] for _ in range(20)]
        for client in clients:
            client.recv(1)
        daemon.process.send_signal(signal.SIGSTOP)
        for client in clients:
            client.sendall(b'{"meth')
    daemon.process.send_signal(signal.SIGCONT)
    wait_until(lambda: daemon.status()["clients"] == 1)


def test_idle_connections_by_the_hundred_lock_nobody_out(daemon):
    with daemon.client() as early, ExitStack() as crowd:
        early.query()
        for _ in range(400):
            crowd.enter_context(raw(daemon))
        assert daemon.status()["clients"] <= 256
        assert early.query()["type"] == "reading"
    wait_until(lambda: daemon.status()["clients"] == 1)


def test_a_client_past_the_limit_is_told_so(daemon):
    with ExitStack() as crowd, pytest.raises(Refused, match="256 clients"):
        for _ in range(257):
            crowd.enter_context(daemon.client()).query()
    wait_until(lambda: daemon.status()["clients"] == 1)


def test_the_commands_print_the_reading_and_the_status(daemon, capsys, monkeypatch):
    def output(*arguments):
        assert main(list(arguments)) == 0
        return capsys.readouterr().out

    monkeypatch.setenv("ENOSE_SOCKET", str(daemon.socket_path))
    assert output("query").startswith("untrained ")
    assert json.loads(output("query", "--json"))["state"] == "untrained"
    status = json.loads(output("status", "--json"))
    assert (status["version"], status["channels"]) == (__version__, ["a", "b"])
    assert status["run_id"] in output("status")
