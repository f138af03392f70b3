import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from daemons import live_daemon, wait_until

from enose.cli.main import main
from enose.client import Client, DaemonGone
from enose.drivers.emulators import i2c_bus
from enose.drivers.emulators.ads1115 import EmulatedAds1115
from enose.drivers.emulators.bme68x import EmulatedBme68x
from enose.drivers.emulators.i2c_bus import EmulatedBus
from enose.drivers.emulators.iio import EmulatedIioAdc
from enose.drivers.emulators.serial_board import SerialBoard
from enose.drivers.emulators.sgp4x import EmulatedSgp4x
from enose.drivers.i2c.ads1115 import Ads1115Config
from enose.drivers.lines.serial_port import SerialConfig
from enose.workbench import doctor
from enose.workbench.doctor import ports, service
from enose.workbench.doctor.ports import Process

SIMULATOR = {"name": "sim", "driver": "simulator", "rate": 50}


@pytest.fixture
def config_path(tmp_path, socket_path, monkeypatch):
    monkeypatch.setenv("ENOSE_SOCKET", str(socket_path))
    return tmp_path / "enose.yaml"


@pytest.fixture
def examine(config_path, capsys):
    """Writes the configuration, if given devices, and returns the findings as lines of text."""

    def run(*devices, seconds=0.3, **keys):
        if devices:
            config_path.write_text(yaml.safe_dump({"devices": list(devices), **keys}))
        flags = ["--seconds", str(seconds)] if seconds else []
        status = main(["doctor", "--json", "--config", str(config_path), *flags])
        findings = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
        assert status == any(finding["level"] == "fail" for finding in findings)
        assert all(finding["fix"] for finding in findings if finding["level"] != "ok")
        layout = "{level} {subject}: {text} => {fix} {lines}\n"
        return "".join(layout.format(**finding) for finding in findings)

    return run


def serial(port, **keys):
    return {"name": "board", "driver": "serial", "port": str(port), "channels": ["a", "b"], **keys}


def mox(bus):
    return {"name": "mox", "driver": "ads1115", "bus": str(bus)}


def test_a_mistake_in_the_configuration_is_named_with_its_line(examine, config_path):
    config_path.write_text("devices: [{name: sim, driver: simulator}]\nwarm_up: 3\n")
    assert "line 2: warm_up: unknown key" in examine()


def test_a_missing_configuration_points_to_the_flag(examine):
    assert "--config" in examine()


def test_each_channel_of_a_board_is_judged(examine, tmp_path):
    def line(count):
        return b"%d,7,nan,%b\n" % (count, b"nan" if count % 3 == 0 else b"%d" % count)

    with SerialBoard(tmp_path / "tty", line, 50) as board:
        found = examine(serial(board.path, channels=["a", "still", "dead", "loose"]), seconds=2)
    assert "3 of 4 channels read" in found
    assert "still=7 " in found
    assert "fail board: dead: invalid" in found
    assert "warn board: still: no change" in found
    assert "warn board: loose: missing now and then" in found


def test_lines_that_cannot_be_parsed_are_shown_without_their_control_codes(
    config_path, tmp_path, capsys
):
    with SerialBoard(tmp_path / "tty", lambda _: b"\x1b[2JOSM,1,2\n", 20) as board:
        config_path.write_text(yaml.safe_dump({"devices": [serial(board.path, boot=0)]}))
        assert main(["doctor", "--config", str(config_path)]) == 1
    shown = capsys.readouterr().out
    assert r"| \x1b[2JOSM,1,2   <- 3 fields where 2 are expected" in shown
    assert "fix: check the baud rate" in shown
    assert "\x1b" not in shown


@pytest.fixture
def usb_port(tmp_path, monkeypatch):
    """A /dev with ttyUSB0 in it. Returns that port's steady name."""
    monkeypatch.setattr(ports, "DEV", tmp_path / "dev")
    steady = tmp_path / "dev/serial/by-id/usb-Maker_Nose"
    steady.parent.mkdir(parents=True)
    steady.symlink_to("../../ttyUSB0")
    steady.resolve().touch()
    return steady


def test_an_absent_port_lists_those_that_exist(examine, tmp_path, usb_port):
    found = examine(serial(tmp_path / "nowhere"), seconds=1)
    assert "fail board: absent" in found
    assert f"['found {usb_port}']" in found


def test_a_numbered_port_gets_its_steady_name_and_a_console_is_refused(
    examine, usb_port, tmp_path, monkeypatch
):
    monkeypatch.setattr(ports, "CONSOLES", tmp_path / "active")
    (tmp_path / "active").write_text("tty1 ttyUSB0\n")
    found = examine(serial(usb_port.resolve()))
    assert f"set `port: {usb_port}`" in found
    assert "is the system's console" in found


def test_another_program_on_the_port_is_named(examine, usb_port):
    with usb_port.open() as port, subprocess.Popen(["sleep", "600"], stdin=port) as holder:
        try:
            found = examine(serial(usb_port))
        finally:
            holder.kill()
    assert f"fail board: sleep (process {holder.pid}) has" in found


