"""Detecting with no model. The signals are made up, so these guard behaviour only."""

import numpy as np
import pytest

from enose.drivers.simulation import simulate_recording
from enose.models import Model, Nose

HOUR_S = 3600


def detect(times, values, **options):
    values = np.reshape(values, (len(times), -1))
    channels = [f"gas{index}" for index in range(values.shape[1])]
    return Nose(Model.untrained(channels), **options).run(times, values)


def detections(trace):
    return int((np.diff(trace.detected.astype(int)) == 1).sum())


@pytest.mark.parametrize("rate_hz", [10, 1, 1 / 11])
def test_each_exposure_is_one_detection_from_the_first_minute_on(rate_hz):
    schedule = [("air", 60), ("ethanol", 60), ("air", 300), ("acetone", 60), ("air", 300)]
    recording = simulate_recording(schedule, rate_hz=rate_hz, seed=1)
    trace, time_s = detect(recording.time_s, recording.values), recording.time_s
    assert detections(trace) == 2
    assert not trace.detected[time_s < 60].any() and not trace.detected[-5:].any()
    assert trace.detected[(time_s > 75) & (time_s < 120)].all()


def test_intensity_is_near_zero_in_air_and_rises_with_concentration():
    peaks = []
    for concentration in (0, 0.2, 1, 4):
        recording = simulate_recording([("air", 300), ("toluene", 60, concentration)], seed=2)
        peaks.append(detect(recording.time_s, recording.values).intensity[-1])
    assert peaks[0] < 0.5 < 1 < peaks[1] < peaks[2] < peaks[3]


def test_days_of_drift_and_weather_are_not_detected():
    recording = simulate_recording([("air", 72 * HOUR_S)], rate_hz=0.2, seed=3, weather=1)
    assert not detect(recording.time_s, recording.values).detected.any()


def test_a_restless_room_raises_the_threshold_but_a_smell_still_passes_it():
    times = np.arange(0, 24 * HOUR_S, 3.0)
    level = np.random.default_rng(4).normal(0, 0.002, len(times)).cumsum()
    level[20_000:20_100] -= 1
    trace = detect(times, 1e5 * np.exp(level))
    assert detections(trace) == 1 and trace.detected[20_005:20_100].all()


def test_one_count_of_a_coarse_sensor_is_no_smell():
    counts = np.full(600, 40.0)
    counts[200:300], counts[500:] = 41, 80
    assert np.flatnonzero(detect(np.arange(600.0), counts).detected)[0] > 500


def test_with_no_model_a_change_is_held_for_four_times_max_exposure():
    times = np.arange(0, 6000.0)
    level = np.random.default_rng(5).normal(0, 1e-3, (len(times), 4)) + (times > 600)[:, None]
    trace = detect(times, 100 * np.exp(level), max_exposure_s=1000)
    assert trace.detected[610:4590].all() and not trace.detected[4620:].any()


def test_a_reading_has_both_fields_unless_it_is_a_fault():
    nose = Nose(Model.untrained(["a", "b", "temperature"]))
    nose.step(0, [100, np.nan, 20])
    reading = nose.reading()
    assert (reading.state, reading.detected, reading.belief) == ("untrained", False, None)
    assert reading.intensity == 0
    nose.step(1, [np.nan, np.nan, 20])
    reading = nose.reading()
    assert (reading.state, reading.detected, reading.intensity) == ("fault", None, None)


def test_after_rebaseline_the_next_smell_is_detected_at_once():
    schedule = [("air", 120), ("ethanol", 130), ("acetone", 10, 3)]
    recording = simulate_recording(schedule, seed=6)
    nose = Nose(Model.untrained(recording.channels))
    assert nose.run(recording.time_s[:480], recording.values[:480]).detected[-1]
    nose.rebaseline()
    detected = nose.run(recording.time_s[480:], recording.values[480:]).detected
    assert not detected[:20].any() and detected[-1]
