import itertools
import json
import shutil
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from bridge_rig import enose, free_port, listening, mosquitto, program
from daemons import live_daemon, replay_daemon, wait_until
from scripted_nose import reading, scripted_nose

from enose.drivers.simulation import simulate_recording
from enose.formats.reader import read_log
from enose.formats.writer import LogWriter
from enose.models import Nose

pytestmark = pytest.mark.services

AVAILABILITY = "enose/lab/availability"
ODOR_ENTITY = "homeassistant/sensor/enose_lab/odor/config"


@pytest.fixture
def port():
    return free_port()


@pytest.fixture
def listener(tmp_path, port):
    with mosquitto(tmp_path, port), listening(port) as listener:
        yield listener


def bridge(port, socket_path, *flags, name="lab", env=None):
    flags = ["--name", name, *flags] if name else flags
    return enose("mqtt", "--broker", f"127.0.0.1:{port}", "--socket", socket_path, *flags, env=env)


def test_availability_follows_the_daemon_and_the_bridge(listener, port, tmp_path, socket_path):
    with bridge(port, socket_path, name=None) as mqtt:
        with live_daemon(tmp_path, socket_path, name="lab") as daemon:
            listener.wait_for(AVAILABILITY, "online")
            daemon.process.send_signal(signal.SIGSTOP)
            listener.wait_for(AVAILABILITY, "offline")
            daemon.process.send_signal(signal.SIGCONT)
            listener.wait_for(AVAILABILITY, "online")
        listener.wait_for(AVAILABILITY, "offline")
        listener.wait_for("enose/lab/state", "fault")
        with live_daemon(tmp_path, socket_path):
            listener.wait_for(AVAILABILITY, "online")
            mqtt.terminate()
            assert mqtt.wait(60) == 0
            listener.wait_for(AVAILABILITY, "offline")
            with bridge(port, socket_path):
                listener.wait_for(AVAILABILITY, "online")
            listener.wait_for(AVAILABILITY, "offline")  # killed: the broker sends its will


def test_a_restarted_broker_is_told_everything_again(port, tmp_path, socket_path):
    with live_daemon(tmp_path, socket_path), bridge(port, socket_path) as mqtt:
        wait_until(lambda: "cannot reach" in mqtt.log())
        for _ in range(2):
            with mosquitto(tmp_path, port), listening(port) as listener:
                listener.wait_for(AVAILABILITY, "online")
                listener.wait_for("enose/lab/state", "untrained")
                wait_until(lambda: listener.heard(ODOR_ENTITY))


def test_discovery_is_sent_again_for_a_new_model_and_a_restarted_home_assistant(
    listener, port, tmp_path, socket_path, model_path
):
    def options():
        return set(json.loads(listener.latest(ODOR_ENTITY) or "{}").get("options", []))

    active = tmp_path / "model.npz"
    with live_daemon(tmp_path, socket_path, model=active) as daemon, bridge(port, socket_path):
        wait_until(lambda: "air" in options() and "ethanol" not in options())
        shutil.copy(model_path, active)
        with daemon.client() as client:
            client.reload()
        wait_until(lambda: options() > {"acetone", "ethanol", "toluene"})
        before = len(listener.heard(ODOR_ENTITY))
        listener.client.publish("homeassistant/status", "online")
        wait_until(lambda: len(listener.heard(ODOR_ENTITY)) > before)


def test_an_odor_with_wildcards_stays_in_the_payload(listener, port, socket_path):
    odor = "a/b+# {{ é }}"
    with scripted_nose(socket_path, classes=["air", odor]) as nose, bridge(port, socket_path):
        nose.send(reading(odor))
        listener.wait_for("enose/lab/odor", odor)
    assert not [topic for topic, _ in listener.messages if "a/b" in topic]


def test_the_broker_keeps_no_reading_not_even_an_old_one(listener, port, socket_path):
    listener.client.publish("enose/lab/reading", "{}", qos=1, retain=True).wait_for_publish()
    with scripted_nose(socket_path), bridge(port, socket_path, "--no-discovery"):
        listener.wait_for(AVAILABILITY, "online")
        with listening(port) as late:
            late.client.publish("end", "end", qos=1)  # it comes after all that was retained
            late.wait_for("end", "end")
    assert late.heard("enose/lab/state") == ["warming_up"]
    assert not late.heard("enose/lab/reading")


