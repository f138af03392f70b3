"""The bridges as processes, and the programs that they talk to, all on loopback."""

import getpass
import http.client
import json
import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
from contextlib import closing, contextmanager
from pathlib import Path

import paho.mqtt.client as paho
from daemons import wait_until
from prometheus_client.parser import text_string_to_metric_families


def program(name):
    path = shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin")
    assert path, f"{name} is not installed; .ci/run names the Debian packages"
    return path


@contextmanager
def process(*command, env=None):
    """Yields a Popen whose `log()` is all that it has printed."""
    with tempfile.NamedTemporaryFile() as log:
        environment = {**os.environ, **(env or {})}
        child = subprocess.Popen(list(map(str, command)), stdout=log, stderr=log, env=environment)
        child.log = Path(log.name).read_text
        try:
            yield child
        finally:
            child.kill()
            child.wait()
            print(child.log())


def enose(*arguments, env=None):
    return process(sys.executable, "-m", "enose", *arguments, env=env)


class Web:
    def __init__(self, child, state):
        self.process, self.state = child, state
        self.port = int(wait_until(lambda: re.search(r"127.0.0.1:(\d+)/", child.log()))[1])
        self.url = f"http://127.0.0.1:{self.port}/"

    def request(self, path, method="GET", **headers):
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)) as connection:
            connection.request(method, path, headers=headers)
            response = connection.getresponse()
            response.text = response.read().decode()
            return response

    def pair(self):
        """The link that `enose web --pair` prints."""
        with enose("web", "--pair", "--state", self.state) as child:
            assert child.wait(60) == 0
            return re.search(r"http://\S+", child.log())[0]

    def view(self):
        return json.loads(self.request("/live").text)

    def metrics(self):
        return parse_metrics(self.request("/metrics").text)


def parse_metrics(text):
    """Each value by its name, or by its name and then its labels' values."""
    samples = [s for family in text_string_to_metric_families(text) for s in family.samples]
    return {(s.name, *s.labels.values()) if s.labels else s.name: s.value for s in samples}


@contextmanager
def web_bridge(socket_path, *flags):
    state = socket_path.with_name("web")
    with enose("web", "--port", 0, "--socket", socket_path, "--state", state, *flags) as child:
        yield Web(child, state)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def mosquitto(folder, port, *settings):
    """It is open to all on `port`. `settings` may add a second listener."""
    lines = [f"user {getpass.getuser()}", "per_listener_settings true", "max_queued_messages 99999"]
    lines += [f"listener {port} 127.0.0.1", "allow_anonymous true", *settings, ""]
    (folder / "mosquitto.conf").write_text("\n".join(lines))
    with process(program("mosquitto"), "-c", folder / "mosquitto.conf") as child:
        wait_until(lambda: " running" in child.log())
        yield child


class Listener:
    """Hears every topic."""

    def __init__(self, client):
        self.client, self.messages = client, []

    def heard(self, topic):
        return [payload for name, payload in list(self.messages) if name == topic]

    def latest(self, topic):
        return next(reversed(self.heard(topic)), None)

    def wait_for(self, topic, payload):
        wait_until(lambda: self.latest(topic) == payload)


@contextmanager
def listening(port):
    client = paho.Client(paho.CallbackAPIVersion.VERSION2, reconnect_on_failure=False)
    listener, subscribed = Listener(client), threading.Event()
    client.on_message = lambda _c, _u, m: listener.messages.append((m.topic, m.payload.decode()))
    client.on_subscribe = lambda *_: subscribed.set()
    client.connect("127.0.0.1", port)
    client.subscribe("#", qos=1)
    client.loop_start()
    try:
        assert subscribed.wait(60)
        yield listener
    finally:
        client.disconnect()
        client.loop_stop()


@contextmanager
def chromium():
    from selenium import webdriver

    options = webdriver.ChromeOptions()
    options.binary_location = program("chromium")
    for flag in (
        "--headless=new",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-default-apps",
        "--disable-dev-shm-usage",
        "--disable-domain-reliability",
        "--disable-sync",
        "--no-first-run",
        "--no-pings",
        "--no-proxy-server",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        *["--no-sandbox"] * (os.geteuid() == 0),
    ):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(program("chromedriver"))) as browser:
        yield browser


def emulate(browser, width, height, scheme="light"):
    metrics = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": width < 500}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
    features = [{"name": "prefers-color-scheme", "value": scheme}]
    browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
