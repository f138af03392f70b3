import json
from dataclasses import replace

import numpy as np
import pytest
from saved_logs import save
from strengths import AMOUNTS, exposure

from enose.cli.main import main
from enose.models import Model, Nose
from enose.models.amounts import Examples, fit_curves


def last_reading(model, log):
    return Nose(model).readings(log.time_s, log.values)[log.stretches()[1][1] - 1]


@pytest.mark.parametrize("seconds", [30, 600])
@pytest.mark.parametrize("amount", [30, 70, 150])
def test_an_amount_between_the_trained_ones_is_estimated(lab_model, amount, seconds):
    reading = last_reading(lab_model, exposure("ethanol", amount, 99, seconds))
    assert (reading.odor, reading.amount) == ("ethanol", pytest.approx(amount, rel=0.12))


@pytest.mark.parametrize(("odor", "amount"), [("acetone", 100), ("ethanol", 6), ("ethanol", 900)])
def test_other_odors_and_far_strengths_have_no_amount(lab_model, odor, amount):
    log = exposure(odor, amount, 99)
    assert last_reading(lab_model, log).amount is None
    assert lab_model.sniff.verdict(log.time_s, log.values, 30).amount is None


def test_air_and_a_faulty_channel_have_no_amount(lab_model):
    log = exposure("ethanol", 100, 99)
    log.values[70:, lab_model.channels.index(lab_model.ranking[0].name)] = np.nan
    readings = Nose(lab_model).readings(log.time_s, log.values)
    assert {reading.amount for reading in readings[:60] + readings[70:]} == {None}


def test_steps_the_saved_model_and_a_sniff_agree(lab_model, tmp_path):
    lab_model.save(tmp_path / "model.npz")
    model, log = Model.load(tmp_path / "model.npz"), exposure("ethanol", 70, 99)
    nose = Nose(model)
    for time_s, values in zip(log.time_s[:120], log.values, strict=False):
        nose.step(time_s, values)
    assert nose.reading().amount == last_reading(lab_model, log).amount
    assert model.sniff.verdict(log.time_s, log.values, 30).amount == pytest.approx(70, rel=0.12)


def test_evaluate_gives_the_median_error(lab_model, tmp_path, capsys):
    lab_model.save(model := tmp_path / "model.npz")
    log = exposure("ethanol", 100, 99, 120)
    (path,) = save(tmp_path, [replace(log, amounts=log.amounts * 2)])
    assert main(["evaluate", path, "--model", str(model), "--json"]) == 0
    figures = json.loads(capsys.readouterr().out)
    for (score,) in (figures["frames"]["amounts"], figures["sniffs"]["amounts"]):
        assert (score["label"], score["median_error"]) == ("ethanol", pytest.approx(0.5, abs=0.05))


def made_examples(response, amounts):
    amounts, rng = np.tile(amounts, 6).astype(float), np.random.default_rng(0)
    offsets = np.outer(response(amounts), [1, 2, 3]) * rng.normal(1, 0.01, (len(amounts), 3))
    features = np.stack([offsets, offsets, 0 * offsets], 1)
    return Examples(features, np.ones(len(amounts), int), amounts, np.arange(len(amounts)) % 5)


@pytest.mark.parametrize("response", [lambda c: 1e-4 * c, np.sqrt, lambda c: -0.6 * np.log(9 * c)])
@pytest.mark.parametrize("amounts", [[1, 10, 100], np.geomspace(1, 100, 50)])
def test_linear_and_logarithmic_sensors_are_followed_between_decades(response, amounts):
    curves = fit_curves(made_examples(response, amounts), ["air", "mint"], True)
    for amount in (3, 40):
        features = np.outer([1, 1, 0], response(amount) * np.array([1, 2, 3]))
        assert curves.amount(1, features) == pytest.approx(amount, rel=0.05)


@pytest.mark.parametrize(
    ("response", "amounts", "finding"),
    [(np.sqrt, [0, 1, 2], "mint gets no response curve"), (np.ones_like, AMOUNTS, "hardly follow")],
)
def test_amounts_that_cannot_make_a_curve_draw_a_warning(response, amounts, finding):
    fit_curves(made_examples(response, amounts), ["air", "mint"], True, (said := []).append)
    assert finding in said[0]


@pytest.mark.parametrize("name", ["odors", "slopes", "knots", "sizes", "powers"])
def test_a_damaged_curve_is_refused(lab_model, tmp_path, capsys, name):
    lab_model.save(path := tmp_path / "model.npz")
    arrays = dict(np.load(path))
    np.savez(path, **arrays | {f"curve_{name}": np.repeat(arrays[f"curve_{name}"], 2, -1)})
    assert main(["inspect", str(path)]) == 1 and "damaged" in capsys.readouterr().err
