import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from enose.cli.main import main
from enose.daemon.config import load_config
from enose.daemon.errors import ConfigError

CLEAN = """\
socket: /run/enose/enose.sock
warmup: 30
devices:
  - name: array
    driver: serial
    port: /dev/ttyUSB0
    channels: [a, b]
  - name: mox
    driver: ads1115
"""


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    path = tmp_path_factory.mktemp("config") / "enose.yaml"

    def load(text):
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return load_config(path)

    load.folder = path.parent
    return load


def test_the_manuals_example_loads(load):
    page = (Path(__file__).parents[2] / "docs/configuration.md").read_text()
    config = load(re.search(r"```yaml\n(.*?)```", page, re.DOTALL)[1])
    assert (config.warmup, config.max_exposure) == (180, 21600)
    assert [device.driver for device in config.devices] == ["serial", "ads1115"]


@pytest.mark.parametrize(
    "saved",
    [
        b"\xef\xbb\xbf" + CLEAN.encode(),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(": ", ":\t"),
        CLEAN.replace("\n", "\t# a remark\n"),
        "---\n" + CLEAN.rstrip(),
        CLEAN.replace("30", '"30"'),
        CLEAN.replace("30", "3e1"),
        CLEAN.replace("30", "030"),
    ],
    ids=["bom", "utf16", "crlf", "tabs", "remarks", "marker", "quoted", "exponent", "zero"],
)
def test_a_file_as_people_save_it_gives_the_clean_result(load, saved):
    assert load(saved) == load(CLEAN)


def test_channel_names_stay_as_they_were_written(load):
    config = load(CLEAN.replace("a, b", "NO, on, 1, 007, 1e4, true, 1.50, 12:30"))
    assert config.devices[0].channels == ("NO", "on", "1", "007", "1e4", "true", "1.50", "12:30")


def test_numbers_and_switches_are_read_in_their_usual_spellings(load):
    text = CLEAN.replace("[a, b]", "[a, b]\n    checksum: yes\n    baud: 115_200")
    array, mox = load(text + "    load_ohms: 1e4\n    addresses: [0x4A, 0x48]\n").devices
    assert (array.checksum, array.baud) == (True, 115200)
    assert (mox.load_ohms, mox.addresses) == (10000, (74, 72))


def test_merged_keys_give_way_to_a_devices_own(load):
    first, second = load(
        "devices:\n"
        "- &board {name: a, driver: serial, port: /dev/a, baud: 9600, channels: [a]}\n"
        "- {<<: *board, name: b, port: /dev/b, channels: [b]}\n"
    ).devices
    assert (first.port, second.port, second.baud) == ("/dev/a", "/dev/b", 9600)


def test_relative_paths_start_from_the_files_folder(load):
    config = load("model: m.npz\n" + CLEAN.replace("/dev/ttyUSB0", "ports/tty"))
    assert config.model == str(load.folder / "m.npz")
    assert config.devices[0].port == str(load.folder / "ports/tty")
    assert config.devices[1].bus_path == "/dev/i2c-1"


@pytest.mark.parametrize(
    ("old", "new", "line", "words"),
    [
        ("warmup", "warm_up", 2, "Did you mean `warmup`"),
        ("    port", "    baudrate: 9600\n    port", 6, "Did you mean `baud`"),
        ("warmup: 30", "baud: 9600", 2, "indentation"),
        ("devices:", "warmup: 1\ndevices:", 3, "already on line 2"),
        ("    channels", "    port: /dev/x\n    channels", 7, "already on line 6"),
        ("30", "3 min", 2, "expected a number, got '3 min'"),
        ("30", "-1", 2, ">= 0"),
        ("30", "nan", 2, "nan"),
        ("30", "1:30", 2, "1:30"),
        ("30", "", 2, "got nothing"),
        ("    port", "    poll: !R\n    port", 6, "quotes"),
        ("serial", "seriel", 5, "seriel"),
        ("    port: /dev/ttyUSB0\n", "", 4, "`port` is missing"),
        ("[a, b]", "a, b", 7, "expected a list"),
        ("[a, b]", "[a, A]", 7, "twice"),
        ("[a, b]", "[a, Time]", 7, "own column"),
        ("[a, b]", "[a, M1]", 8, "already taken by array"),
        ("[a, b]", "[a, b", 8, "from line 7"),
        ("name: mox", "name: array", 8, "already taken"),
        ("    driver: serial", "\tdriver: serial", 5, "tab"),
        ("warmup: 30", "model: x.npz\nstate: ./x.npz", 3, "same path"),
        ("warmup: 30", "state: enose.yaml", 2, "same path"),
        ("warmup: 30", '"\\e[2J": 1', 2, "\\x1b[2J"),
    ],
)
def test_a_mistake_is_named_with_its_line(load, old, new, line, words):
    with pytest.raises(ConfigError) as caught:
        load(CLEAN.replace(old, new))
    assert f"enose.yaml, line {line}: " in str(caught.value)
    assert words in str(caught.value)