def test_a_late_will_does_not_leave_a_working_nose_offline(listener, port, socket_path):
    with scripted_nose(socket_path), bridge(port, socket_path, "--no-discovery"):
        listener.wait_for(AVAILABILITY, "online")
        listener.client.publish(AVAILABILITY, "offline", retain=True)
        # Half of the heartbeat's period, which would also mend it.
        wait_until(lambda: listener.heard(AVAILABILITY)[-2:] == ["offline", "online"], 30)
    assert not listener.heard(ODOR_ENTITY)


def test_a_second_nose_of_the_same_name_is_turned_away(listener, port, socket_path):
    with scripted_nose(socket_path) as nose, bridge(port, socket_path):
        listener.wait_for(AVAILABILITY, "online")
        with bridge(port, socket_path.with_name("other.sock")) as second:
            assert second.wait(60) == 1
            assert "its own --name" in second.log()
        nose.send(reading("mint"))
        listener.wait_for("enose/lab/odor", "mint")
        listener.wait_for(AVAILABILITY, "online")


def test_tls_checks_the_broker_and_the_broker_checks_the_password(port, tmp_path, socket_path):
    cert, key, users, secret = (tmp_path / name for name in ("cert", "key", "users", "secret"))
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=hub -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([program("openssl"), *request.split(), "-out", cert, "-keyout", key], check=True)
    subprocess.run([program("mosquitto_passwd"), "-c", "-b", users, "me", "sé cret"], check=True)
    secret.write_bytes("\ufeffsé cret\r\n".encode())
    tls_port = free_port()
    settings = [f"listener {tls_port} 127.0.0.1", f"password_file {users}"]
    settings += [f"cafile {cert}", f"certfile {cert}", f"keyfile {key}"]
    trusting, login = ["--ca-file", cert], ["--username", "me", "--password-file", secret]
    with mosquitto(tmp_path, port, *settings), listening(port) as ear, scripted_nose(socket_path):
        for flags, advice in [(["--tls", *login], "--ca-file"), (trusting, "--username")]:
            with bridge(tls_port, socket_path, *flags) as mqtt:
                assert mqtt.wait(60) == 1
                assert advice in mqtt.log()
        with bridge(tls_port, socket_path, *login) as mqtt:
            wait_until(lambda: "--tls" in mqtt.log())
        with bridge(tls_port, socket_path, *trusting, *login):
            ear.wait_for(AVAILABILITY, "online")
        password = {"ENOSE_MQTT_PASSWORD": "sé cret"}
        with bridge(tls_port, socket_path, *trusting, "--username", "me", name="b", env=password):
            ear.wait_for("enose/b/availability", "online")


def changes(readings):
    return [key for key, _ in itertools.groupby((r["state"], r["odor"]) for r in readings)]


def test_twenty_noses_lose_no_change_of_state(
    listener, port, tmp_path, socket_path, model, model_path
):
    orders = itertools.cycle(itertools.permutations(["acetone", "ethanol", "toluene"]))
    expected = {}
    with ExitStack() as stack, ThreadPoolExecutor(3) as pool:
        daemons = []
        for n, order in zip(range(20), orders, strict=False):
            steps = [step for odor in order for step in [("air", 40 + n), (odor, 30)]]
            recording, log = simulate_recording(steps, rate_hz=2, seed=n), tmp_path / f"{n}.csv"
            with log.open("w") as file:
                LogWriter(file, recording.channels).write_recording(recording)
            recording = read_log(log)
            name = f"nose{n}"
            expected[name] = changes(Nose(model).readings(recording.time_s, model.align(recording)))
            assert len(expected[name]) >= 4  # air and three odors, at least
            path = socket_path.with_name(name)
            daemons.append(replay_daemon(path, [log], model_path, "--wait", "--speed", "30"))
        list(pool.map(stack.enter_context, daemons))
        for name in expected:
            stack.enter_context(bridge(port, socket_path.with_name(name), name=name))
        for name, wanted in expected.items():
            listener.wait_for(f"enose/{name}/faults", '{"daemon": "gone"}')
            published = map(json.loads, listener.heard(f"enose/{name}/reading"))
            assert changes(published) == [*wanted, ("fault", None)]
