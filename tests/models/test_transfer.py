"""A second unit is the simulated one with other levels and other responses."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from daemons import live_daemon
from saved_logs import renamed, save
from strengths import exposure

from enose.cli.main import main
from enose.drivers.simulation import CLEAN_OHMS
from enose.models import Model, Nose
from enose.models.standards import Standards
from enose.models.transfer import calibrate, retrain
from enose.models.transfer.fit import fit_transfer

ODORS = ("acetone", "ethanol", "toluene")
LEVELS, RESPONSES = np.resize([1.5, 0.001, 1, 40], 22), np.resize([2, 1, 0.5], 22)


def on_unit(log, levels=LEVELS, responses=RESPONSES):
    return replace(log, values=levels * CLEAN_OHMS * (log.values / CLEAN_OHMS) ** responses)


def standards(odors=ODORS, **unit):
    return [on_unit(exposure(odor, 100, 50), **unit) for odor in odors]


def answers(model, log):
    reading = Nose(model).readings(log.time_s, log.values)[119]
    verdict = model.sniff.verdict(log.time_s, log.values, 30)
    return reading.odor, verdict.odor, reading.amount, verdict.amount


@pytest.fixture
def run(lab_model, tmp_path, monkeypatch, capsys):
    def run(logs, *flags):
        paths = save(tmp_path / "logs", logs)
        status = main(["calibrate", *paths, *(flags or ["--model", "old.npz", "-o", "new.npz"])])
        return status, *capsys.readouterr()

    monkeypatch.chdir(tmp_path)
    lab_model.save("old.npz")
    return run


def test_readings_sniffs_and_amounts_follow_a_new_unit(lab_model, run):
    status, out, err = run(standards())
    before, after = map(float, re.search(r"([\d.]+)% before, ([\d.]+)% after", out).groups())
    assert (status, err) == (0, "") and before > 50 and after < 10
    model = Model.load("new.npz")
    for odor in ODORS:
        found = answers(model, on_unit(exposure(odor, 70, 99)))
        amount = pytest.approx(70, rel=0.2) if odor == "ethanol" else None
        assert found == (odor, odor, amount, amount)


def test_only_the_replaced_sensor_is_reported_as_changed(lab_model, run):
    name = next(name for name in lab_model.used if not name.startswith("p"))
    replaced = np.array(lab_model.channels) == name
    _, out, _ = run(standards(levels=1 + 0.5 * replaced, responses=1 + replaced))
    rows = {line.split()[0]: line.split()[1:] for line in out.splitlines()}
    assert [float(cell[1:]) for cell in rows[name]] == pytest.approx([1.5, 2], rel=0.1)
    assert all(rows[other] == ["same", "same"] for other in lab_model.used if other != name)


def test_a_level_far_off_is_corrected_even_if_the_recordings_read_no_better(lab_model):
    levels = np.r_[30, np.ones(21)]
    logs = [replace(log, values=log.values[::-1].copy()) for log in standards(levels=levels)]
    assert calibrate(lab_model, logs).transfer.ratio[0] == pytest.approx(30, rel=0.05)


def test_sensors_of_another_selectivity_are_followed_too(lab_model):
    def smeared(log):
        response = np.log(log.values / CLEAN_OHMS)
        for board in (response[:, :16], response[:, 16:]):
            board += 2 * np.roll(board, 1, 1)
        return replace(log, values=CLEAN_OHMS * np.exp(response))

    model = calibrate(lab_model, [smeared(exposure(odor, 100, 50)) for odor in ODORS]).model
    assert tuple(answers(model, smeared(exposure(odor, 70, 99)))[0] for odor in ODORS) == ODORS


def test_a_channel_that_swings_about_zero_is_scaled_as_a_whole():
    values = np.array([[[-0.01], [0.01]], [[0.0], [5.0]], [[0.0], [-2.0]]])
    old, new = (Standards(np.arange(3), np.full(3, np.nan), values * gain) for gain in (1, 3))
    knee, gain, offset = fit_transfer(old, new, air=0)[0].levels(np.ones(1))
    assert [*knee, *gain, *offset] == pytest.approx([3, 1, 0], abs=0.05)


def test_a_second_calibration_starts_from_the_first(lab_model):
    moved = calibrate(lab_model, standards()).model
    back = calibrate(moved, standards(levels=1, responses=1)).model
    amount = pytest.approx(70, rel=0.2)
    assert answers(back, exposure("ethanol", 70, 99)) == ("ethanol", "ethanol", amount, amount)


def test_a_successor_learns_from_the_old_logs_as_the_new_unit_would_give_them(lab_model):
    old, new = exposure("acetone", 25, 0), on_unit(exposure("acetone", 25, 77))
    model, seen = calibrate(lab_model, standards())[0], []
    for _ in range(2):
        model = retrain(model, [old, new], lambda logs: seen.extend(logs) or lab_model)
        assert np.allclose(seen[-2].values, on_unit(old).values, rtol=0.1)
        assert np.array_equal(seen[-1].values, new.values)


@pytest.mark.parametrize(
    ("logs", "status", "message"),
    [
        ([renamed(standards()[0], {"acetone": ""})], 0, "too few to measure"),
        (standards(ODORS[:1]), 0, "too few to measure every sensor's response. Record ethanol and"),
        ([renamed(log, {"toluene": "gin"}) for log in standards()], 0, "has no gin"),
        ([renamed(log, {"air": "blank"}) for log in standards()], 1, "no clean air"),
        ([renamed(standards()[0], {"air": "a", "acetone": "b"})], 1, "none of the model's labels"),
        ([replace(log, values=log.values[::-1].copy()) for log in standards()], 0, "misreads"),
        (standards(responses=np.resize([0, 1, 1], 22)), 0, "no response on"),
    ],
)
def test_recordings_that_fall_short_are_named(run, logs, status, message):
    found, _, err = run(logs)
    assert (found, Path("new.npz").exists()) == (status, not status) and message in err


def test_a_released_model_is_told_to_be_trained_again(run):
    released = str(Path(__file__).parent / "released" / "format-1.npz")
    status, _, err = run(standards(), "--model", released, "-o", "new.npz")
    assert status == 1 and "Train it again" in err


def test_the_daemon_gets_its_own_model_calibrated(run, tmp_path, socket_path):
    flags, old = ["--activate", "--socket", str(socket_path)], Model.load("old.npz").digest
    with live_daemon(tmp_path, socket_path, model=tmp_path / "old.npz") as daemon:
        assert run(standards(), *flags)[0] == 0
        assert daemon.status()["model"]["hash"] == Model.load("old.npz").digest != old
        assert Model.load("old.previous.npz").digest == old
