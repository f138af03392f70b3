import os
import signal
import time
from contextlib import suppress

import pytest
from bridge_rig import enose, free_port, listening, mosquitto
from daemons import live_daemon, wait_until

pytestmark = pytest.mark.services

SOURCES = ["mq3=node/sensor/mq3/state", "gas=tele/plug/SENSOR#BME680.Gas"]


def feed(port, pipe):
    return enose("feed", "--broker", f"127.0.0.1:{port}", "--pipe", pipe, *SOURCES)


def publish(board, mq3, gas, retain=False):
    board.client.publish("node/sensor/mq3/state", mq3, 1, retain)
    payload = f'{{"BME680":{{"Gas":{gas}}}}}'
    board.client.publish("tele/plug/SENSOR", payload, 1, retain).wait_for_publish()


@pytest.fixture
def first_line_after(tmp_path):
    """Repeats an action, since the feed may not have subscribed yet, until a line comes."""
    os.mkfifo(tmp_path / "pipe")
    reader = os.open(tmp_path / "pipe", os.O_RDWR | os.O_NONBLOCK)

    def attempt(action):
        action()
        time.sleep(0.1)
        with suppress(BlockingIOError):
            return os.read(reader, 4096).decode().splitlines()[0]

    yield lambda action: wait_until(lambda: attempt(action))
    os.close(reader)


def test_retained_values_never_come_through_nor_after_the_brokers_restart(
    tmp_path, first_line_after
):
    port = free_port()
    with feed(port, tmp_path / "pipe") as process:
        for fresh in (1.5, 2.5):
            wait_until(lambda: process.log().endswith("Trying again.\n"))
            process.send_signal(signal.SIGSTOP)
            with mosquitto(tmp_path, port), listening(port) as board:
                publish(board, 666, 666, retain=True)
                process.send_signal(signal.SIGCONT)
                line = first_line_after(lambda fresh=fresh: publish(board, fresh, 186.43))
                assert line == f"{fresh},186.43"
        process.terminate()
        assert process.wait(60) == 0


def test_what_came_while_the_feed_was_held_up_is_dropped(tmp_path, first_line_after):
    port = free_port()
    with mosquitto(tmp_path, port), listening(port) as board, feed(port, tmp_path / "pipe") as run:
        wait_until(lambda: "listening" in run.log())
        run.send_signal(signal.SIGSTOP)
        publish(board, 666, 666)
        time.sleep(2.2)
        run.send_signal(signal.SIGCONT)
        assert first_line_after(lambda: publish(board, 1, 2)) == "1,2"


def test_values_reach_each_new_daemon_and_silence_is_a_fault(tmp_path, socket_path):
    port, pipe = free_port(), tmp_path / "pipe"
    devices = [{"name": "wifi", "driver": "pipe", "path": pipe, "channels": ["mq3", "gas"]}]
    with mosquitto(tmp_path, port), listening(port) as board, feed(port, pipe) as process:
        wait_until(lambda: publish(board, 666, 666) or "Waiting for a daemon" in process.log())
        for value in (1, 2):
            with live_daemon(tmp_path, socket_path, devices) as daemon, daemon.client() as client:
                client.send("frames")
                frame = wait_until(lambda v=value: publish(board, v, "null") or client.receive(0.2))
                assert frame["values"] == {"mq3": value, "gas": None}
                daemon.wait_for(lambda reading: reading["faults"].get("wifi") == "silent")
