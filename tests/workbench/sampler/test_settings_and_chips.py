import inspect
import re

import gpio_chip
import gpiod
import pytest
from manual import ROOT

from enose.cli.main import main
from enose.workbench.sampler import lines
from enose.workbench.sampler.settings import load_settings


@pytest.fixture
def off(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(gpiod, "Chip", gpio_chip.Chip)
    monkeypatch.setattr(lines, "DEV", tmp_path)

    def off(text):
        (tmp_path / "sampler.yaml").write_text(text)
        status = main(["sampler", "--off", "--config", str(tmp_path / "sampler.yaml")])
        return status, capsys.readouterr().err

    return off


def test_the_stand_in_has_only_what_gpiod_has():
    for ours, real in ((gpio_chip.Chip, gpiod.Chip), (gpio_chip.Request, gpiod.LineRequest)):
        for name, method in inspect.getmembers(ours, inspect.isfunction):
            if not name.startswith("_"):
                names = list(inspect.signature(method).parameters)
                assert (
                    names == list(inspect.signature(getattr(real, name)).parameters)[: len(names)]
                )


def test_the_examples_wiring_table_has_its_pins():
    settings = load_settings(ROOT / "deploy/sampler/sampler.yaml")
    cells = re.findall(r"(?m)^\| ([\d, ]+) \|", (ROOT / "docs/sampler.md").read_text())
    assert set(map(int, ",".join(cells).split(","))) == {settings.button, *settings.outputs}


def test_the_headers_chip_is_found_by_its_label_and_off_respects_active_low(off, tmp_path):
    other = gpio_chip.Header(tmp_path / "gpiochip0", "gpio-brcmstb@107d508500")
    header = gpio_chip.Header(tmp_path / "gpiochip15", "pinctrl-rp1")
    (header.folder / "high.22").touch()
    assert off("{button: 17, pump: 22, valve: 23, active_low: [23]}") == (0, "")
    assert (header.high(), other.high()) == ({23}, set())


@pytest.mark.parametrize(
    ("text", "status", "said"),
    [
        ("button: 17\npump: 17", 78, "line 2: `pump` cannot be on GPIO 17, where the button is"),
        ("{button: 17, valve: 5, leds: {air: [5]}}", 78, "where an LED is"),
        ("{button: 17, leds: {coffee: 5}}", 78, "only the keys ready, busy"),
        ("{button: 17, active_low: [17]}", 78, "no output"),
        ("{button: 17, pumps: 5}", 78, "Did you mean `pump`"),
        ("{button: 17}", 1, "Set `chip` to one of: ftdi"),
        ("{button: 58, chip: ftdi}", 1, "no GPIO 58"),
    ],
)
def test_a_mistake_is_named(off, tmp_path, text, status, said):
    gpio_chip.Header(tmp_path / "gpiochip0", "ftdi")
    result = off(text)
    assert result[0] == status
    assert said in result[1]