def test_a_chip_at_the_wrong_address_and_a_loose_sensor_are_found(examine, tmp_path):
    chips = {
        0x48: EmulatedAds1115(lambda pin: (2.5, 0.0, 2.0, 2.0)[pin]),
        0x4B: EmulatedAds1115(lambda pin: 2.0),
    }
    i2c_bus.attach()
    with EmulatedBus(tmp_path / "i2c", chips) as bus:
        found = examine(mox(bus.path), seconds=2)
    assert f"ok mox: {bus.path} at 0x48, " in found
    assert "m1=10000 m3=15000 m4=15000" in found
    assert "fail mox: m2: open" in found
    assert "fail mox: m5, m6: no answer at 0x49" in found
    assert "answers at 0x4b" in found


def test_chips_are_named_and_the_doctor_waits_for_a_whole_scan_of_each(examine, tmp_path):
    i2c_bus.attach()
    adc = EmulatedIioAdc(tmp_path, [512, 256])
    adc.plug()
    chips = {0x77: EmulatedBme68x(lambda step: 64e3), 0x59: EmulatedSgp4x(lambda: (30000, 15000))}
    with EmulatedBus(tmp_path / "i2c", chips) as bus:
        bosch = {"driver": "bme68x", "bus": str(bus.path), "profile": [[320, 20]]}
        found = examine(
            bosch | {"address": 0x77},
            bosch | {"name": "lost", "prefix": "b"},
            {"driver": "sgp4x", "bus": str(bus.path)},
            {"driver": "iio", "path": str(adc.root), "channels": ["a", "b"]},
            seconds=None,
        )
    for words in ("BME688 on", "humidity=53.09", "voc_ticks=30000", "MCP3008 on", "a=1.65 b=0.825"):
        assert words in found
    assert "warn sgp4x: its NOx pixel is not read" in found and "fail lost: absent" in found


def test_a_pi_5s_debug_connector_is_not_taken_for_its_pins(tmp_path):
    (tmp_path / "serial0").symlink_to("ttyAMA10")
    (finding,) = ports.check_port(SerialConfig(port=f"{tmp_path}/serial0", channels=("a",)))
    assert "/dev/ttyAMA0" in finding.fix


@pytest.mark.parametrize(("controllers", "warnings"), [("cpu io pids", 1), ("cpu memory", 0)])
def test_a_kernel_that_ignores_memory_limits_is_noticed(
    tmp_path, monkeypatch, controllers, warnings
):
    monkeypatch.setattr(service, "CONTROLLERS", tmp_path / "controllers")
    service.CONTROLLERS.write_text(controllers)
    assert len(list(service.check_memory_limits())) == warnings


@pytest.mark.parametrize(("extra", "warned"), [(b"-----\r\n\r\n", False), (b"7\r\n", True)])
def test_a_rule_between_samples_is_no_lost_sample(examine, tmp_path, extra, warned):
    with SerialBoard(tmp_path / "port", lambda count: b"%d,2\r\n" % count + extra, 200) as board:
        assert ("lines skipped or lost" in examine(serial(board.path), seconds=1)) == warned


def test_no_pipe_is_made(examine, tmp_path):
    pipe = tmp_path / "pipe"
    found = examine({"name": "wifi", "driver": "pipe", "path": str(pipe), "channels": ["a"]})
    assert "is not there yet" in found
    assert not pipe.exists()


def test_a_running_daemons_devices_are_left_alone_on_any_socket(
    examine, config_path, tmp_path, socket_path, monkeypatch
):
    def probe(*_):
        raise AssertionError("the doctor opened a device")

    def frames():
        try:
            with Client(socket_path) as client:
                return client.status()["frames"] > 20
        except DaemonGone:
            return False

    monkeypatch.setattr(doctor, "probe", probe)
    chips = {address: EmulatedAds1115(lambda pin: 2.0) for address in (0x48, 0x49)}
    with (
        SerialBoard(tmp_path / "tty", lambda count: b"%d,%d\n" % (count, count), 20) as board,
        EmulatedBus(tmp_path / "i2c", chips) as bus,
    ):
        devices = [serial(board.path, timeout=60), mox(bus.path)]
        config_path.write_text(yaml.safe_dump({"devices": devices}))
        command = [sys.executable, "-m", "enose.drivers.emulators", "run", "--config", config_path]
        with subprocess.Popen(command) as daemon:
            try:
                wait_until(frames)
                asked = examine(seconds=1)
                unasked = examine(*devices, socket=str(socket_path.with_name("other.sock")))
                edited = examine(serial(tmp_path / "elsewhere"), devices[1])
            finally:
                daemon.kill()
    assert "ok board: 2 of 2 channels" in asked
    assert "ok mox: 6 of 6 channels read: m1=15000" in asked
    assert "edited since" not in asked
    assert unasked.count(f"not read: a daemon (process {daemon.pid}) has") == 2
    assert "fail board: the daemon runs with other settings" in edited
    assert "edited since the daemon started" in edited


def test_another_users_daemon_keeps_the_doctor_off_a_bus_but_not_off_a_locked_port():
    hidden = [Process(7, "enose", is_daemon=True, files=None)]
    assert "may have" in ports.reason_to_keep_off(Ads1115Config(name="mox"), hidden).text
    port = SerialConfig(name="board", port="/dev/ttyACM9", channels=("a",))
    assert ports.reason_to_keep_off(port, hidden) is None


