import io
import re

import pytest
from rich.console import Console
from scripted_nose import GONE, frame, reading, scripted_nose, status
from terminals import ENOSE, terminal

from enose.cli.main import main
from enose.drivers.reference import CHANNELS
from enose.workbench.monitor import layout
from enose.workbench.monitor.scene import Scene
from enose.workbench.monitor.terminal import as_text


def scene_of(script, channels=CHANNELS, **fields):
    """`script` has an answer and a value for every second."""
    scene = Scene()
    scene.take(status(channels), 0)
    for second, (answer, value) in enumerate(script):
        scene.take(frame([value] * len(channels), second, channels), second)
        scene.take(reading(answer, seq=second, **fields), second)
    return scene


def screen(scene, width=80, height=24, page=0):
    lines = layout(scene, width, height, page)
    assert len(lines) == height
    return [line.plain for line in lines]


def test_22_channels_beliefs_faults_and_episodes_fit_80_by_24():
    scene = scene_of([("air", 100.0)] * 10 + [("ethanol", 170.0)] * 6, faults={"p7": "stuck"})
    lines = screen(scene)
    text = "\n".join(lines)
    assert max(map(len, lines)) == 80
    assert lines[0].split() == ["ethanol", "90%", "intensity", "0.0,", "detected", "bench"]
    assert set(CHANNELS) <= set(text.split())
    assert text.count("▁▁▁▁▁▇▇▇") == 22
    assert "faults: p7: stuck" in text
    air, ethanol = lines[16:18]
    assert (air[:39].count("▇"), ethanol[:39].count("▇")) == (3, 23)  # 10% and 90% of 26
    assert air[50:].split() == ["ethanol", "5", "s"]
    assert ethanol[50:].split() == ["air", "9", "s"]


def test_a_slow_device_with_no_model_has_a_cell_per_frame_and_its_detections():
    scene = Scene()
    scene.take(status(["gas"], classes=None, period_s=11.0), 0)
    for seq, level in enumerate([0, 0, 0, 4, 4, 4]):
        scene.take(frame([100.0 - level], seq, ["gas"]), 11 * seq)
        scene.take(reading("untrained", seq=seq, detected=level > 1, intensity=level), 11 * seq)
    text = "\n".join(screen(scene))
    assert "intensity 4.0, detected" in text and " ▇▇▇▁▁▁ " in text
    assert re.search("detected +22 s", text)


def test_noise_alone_draws_a_low_trace():
    scene = scene_of([("air", 100.0 + (second * 7 % 5) / 100) for second in range(100)])
    assert not set("▄▅▆▇") & set(screen(scene)[4])


@pytest.mark.parametrize("loss", [GONE, reading("fault", seq=9)])
def test_no_old_answer_or_value_stays_on_the_screen(loss):
    scene = scene_of([("ethanol", 123.0)] * 10)
    assert "123" in screen(scene)[4]
    scene.take(loss, 10)
    text = "\n".join(screen(scene))
    assert "123" not in text and "90%" not in text


def test_every_one_of_256_channels_is_on_some_page():
    channels = [f"s{number}" for number in range(256)]
    scene = scene_of([("air", 1.0)], channels)
    assert set(channels) <= {w for p in range(12) for w in " ".join(screen(scene, page=p)).split()}


@pytest.mark.parametrize("size", [(80, 24), (200, 60), (40, 12), (10, 3)])
@pytest.mark.parametrize("value", [None, 0.0, -1.2345e-7, 1e308])
def test_any_size_value_and_name_stay_inside_the_terminal(size, value):
    name = "[red]茶\x1b[2J" * 8
    scene = scene_of([("air", -1e308), *[(name, value)] * 5], [name, "b"], faults={name: "stuck"})
    console = Console(file=io.StringIO(), width=size[0])
    console.print(as_text(layout(scene, *size), console))
    printed = console.file.getvalue()
    assert len(printed.splitlines()) == size[1]
    assert "\x1b" not in printed and "[red" in printed


def test_a_terminal_without_unicode_gets_ascii():
    console = Console(file=io.TextIOWrapper(io.BytesIO(), "ascii"))
    text = as_text(layout(scene_of([("café", 1.0)] * 9), 80, 24), console).plain
    assert text.isascii() and "_____" in text


def test_it_survives_a_restart_of_the_daemon(socket_path):
    first = scripted_nose(socket_path)
    first.__enter__().send(reading("ethanol"))
    with terminal(*ENOSE, "monitor", "--socket", socket_path) as monitor:
        monitor.expect("ethanol 90%")
        first.__exit__(None, None, None)
        monitor.expect("no daemon")
        with scripted_nose(socket_path, run_id="b", channels=["new"]) as nose:
            nose.send(reading("air"))
            monitor.expect(r"(?s)air 90%.*new")
        monitor.type("q")
        assert monitor.wait() == 0
        assert monitor.echoes()


def test_a_pipe_gets_one_screen(socket_path, capsys, monkeypatch):
    monkeypatch.setattr("enose.workbench.monitor.SNAPSHOT_AFTER_S", 0.0)
    with scripted_nose(socket_path) as nose:
        nose.send(reading("ethanol"))
        assert main(["monitor", "--socket", str(socket_path)]) == 0
    lines = capsys.readouterr().out.splitlines()
    assert "ethanol 90%" in lines[0] and len(lines) < 24


def test_no_daemon_at_the_start_is_an_error(socket_path, capsys):
    assert main(["monitor", "--socket", str(socket_path)]) == 1
    assert "no daemon" in capsys.readouterr().err
