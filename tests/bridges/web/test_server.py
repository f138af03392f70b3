import socket
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest
from bridge_rig import program, web_bridge
from daemons import live_daemon, wait_until
from scripted_nose import reading, scripted_nose

from enose.cli.main import main

RULES = Path(__file__).parents[3] / "deploy/prometheus"


@pytest.fixture
def web(socket_path):
    with web_bridge(socket_path, "--allow-host", "Nose.lan") as web:
        yield web


def wait_for_metric(web, key):
    return wait_until(lambda: (metrics := web.metrics()).get(key) and metrics)


def test_metrics_come_and_go_with_the_daemon(web, tmp_path, socket_path):
    assert web.metrics() == {"enose_up": 0}
    for _ in range(2):
        with live_daemon(tmp_path, socket_path) as daemon:
            metrics = wait_for_metric(web, ("enose_state", "untrained"))
            assert metrics["enose_up"] == 1
            wait_for_metric(web, ("enose_channel_value", daemon.status()["channels"][0]))
            wait_for_metric(web, "enose_frames_total")
        wait_until(lambda: web.metrics() == {"enose_up": 0})
        assert web.view()["stale"]
    web.process.terminate()
    assert web.process.wait(60) == 0


def test_only_our_own_host_names_are_served(web):
    ours = ["localhost:1", "[::1]:80", "192.0.2.7", "NOSE.lan.", f"{socket.gethostname()}.local"]
    others = ["example.org", "localhost.example.org", "127.0.0.1.example.org", "a@localhost", "["]
    for path in ("/", "/live", "/metrics", "/page.js"):
        assert {web.request(path, Host=host).status for host in ours} == {200}
        assert {web.request(path, Host=host).status for host in others} <= {400, 403}
    assert "--allow-host" in web.request("/", Host="example.org").text


def test_it_serves_its_own_files_only(web):
    assert "default-src 'none'" in web.request("/").headers["Content-Security-Policy"]
    for path in ("/../web.py", "/..%2fweb.py", "/<b>.html"):
        response = web.request(path)
        assert response.status == 404
        assert response.headers["Content-Type"].startswith("text/plain")
    assert web.request("/live", "POST").status == 401
    assert web.request("/live?after=soon&epoch=%ff").status == 200


def test_the_link_of_pair_works_until_unpair_and_reaches_no_log(web):
    link = web.pair()
    assert link.startswith(f"{web.url}#pair=")
    secret = link.partition("=")[2]
    assert web.request("/pair", "POST", Authorization=f"Bearer {secret}").status == 200
    assert web.request(f"/teach?{secret}", "POST", Authorization=f"Bearer {secret}").status == 400
    assert main(["web", "--unpair", "--state", str(web.state)]) == 0
    assert web.request("/pair", "POST", Authorization=f"Bearer {secret}").status == 401
    assert secret not in web.process.log()


def test_pair_draws_a_code_and_says_when_a_phone_cannot_use_it(tmp_path, capsys):
    pair = ["web", "--pair", "--state", str(tmp_path)]
    assert main(pair) == 0
    out, err = capsys.readouterr()
    assert out.count("█") > 100
    assert "no page is running" in err and "--bind 0.0.0.0" in err
    assert main([*pair, "--bind", "nose.lan", "--port", "80"]) == 0
    out, err = capsys.readouterr()
    assert "http://nose.lan:80/#pair=" in out and "--bind" not in err


def test_the_history_survives_a_kill(socket_path):
    with scripted_nose(socket_path) as nose, web_bridge(socket_path) as web:
        wait_until(lambda: nose.send(reading("tea")) or web.view()["episodes"])
    with web_bridge(socket_path) as web:
        assert [episode["odor"] for episode in web.view()["episodes"]] == ["tea"]
        assert '["odor","tea"' in web.request("/history").text


def test_it_listens_on_loopback_alone(web):
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.2", web.port))


def test_stalled_browsers_leave_room_for_another(web):
    with ExitStack() as stack:
        for request in [b"GET /page.css HTTP/1.1\r\nHost: localhost\r\n\r\n", b"GET / HT"] * 75:
            browser = stack.enter_context(socket.socket())
            browser.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
            browser.connect(("127.0.0.1", web.port))
            browser.sendall(request)
        assert web.request("/").status == 200
        assert "connection limit" not in web.process.log()


def promtool(*arguments, text=None):
    command = [program("promtool"), *arguments]
    result = subprocess.run(command, input=text, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


@pytest.mark.services
def test_promtool_accepts_the_metrics(web, tmp_path, socket_path, model_path):
    promtool("check", "metrics", text=web.request("/metrics").text)
    absent = {"name": "usb", "driver": "serial", "port": tmp_path / "absent", "channels": ["x"]}
    devices = [{"name": "sim", "driver": "simulator"}, absent]
    with live_daemon(tmp_path, socket_path, devices, model=model_path):
        for key in (("enose_belief", "air"), "enose_faults", "enose_step_seconds_count"):
            wait_for_metric(web, key)
        promtool("check", "metrics", text=web.request("/metrics").text)


@pytest.mark.services
def test_the_alerts_fire_for_dead_noses_and_channels_and_not_for_a_restart():
    promtool("check", "config", RULES / "prometheus.yml")
    promtool("test", "rules", Path(__file__).with_name("alerts_test.yml"))
