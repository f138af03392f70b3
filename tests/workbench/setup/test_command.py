"""`enose setup` on emulated boards."""

import io
import sys
import termios
from contextlib import ExitStack

import pytest
import yaml
from daemons import live_daemon
from terminals import ENOSE, terminal

from enose.cli.main import main
from enose.daemon.config import load_config
from enose.drivers.emulators import i2c_bus
from enose.drivers.emulators.ads1115 import EmulatedAds1115
from enose.drivers.emulators.bme68x import EmulatedBme68x
from enose.drivers.emulators.i2c_bus import EmulatedBus
from enose.drivers.emulators.iio import EmulatedIioAdc
from enose.drivers.emulators.serial_board import SerialBoard
from enose.drivers.emulators.sgp4x import EmulatedSgp4x
from enose.drivers.emulators.sht import EmulatedSht4x
from enose.drivers.iio import find_adcs
from enose.drivers.lines.format import protocol_line
from enose.workbench import doctor
from enose.workbench.doctor import ports
from enose.workbench.setup import chips, listening, values


class Uart(SerialBoard):
    """A port that is set to another rate than the board's gets noise."""

    def __init__(self, path, line, baud=termios.B115200, noise=b"\x00\x80\xf8x\xfe" * 4):
        super().__init__(path, line, rate_hz=50)
        self.baud, self.noise = baud, noise

    def send(self, data):
        right = termios.tcgetattr(self._fds[0])[4] == self.baud
        super().send(data if right else self.noise)


def mq2(count):
    return b"LPG: %.1f ppm   CO: %d ppm\r\n" % (12 + count % 7 / 10, 3 + count % 3)


def bare(count):
    return b"%d,%d,%d\n" % (100 + count % 5, 200 + count % 3, 300 + count % 7)


@pytest.fixture
def plug():
    with ExitStack() as stack:
        yield stack.enter_context