def test_the_model_is_checked_against_the_channels(examine, model_path, tmp_path):
    assert "fail" not in examine(SIMULATOR, model=str(model_path))
    found = examine(SIMULATOR | {"channels": ["temperature"]}, model=str(model_path))
    assert "fail model: the configuration lacks the model's channels" in found
    assert "warn model: none yet" in examine(SIMULATOR, model="model.npz")
    (tmp_path / "model.npz").write_bytes(model_path.read_bytes()[:999])
    assert "is damaged" in examine(SIMULATOR, model="model.npz")


def test_a_model_that_the_daemon_has_not_loaded_needs_a_reload(
    examine, model_path, tmp_path, socket_path
):
    with live_daemon(tmp_path, socket_path, model="model.npz") as daemon:
        (tmp_path / "model.npz").write_bytes(model_path.read_bytes())
        assert "=> enose reload" in examine()
        with daemon.client() as client:
            client.reload()
        assert "enose reload" not in examine()


@pytest.fixture
def systemd(config_path, tmp_path, monkeypatch):
    """Makes the configuration the service's, and returns a way to set what systemctl shows."""
    monkeypatch.setattr(doctor, "SERVICE_CONFIG", config_path)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")

    def show(**changes):
        unit = {"LoadState": "loaded", "ActiveState": "active", "SubState": "running"}
        unit |= {"UnitFileState": "enabled", "ExecMainStatus": 0, "NRestarts": 0, **changes}
        lines = " ".join(f"{key}={value}" for key, value in unit.items())
        (tmp_path / "systemctl").write_text(f"#!/bin/sh\nprintf '%s\\n' {lines}\n")
        (tmp_path / "systemctl").chmod(0o755)

    return show


@pytest.mark.parametrize(
    ("unit", "expected", "reads_devices"),
    [
        ({"LoadState": "not-found"}, "sudo deploy/install.sh", True),
        ({"ActiveState": "inactive"}, "sudo systemctl start enose", True),
        ({"ActiveState": "failed", "ExecMainStatus": 78}, "refused the configuration", True),
        ({"ActiveState": "activating", "SubState": "start"}, "compiling", False),
        ({"ActiveState": "activating", "SubState": "auto-restart"}, "journalctl", False),
        ({"NRestarts": 2}, "after 2 automatic restarts", False),
        ({"UnitFileState": "disabled"}, "sudo systemctl enable enose", False),
        ({}, "fail daemon: no daemon is listening", False),
    ],
)
def test_the_services_state_comes_with_its_fix(examine, systemd, unit, expected, reads_devices):
    systemd(**unit)
    found = examine(SIMULATOR)
    assert expected in found
    assert (" sim: " in found) == reads_devices


def test_a_model_outside_the_sandbox_is_refused(examine, systemd):
    systemd()
    assert "sandbox hides /home/pi/model.npz" in examine(SIMULATOR, model="/home/pi/model.npz")


@pytest.mark.parametrize(("members", "fix"), [([], "usermod -aG enose pi"), (["pi"], "after this")])
def test_a_user_outside_the_group_learns_how_to_get_in(monkeypatch, members, fix):
    """Root is never refused, so the system's answers are made up here; the VM has real ones."""
    group = service.grp.struct_group(("enose", "x", 4321, members))
    user = service.pwd.struct_passwd(("pi", "x", 1000, 1000, "", "", ""))
    with monkeypatch.context() as patch:
        patch.setattr(os, "access", lambda *_: False)
        patch.setattr(Path, "stat", lambda _: os.stat_result((0, 0, 0, 0, 0, 4321, 0, 0, 0, 0)))
        patch.setattr(service.grp, "getgrgid", lambda _: group)
        patch.setattr(service.pwd, "getpwuid", lambda _: user)
        finding = service.check_access(Path(__file__))
    assert fix in finding.fix


@pytest.mark.parametrize("seconds", ["0", "nan", "601"])
def test_an_unreasonable_time_is_refused(config_path, capsys, seconds):
    assert main(["doctor", "--config", str(config_path), "--seconds", seconds]) == 1
    assert "--seconds must be" in capsys.readouterr().err


def test_the_wiring_pages_circuit_and_its_example_give_the_sensors_resistance(examine, tmp_path):
    supply_volts, ohms = 4.8, 40_000
    tap_volts = supply_volts * 10_000 / (ohms + 10_000 + 10_000)
    chips = {
        0x48: EmulatedAds1115(lambda pin: tap_volts),
        0x49: EmulatedAds1115(lambda pin: supply_volts / 2 if pin == 3 else tap_volts),
    }
    example = Path(__file__).parents[2] / "deploy/examples/mox-board.yaml"
    (device,) = yaml.safe_load(example.read_text())["devices"]
    i2c_bus.attach()
    with EmulatedBus(tmp_path / "i2c", chips) as bus:
        assert examine(device | {"bus": str(bus.path)}, seconds=1.5).count(f"={ohms} ") == 6
