"""The recorder's cycle, on the simulated array behind the valve and a clock of the test's own."""

import json
from types import SimpleNamespace

import gpio_chip
import gpiod
import pytest

from enose.drivers.reference import CHANNELS, CLIMATE_CHANNELS
from enose.drivers.simulation import SimulatedArray
from enose.formats.reader import read_log
from enose.workbench.record.guide import Plan
from enose.workbench.record.log import Logs
from enose.workbench.sampler import cycle
from enose.workbench.sampler.labels import sampled_labels

PUMP, VALVE, READY = 22, 23, 5


@pytest.fixture
def record(tmp_path, monkeypatch):
    clock = SimpleNamespace(now=0.0, monotonic=lambda: clock.now)
    monkeypatch.setattr(cycle, "time", clock)
    monkeypatch.setattr(gpiod, "Chip", gpio_chip.Chip)
    header, path = gpio_chip.Header(tmp_path / "chip"), tmp_path / "sampler.yaml"
    pins = {"button": 17, "pump": PUMP, "valve": VALVE, "leds": {"ready": READY}}
    path.write_text(json.dumps({"chip": str(header.folder), "purge": 90, **pins}))

    def record(valve_works=True, interrupt_at=None):
        """The labels, and each stretch of the log as its label, seconds and outputs."""
        array, logs, outputs, vapor = SimulatedArray(), Logs(tmp_path / "log.csv"), [], "air"
        with sampled_labels(path, Plan(["ethanol"], rounds=1, seed=0), logs, print) as labels:
            while not labels.done:
                clock.now += 0.5
                values = dict(
                    zip(
                        CHANNELS + CLIMATE_CHANNELS,
                        array.sample([clock.now])[0].tolist(),
                        strict=True,
                    )
                )
                logs.write(clock.now, labels.step(clock.now, values), values, "")
                outputs.append(header.high())
                flowing = valve_works and VALVE in outputs[-1] and "ethanol" in labels.prompt()[2]
                if vapor != (vapor := "ethanol" if flowing else "air"):
                    array.present(clock.now, vapor)
                if READY in outputs[-1]:
                    header.press()
                if clock.now == interrupt_at:
                    labels.interrupt()
                labels.tick()
        logs.close()
        assert header.high() == set()
        stretches = read_log(tmp_path / "log.csv").stretches()
        found = [(label, (end - first) // 2, outputs[end - 1]) for first, end, label in stretches]
        return labels, [stretch for stretch in found if stretch[0]]

    return record


BLANK = [("air", 50, {PUMP, VALVE})]
SAMPLE = [("air", 19, {PUMP}), ("ethanol", 30, {PUMP, VALVE})]


def test_a_round_has_each_odor_and_a_blank_labelled_by_the_valve(record):
    labels, stretches = record()
    assert stretches in (BLANK + SAMPLE, SAMPLE + BLANK)
    assert not labels.failed


def test_an_interrupted_cycle_loses_its_labels_and_comes_again(record):
    assert record(interrupt_at=35)[1] in (BLANK + SAMPLE, SAMPLE + BLANK)


def test_a_sample_that_never_reaches_the_sensors_gets_no_label(record):
    labels, stretches = record(valve_works=False)
    assert labels.failed
    assert {label for label, *_ in stretches} == {"air"}