@pytest.mark.parametrize(
    ("device", "message"),
    [
        ("driver: iio, rate: x", ".rate: expected a number, got 'x'."),
        ("driver: iio, still: []", ".still: expected a number, got a list."),
        ("driver: iio, rate: ~", ".rate: expected a number, got '~'."),
        ("driver: iio, bits: 3", ".bits: expected a whole number >= 6, got '3'."),
        ("driver: iio, channels: []", ".channels: expected a list of length >= 1."),
        ("driver: iio, bitz: 8", ".bitz: unknown key. Did you mean `bits`?"),
        ("driver: pipe, path: x", ": the key `channels` is missing."),
        ("driver: BME688", ".driver: invalid value 'BME688'. Did you mean `bme68x`?"),
        (
            "driver: iio, across: x",
            ".across: invalid value 'x'. docs/devices.md lists the choices.",
        ),
        ("driver: sgp4x, address: 1", ": `address` cannot be 0x1: use one of 0x59."),
    ],
)
def test_each_of_msgspecs_wordings_is_understood(load, device, message):
    with pytest.raises(ConfigError) as caught:
        load(f"devices:\n- {{{device}}}\n")
    assert str(caught.value).endswith(f"line 2: devices[0]{message}")


@pytest.mark.parametrize("driver", ["bme68x", "sgp4x", "iio"])
def test_a_chip_needs_no_key_but_its_driver(load, driver):
    assert load(f"devices: [{{driver: {driver}}}]").devices[0].name == driver


ALIAS_BOMB = "a0: &a0 [x]\n" + "".join(
    f"a{n}: &a{n} [{f'*a{n - 1}, ' * 9}]\n" for n in range(1, 11)
)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "empty"),
        ("just words", "expected keys with values"),
        ("#" * 300_000, "256 KB"),
        ("[" * 100_000, "nest"),
        ("a: &a [*a]", "nested"),
        ("a: &a {<<: *a}", "nested"),
        (ALIAS_BOMB, "aliases"),
        (b"warmup: 1\nname: caf\xe9\n", "line 2.*UTF-8"),
    ],
    ids=["empty", "scalar", "size", "depth", "cycle", "merge-cycle", "aliases", "latin1"],
)
def test_what_is_no_configuration_is_refused(load, text, words):
    with pytest.raises(ConfigError, match=words):
        load(text)


@given(st.integers(0, len(CLEAN)), st.integers(0, 8), st.text(":-[]{},&*!|>'\"#?<\t\n a1.`"))
def test_a_slip_of_the_hand_never_gives_a_traceback(load, start, cut, typed):
    try:
        config = load(CLEAN[:start] + typed + CLEAN[start + cut :])
    except ConfigError as error:
        assert "enose.yaml" in str(error)
    else:
        assert config.devices


def test_two_names_for_one_port_are_a_mistake(load):
    (load.folder / "link").symlink_to("/dev/ttyUSB0")
    with pytest.raises(ConfigError, match=r"line 10: .*already taken by array"):
        load(CLEAN + "  - {name: b, driver: serial, port: link, channels: [c]}\n")


def test_a_bad_configuration_exits_with_the_status_that_stops_restarts(tmp_path, capsys):
    assert main(["run", "--config", str(tmp_path / "absent.yaml")]) == 78
    assert "absent.yaml" in capsys.readouterr().err