@pytest.fixture
def setup(tmp_path, monkeypatch, capsys):
    """Runs it on a machine whose /dev is `tmp_path`, and returns its status and its words."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ENOSE_SOCKET", str(tmp_path / "none.sock"))
    monkeypatch.setattr(i2c_bus.smbus2, "ioctl", i2c_bus._ioctl)
    monkeypatch.setattr(ports, "DEV", tmp_path)
    monkeypatch.setattr(chips, "HEADER_BUS", str(tmp_path / "i2c-1"))
    monkeypatch.setattr(chips, "find_adcs", lambda: find_adcs(tmp_path / "sys/bus/iio/devices"))
    monkeypatch.setattr(listening, "BOOT_S", 0.1)
    monkeypatch.setattr(listening, "TURN_S", 0.05)
    monkeypatch.setattr(doctor, "_time_to_judge_s", lambda _: 0.6)
    monkeypatch.setattr(doctor, "LISTEN_S", 0.2)

    def run(*flags, answers=None):
        monkeypatch.setattr(sys, "stdin", io.StringIO("\n".join(answers or ())))
        flags = (*flags, "--yes") if answers is None else flags
        status = main(["setup", "--config", "enose.yaml", *map(str, flags)])
        return status, "".join(capsys.readouterr())

    return run


def devices(folder):
    return load_config(folder / "enose.yaml").devices


def test_a_sketch_at_9600_baud_is_found_and_nothing_is_sent_to_it(tmp_path, setup, plug):
    board = plug(Uart(tmp_path / "ttyACM0", mq2, termios.B9600))
    status, said = setup()
    [device] = devices(tmp_path)
    assert (device.port, device.baud, device.channels) == (str(board.path), 9600, ("LPG", "CO"))
    assert (status, board.received) == (0, b"")
    assert "2 of 2 channels read: LPG=12." in said


def test_noise_that_looks_like_letters_is_no_sign_of_the_right_rate(tmp_path, setup, plug):
    plug(Uart(tmp_path / "ttyACM0", bare, termios.B9600, noise=b"S"))
    setup("--seconds", 0.5)
    assert devices(tmp_path)[0].baud == 9600


def test_twin_boards_get_names_of_their_own_and_our_sketch_its_checksum(tmp_path, setup, plug):
    plug(Uart(tmp_path / "ttyACM0", mq2))
    plug(Uart(tmp_path / "ttyACM1", mq2))
    plug(Uart(tmp_path / "ttyUSB0", lambda n: protocol_line(n, [5 + n % 3, 9 + n % 5])))
    _, said = setup()
    _, twin, ours = devices(tmp_path)
    assert (twin.channels, twin.keys) == (("board_2_LPG", "board_2_CO"), ("LPG", "CO"))
    assert (ours.prefix, ours.counter, ours.checksum) == ("ENOSE", True, True)
    assert said.count("2 of 2 channels read") == 3


def test_chips_are_asked_only_at_our_addresses(tmp_path, setup, plug, monkeypatch):
    class Asked(dict):
        def get(self, address):
            asked.add(address)
            return super().get(address)

    asked = set()
    monkeypatch.setattr(values.Meter, "judged", True)  # a BME's scan takes 11 s
    wired = {
        0x44: EmulatedSht4x(lambda: (21.0, 40.0)),
        0x59: EmulatedSgp4x(lambda: (30000, 15000)),
        0x76: EmulatedBme68x(lambda step: 1e5),
        0x77: EmulatedBme68x(lambda step: 1e5, "BME690"),
    }
    plug(EmulatedBus(tmp_path / "i2c-1", Asked(wired)))
    EmulatedIioAdc(tmp_path / "sys", [100, 200]).plug()
    _, said = setup()
    assert {device.name: device.channels[-1] for device in devices(tmp_path)} == {
        "iio": "in1",
        "sgp4x": "nox_ticks",
        "bme68x": "humidity",
        "bme68x_2": "bme68x_2_humidity",
        "sht4x": "sht4x_humidity",
    }
    assert devices(tmp_path)[-1].name == "sht4x"  # the weather must not set the pace
    assert "BME690 at 0x77" in said
    assert asked <= {0x08, 0x44, 0x45, 0x46, 0x48, 0x49, 0x4A, 0x4B, 0x59, 0x76, 0x77}


def test_answers_name_channels_and_set_an_adcs_divider(tmp_path, setup, plug):
    adc = EmulatedAds1115(lambda pin: (1.0, 0.0, 1.25, 0.0)[pin])
    plug(EmulatedBus(tmp_path / "i2c-1", {0x49: adc}))
    plug(Uart(tmp_path / "ttyACM0", bare))
    board = ["maybe", "y", "a b", "a time c", "mq3 - temperature"]
    status, said = setup(answers=[*board, "", "", "-1", "20k", "0.5", "y"])
    assert (status, said.count("Try again")) == (0, 4)
    assert "mq3=10" in said and "temperature=30" in said
    assert "2 of 2 channels read: m5=30000 m7=20000" in said  # 20 kΩ × (5 V − 2 V) / 2 V


def test_no_at_the_end_or_no_board_changes_nothing(tmp_path, setup, plug):
    plug(SerialBoard(tmp_path / "ttyUSB0"))
    plug(Uart(tmp_path / "ttyUSB1", lambda _: b"\x1b[2JSensor not found\n"))
    status, said = setup("--seconds", 0.2)
    assert status == 1 and "ttyUSB0: silent" in said and "| \\x1b[2JSensor not found" in said
    plug(Uart(tmp_path / "ttyACM0", bare))
    assert setup("--port", "ttyACM0", answers=["y", "", "n"])[0] == 1
    assert not list(tmp_path.glob("*.yaml*"))


OLD = """\
warmup: 7  # mine
name: NO
devices:
  - {name: mine, driver: serial, port: ttyACM0, channels: [01, b, c], scale: 1e3}
  - {name: polymer, driver: serial, port: /dev/serial/by-id/YOUR-BOARD, channels: [x, y, z]}
