"""The compiled step, on a model of random weights, so that these tests need no training."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from enose.models import Model, Nose
from enose.models.kernel.layout import SCALES, UNITS
from enose.models.model import Facts
from enose.models.training.selection import inputs_for
from enose.models.training.sequences import Rows
from enose.models.weights import Classifier, Preprocessing, Responses, Weights

CHANNELS, CLASSES = tuple("abcdefg"), ("air", "mint", "rose")
USED = np.array([0, 1, 2, 4, 5, 6])


@pytest.fixture(scope="module")
def model():
    rng, gases = np.random.default_rng(0), len(USED)
    gain = np.full((SCALES, gases), 5.0)
    gain[0], gain[1, 2] = 1, 0
    mixing = rng.normal(size=(SCALES, gases, gases))
    precision = mixing @ mixing.transpose(0, 2, 1) + np.eye(gases)
    ones = np.ones(gases)
    preprocessing = Preprocessing(
        source=USED,
        patience_s=30 * ones,
        frozen_s=np.array(45.0),
        value_range=np.outer([1, 1e5], ones),
        knee=ones,
        rest_level=np.arcsinh(100 * ones),
        weather=np.zeros((0, gases)),
        gain=gain,
        precision=precision,
    )

    def weights(*shape):
        return rng.normal(0, shape[0] ** -0.5, shape).astype(np.float32)

    classifier = Classifier(
        first_layer=weights(preprocessing.input_count, UNITS),
        first_bias=weights(UNITS),
        second_layer=weights(UNITS, UNITS),
        second_bias=weights(UNITS),
        axes=weights(3, UNITS),
        centres=weights(3, 3),
        owners=np.arange(3),
        hidden_means=weights(3, UNITS),
        whitening=weights(3, UNITS, UNITS),
        usual=np.zeros(3),
        usual_slopes=np.zeros((2, SCALES)),
        strength_range=np.zeros((2, SCALES)),
        novelty_limit=np.full(3, 1e3),
        air_strength=np.array(1e3),
        sharpness=np.array(2.0),
        from_baseline=np.array(False),
        spare_recovery=np.array(False),
    )
    facts = Facts(CHANNELS, CLASSES, [], [], 0.0, "recording", 0)
    return Model(facts, Weights(preprocessing, Responses.unknown(gases), classifier))


def wander(rows, seed=1):
    steps = np.random.default_rng(seed).normal(0, 0.02, (rows, len(CHANNELS)))
    return np.arange(rows) / 2, 100 * np.exp(steps.cumsum(0))


def test_the_first_belief_matches_the_formulas_worked_in_numpy(model):
    values, classifier = np.array([80, 90, 120, 1, 150, 60, 100.0]), model.weights.classifier
    # Nothing has changed yet: every pattern is zero, and every strength is the noise floor.
    inputs = list(np.arcsinh(values[USED]) - np.arcsinh(100))
    for kept in (5, 6, 6, 6):
        inputs += [np.log(0.1), *[0] * kept]
    first_layer = np.maximum(
        inputs @ classifier.first_layer[: len(inputs)] + classifier.first_bias, 0
    )
    point = classifier.axes @ np.maximum(
        first_layer @ classifier.second_layer + classifier.second_bias, 0
    )
    likelihood = (1 + ((point - classifier.centres) ** 2).mean(1)) ** -2.0
    assert Nose(model).step(0.0, values) == pytest.approx(likelihood / likelihood.sum(), rel=1e-4)


def test_a_linear_model_measures_the_distance_to_the_nearest_centre_of_each_class(model):
    rng, count = np.random.default_rng(3), model.weights.preprocessing.input_count
    projection, centres = rng.normal(0, 0.2, (count, 4)), rng.normal(size=(5, 4))
    linear = replace(
        model.weights.classifier,
        first_layer=projection,
        first_bias=np.zeros(4),
        second_layer=np.zeros((0, 0)),
        centres=centres,
        owners=np.array([0, 1, 1, 2, 2]),
    )
    values = np.array([80, 90, 120, 1, 150, 60, 100.0])
    inputs = list(np.arcsinh(values[USED]) - np.arcsinh(100))
    for kept in (5, 6, 6, 6):
        inputs += [np.log(0.1), *[0] * kept]
    each = ((inputs @ projection[: len(inputs)] - centres) ** 2).mean(1)
    likelihood = (1 + np.array([each[0], each[1:3].min(), each[3:].min()])) ** -2.0
    nose = Nose(replace(model, weights=model.weights._replace(classifier=linear)))
    assert nose.step(0.0, values) == pytest.approx(likelihood / likelihood.sum(), rel=1e-4)


def test_dead_channels_take_their_gaussian_conditional_mean(model):
    changes = np.random.default_rng(2).normal(size=(1, SCALES, 6)).astype(np.float32)
    dead = np.array([False, True, False, False, True, False])
    rows = Rows(changes, changes[:, 0], dead[None], np.zeros(1), np.zeros(1))
    inputs = inputs_for(model.weights.preprocessing, np.arange(6), rows)[0]
    covariance = np.linalg.inv(model.weights.preprocessing.precision[0])
    weights = np.linalg.solve(covariance[~dead][:, ~dead], changes[0, 0, ~dead])
    assert inputs[:6][dead] == pytest.approx(covariance[dead][:, ~dead] @ weights, rel=1e-4)
    assert inputs[-6:].tolist() == dead.tolist()


def test_stepping_gives_exactly_the_readings_of_a_bulk_run(model):
    times, values = wander(200)
    values[50:90, 1] = values[120] = np.nan
    nose, stepped = Nose(model), []
    for time_s, row in zip(times, values.tolist(), strict=True):
        nose.step(time_s, row)
        stepped.append(nose.reading())
    bulk = Nose(model)
    assert (
        bulk.readings(times[:70], values[:70]) + bulk.readings(times[70:], values[70:]) == stepped
    )
    assert [reading.seq for reading in stepped] == list(range(200))


def test_a_returned_belief_never_changes(model):
    (times, values), nose = wander(3000), Nose(model)
    returned = [nose.step(time_s, row) for time_s, row in zip(times, values, strict=True)]
    assert np.array_equal(returned, Nose(model).run(times, values).beliefs)


def test_changing_or_omitting_an_unused_channel_changes_nothing(model):
    times, values = wander(100)
    expected = Nose(model).readings(times, values)
    for replacement in (np.nan, 0.0, values[::-1, 0]):
        values[:, 3] = replacement
        assert Nose(model).readings(times, values) == expected


@given(arrays(float, 30, elements=st.floats()), arrays(float, (30, 7), elements=st.floats()))
def test_no_values_or_times_give_a_nan(model, times, values):
    trace = Nose(model).run(times, values)
    assert trace.beliefs.sum(1) == pytest.approx(np.ones(30))
    assert np.isfinite(trace.novelty).all() and np.isfinite(trace.intensity).all()


def test_a_missing_channel_is_a_fault_of_its_own_until_half_are_gone(model):
    nose, nan = Nose(model), np.nan
    nose.step(0, [nan, nan, 100, 100, 100, 100, 100])
    assert nose.reading().faults == {"a": "missing", "b": "missing"}
    assert nose.reading().belief
    nose.step(1, [nan, nan, np.inf, 100, 100, 100, 100])
    reading = nose.reading()
    assert (reading.state, reading.belief, reading.confidence) == ("fault", None, None)


def test_a_channel_far_outside_what_training_saw_is_left_out_from_its_second_such_value(model):
    times, values = wander(10)
    values[4:8, 0] = 0
    faults = [reading.faults for reading in Nose(model).readings(times, values)]
    assert faults == [{}] * 5 + [{"a": "out_of_range"}] * 3 + [{}] * 2


def test_a_stuck_channel_is_left_out_and_heals(model):
    times, values = wander(300)
    values[100:250, 4] = values[99, 4]
    readings = Nose(model).readings(times, values)
    assert [readings[row].faults for row in (150, 170, 250)] == [{}, {"e": "stuck"}, {}]


def test_a_frozen_array_is_a_fault_even_if_each_channel_may_hold_still_for_long(model):
    preprocessing = replace(model.weights.preprocessing, patience_s=np.full(6, 3600.0))
    patient = replace(model, weights=model.weights._replace(preprocessing=preprocessing))
    times, values = wander(240)
    values[100:] = values[99]
    readings = Nose(patient).readings(times, values)
    assert readings[160].state != "fault"
    assert {reading.state for reading in readings[200:]} == {"fault"}


def test_after_a_gap_no_frame_from_before_it_is_in_the_median(model):
    times, values = wander(101)
    times[100], other = 200.0, values.copy()
    other[99] *= 50  # too late to pass the median before the gap
    values[100] = other[100] = 1e4
    values[99] = np.maximum(values[97], values[98]) * 1.001
    beliefs = [Nose(model).run(times, rows).beliefs[-1] for rows in (values, other)]
    assert beliefs[0] == pytest.approx(beliefs[1])


def test_reset_forgets_every_frame(model):
    times, values = wander(100)
    values[20:, 0] = np.nan
    nose = Nose(model)
    first = nose.readings(times, values)
    nose.reset()
    assert nose.reading().state == "warming_up"
    assert nose.readings(times, values) == first


@pytest.mark.parametrize("values", [[1.0], np.ones(8), np.ones((7, 7))])
def test_a_frame_of_the_wrong_shape_is_refused(model, values):
    with pytest.raises(ValueError):
        Nose(model).step(0.0, values)


def test_any_sequence_of_numbers_is_a_frame(model):
    frame = [80, 90, 120, 1, 150, 60, 100]
    forms = [tuple(frame), np.int16(frame), np.float32(frame), np.repeat(frame, 2)[::2] * 1.0]
    expected = Nose(model).step(0.0, np.float64(frame))
    for form in forms:
        assert np.array_equal(Nose(model).step(0, form), expected)