"""


def test_an_entry_follows_its_board_and_every_old_file_is_kept(tmp_path, setup, plug):
    (tmp_path / "enose.yaml").write_text(OLD)
    (tmp_path / "enose.old.yaml").write_text("older")
    plug(Uart(tmp_path / "ttyACM1", bare))
    assert setup()[0] == 0
    config = load_config(tmp_path / "enose.yaml")
    [mine] = config.devices
    assert (config.warmup, config.name) == (7, "NO")
    assert (mine.port, mine.channels, mine.scale) == (f"{tmp_path}/ttyACM1", ("01", "b", "c"), 1000)
    assert "warmup: 7\nname: NO\n" in (tmp_path / "enose.yaml").read_text()
    assert "needs no change" in setup()[1]
    assert {path.read_text() for path in tmp_path.glob("enose.old*")} == {OLD, "older"}


@pytest.mark.parametrize(
    ("port", "trained", "names"),
    [
        ("ttyACM0", True, ["board"]),
        ("ttyACM1", False, ["board"]),
        ("ttyACM1", True, ["mine", "board"]),
    ],
)
def test_an_entry_goes_with_its_sketch_but_a_model_keeps_an_unplugged_one(
    tmp_path, setup, plug, port, trained, names
):
    (tmp_path / "enose.yaml").write_text(OLD + "model: enose.model\n")
    if trained:
        (tmp_path / "enose.model").touch()
    plug(Uart(tmp_path / port, mq2))
    setup()
    assert [device.name for device in devices(tmp_path)] == names


@pytest.mark.parametrize("told", [True, False], ids=["its socket", "another socket"])
def test_a_daemons_port_is_left_alone(tmp_path, socket_path, setup, plug, told):
    held = plug(Uart(tmp_path / "ttyACM0", bare, termios.B57600))
    entry = {"name": "held", "driver": "serial", "port": held.path, "channels": ["a", "b", "c"]}
    plug(Uart(tmp_path / "ttyACM1", mq2))
    (tmp_path / "other").mkdir()
    folder = tmp_path if told else tmp_path / "other"
    with live_daemon(folder, socket_path, [entry | {"baud": 57600}]) as daemon:
        daemon.wait_for(lambda _: daemon.status()["devices"]["held"]["samples"])
        assert "ttyACM0: left alone" in setup()[1]
        assert termios.tcgetattr(held._fds[0])[4] == termios.B57600
    assert [device.name for device in devices(tmp_path)] == ["held"] * told + ["board"]


def test_a_slow_board_gets_its_rate_and_its_boot():
    lines = [b"warming up", *(bare(count).strip() for count in range(6))]
    heard = listening.Heard("port", 9600, lines, [1.0, *(20.0 + 11 * n for n in range(6))])
    assert (heard.board().config.rate, heard.board().config.boot) == (0.091, 21)


def test_on_a_terminal_values_are_live_until_enter(tmp_path, plug):
    board = plug(Uart(tmp_path / "port", lambda _: b"alcohol=100 smoke=7\n"))
    command = [*ENOSE, "setup", "--config", "enose.yaml", "--port", "port", "--socket", "none"]
    with terminal(*command, cwd=tmp_path) as screen:
        screen.expect(r"alcohol +100 +\+0.0%")
        board.line = lambda _: b"alcohol=150 smoke=7\n"
        screen.expect(r"alcohol +150 +\+50.0%")
        for question in ("Enter goes on", "Use the board", "Its channels", "Write this"):
            screen.expect(question)
            screen.type("\n")
        screen.expect("Wrote")
    assert yaml.safe_load((tmp_path / "enose.yaml").read_text())["model"] == "model.npz"


def test_a_chip_above_a_multiplexer_is_not_found_again_behind_it(
    tmp_path, setup, plug, monkeypatch
):
    monkeypatch.setattr(chips, "SYSFS", tmp_path / "sys")
    (tmp_path / "sys/i2c-1/i2c-20").mkdir(parents=True)
    (tmp_path / "sys/i2c-20").symlink_to("i2c-1/i2c-20")
    above, behind = (EmulatedAds1115(lambda pin: 1.0) for _ in range(2))
    plug(EmulatedBus(tmp_path / "i2c-1", {0x48: above}))
    plug(EmulatedBus(tmp_path / "i2c-20", {0x48: above, 0x49: behind}))
    setup("--bus", "i2c-1", "--bus", "i2c-20")
    assert [device.wired_addresses for device in devices(tmp_path)] == [[0x48], [0x49]]
