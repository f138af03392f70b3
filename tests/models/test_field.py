"""What a nose meets outside the bench. The data is simulated, so these guard behaviour only."""

from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest

from enose.core.episodes import EpisodeTracker
from enose.drivers.simulation import CLEAN_OHMS, simulate_recording, simulate_sessions
from enose.models import Model, Nose
from enose.models.nose import STATES
from enose.models.runs import runs
from enose.models.training import train

VAPORS = ["acetone", "ethanol", "toluene"]
HOUR_S, DAY_S = 3600, 86400
POLYMERS = slice(0, 16)


def columns(recording, which):
    values = np.ascontiguousarray(recording.values[:, which])
    return replace(recording, channels=recording.channels[which], values=values)


@pytest.fixture(scope="module")
def polymer_model(sessions):
    """The hard case: responses of 1% leave nothing to read in the levels."""
    return train([columns(recording, POLYMERS) for recording in sessions])


@pytest.fixture(params=["model", "polymer_model"])
def any_model(request):
    return request.getfixturevalue(request.param)


def answers(model, recording, nose=None):
    trace = (nose or Nose(model)).run(recording.time_s, model.align(recording))
    best = np.array(model.classes)[trace.beliefs.argmax(1)]
    states = np.array(STATES)[trace.states]
    return np.where(states == "odor", best, states)


def between(said, recording, start_s, end_s):
    time_s = recording.time_s - recording.time_s[0]
    return set(said[(time_s >= start_s) & (time_s < end_s)])


def episodes(model, recording):
    trace = Nose(model).run(recording.time_s, model.align(recording))
    found = map(EpisodeTracker().extend, runs(trace, recording.time_s, model.classes))
    return [episode.name for episode in found if episode]


@pytest.mark.parametrize("vapor", VAPORS)
def test_an_exposure_is_one_episode_and_its_recovery_names_no_other_odor(any_model, vapor):
    recording = simulate_recording([("air", 60), (vapor, 30), ("air", 150)], seed=1)
    assert episodes(any_model, recording) == ["air", vapor, "air"]


def test_an_odor_is_detected_within_seconds_and_cleared_as_the_sensors_recover(any_model):
    recording = simulate_recording([("air", 60), ("ethanol", 30), ("air", 120)], seed=2)
    said = answers(any_model, recording)
    assert between(said, recording, 66, 90) == {"ethanol"}
    assert between(said, recording, 90 + 60, 210) == {"air"}


@pytest.mark.parametrize("vapor", VAPORS)
def test_an_odor_that_builds_slowly_and_stays_for_hours_never_reads_as_air(any_model, vapor):
    build = [(vapor, 10, share) for share in np.linspace(0, 1, 121)[1:]]
    schedule = [("air", 1800), *build, (vapor, 4 * HOUR_S), ("air", 900)]
    recording = simulate_recording(schedule, rate_hz=1, seed=3)
    said, end_s = answers(any_model, recording), 3000 + 4 * HOUR_S
    assert between(said, recording, 3000, end_s) == {vapor}
    assert between(said, recording, end_s + 90, end_s + 900) == {"air"}


def test_a_week_of_drift_and_weather_names_no_odor_and_odors_are_named_after_it(any_model):
    tests = [step for vapor in VAPORS for step in [(vapor, 40), ("air", 200)]]
    recording = simulate_recording([("air", 7 * DAY_S), *tests], rate_hz=0.5, seed=4, weather=1)
    slopes = np.random.default_rng(4).choice([-0.2, 0.2], 22) / (7 * DAY_S)
    recording.values[:] *= 1 + np.outer(recording.time_s, slopes)
    said = answers(any_model, recording)
    assert between(said, recording, 0, 7 * DAY_S) == {"air"}
    for index, vapor in enumerate(VAPORS):
        start_s = 7 * DAY_S + 240 * index
        assert between(said, recording, start_s + 15, start_s + 40) == {vapor}


def test_a_knock_that_outlasts_max_exposure_becomes_the_baseline_and_says_so(any_model):
    recording = simulate_recording([("air", 1860)], seed=5)
    recording.values[120:] *= 1 + np.tile([1, -1], 11) * np.r_[[0.005] * 16, [0.2] * 6]
    nose = Nose(any_model, max_exposure_s=600)
    readings = nose.readings(recording.time_s, any_model.align(recording))
    before, after, later = (readings[2 * seconds] for seconds in (650, 700, 1800))
    assert (before.state, bool(before.note)) == ("unknown", False)
    assert after.state == "air" and "baseline" in after.note
    assert (later.state, bool(later.note)) == ("air", False)


def test_a_named_odor_never_becomes_air_however_long_it_stays(any_model):
    recording = simulate_recording([("air", 60), ("toluene", 3600)], seed=5)
    said = answers(any_model, recording, Nose(any_model, max_exposure_s=600))
    assert between(said, recording, 70, 3660) == {"toluene"}


def test_an_odor_that_builds_over_six_hours_is_named_once_it_is_there(any_model):
    build = [("ethanol", 60, share) for share in np.linspace(0, 1, 361)[1:]]
    recording = simulate_recording([("air", 1800), *build, ("ethanol", 600)], rate_hz=0.5, seed=3)
    assert between(answers(any_model, recording), recording, 6.5 * HOUR_S, 7 * HOUR_S) == {
        "ethanol"
    }


def test_an_odor_is_still_there_after_a_gap_in_the_frames(any_model):
    whole = simulate_recording([("air", 60), ("acetone", 3000)], seed=5)
    kept = (whole.time_s < 120) | (whole.time_s > 1500)
    recording = replace(whole, time_s=whole.time_s[kept], values=whole.values[kept])
    assert between(answers(any_model, recording), recording, 1500, 3060) == {"acetone"}


def test_the_opposite_of_an_odor_is_not_air_and_its_end_is_not_that_odor(any_model):
    recording = simulate_recording([("air", 1800), ("ethanol", 600), ("air", 600)], seed=5)
    recording.values[:] = CLEAN_OHMS**2 / recording.values
    said = answers(any_model, recording)
    assert between(said, recording, 2100, 2400) == {"unknown"}
    assert "ethanol" not in said
    assert between(said, recording, 2700, 3000) == {"air"}


def test_inputs_that_float_and_heaters_that_fail_are_never_an_answer(model):
    recording = simulate_recording([("air", 8 * HOUR_S)], rate_hz=0.2, seed=5)
    floating = replace(recording, values=recording.values / CLEAN_OHMS * 45e3)
    assert set(answers(model, floating)) <= {"unknown", "fault"}
    recording.values[360:, 16:] *= 8
    assert between(answers(model, recording), recording, 1830, 8 * HOUR_S) <= {"unknown", "fault"}


@pytest.mark.parametrize("seconds", [5, 15])
def test_a_whiff_is_its_own_odor_or_air(any_model, seconds):
    for vapor in VAPORS:
        recording = simulate_recording([("air", 60), (vapor, seconds), ("air", 200)], seed=seconds)
        said = answers(any_model, recording)
        assert vapor in said and (~np.isin(said, ["air", vapor])).sum() / 2 <= 5


def test_an_odor_that_follows_another_is_named_within_half_a_minute(any_model):
    for first, second in permutations(VAPORS, 2):
        recording = simulate_recording([("air", 60), (first, 60), (second, 90)], seed=4)
        assert (answers(any_model, recording)[300:] == second).mean() >= 0.9, (first, second)


def test_a_new_model_takes_over_the_clean_air_of_a_nose_that_had_none(any_model):
    recording = simulate_recording([("air", 60), ("ethanol", 400)], seed=7)
    old, new = Nose(Model.untrained(recording.channels)), Nose(any_model)
    old.run(recording.time_s[:600], recording.values[:600])
    new.take_over(old)
    readings = new.readings(recording.time_s[600:], any_model.align(recording)[600:])
    assert {(reading.odor, reading.detected) for reading in readings} == {("ethanol", True)}


def test_a_model_with_no_air_never_takes_a_new_baseline():
    def smell(vapor, seconds, seed):
        return simulate_recording([(vapor, seconds)], seed=seed)

    model = train([smell(vapor, 90, seed) for seed, vapor in enumerate(VAPORS * 3)])
    recording = smell("ethanol", 1200, 20)
    readings = Nose(model, max_exposure_s=100).readings(recording.time_s, recording.values)
    assert {(reading.odor, bool(reading.note)) for reading in readings[60:]} == {("ethanol", False)}


def test_rebaseline_turns_the_present_odor_into_air(any_model):
    recording = simulate_recording([("air", 60), ("acetone", 240)], seed=6)
    values, nose = any_model.align(recording), Nose(any_model)
    assert nose.readings(recording.time_s[:400], values[:400])[-1].odor == "acetone"
    nose.rebaseline()
    assert {r.state for r in nose.readings(recording.time_s[400:], values[400:])} == {"air"}


def test_a_restored_baseline_keeps_naming_an_exposure_that_was_under_way(polymer_model):
    recording = simulate_recording([("air", 60), ("ethanol", 400)], seed=7)
    values, old, new = polymer_model.align(recording), Nose(polymer_model), Nose(polymer_model)
    old.run(recording.time_s[:300], values[:300])
    new.restore(old.snapshot())
    readings = new.readings(recording.time_s[700:] - 5000, values[700:])
    assert {reading.odor for reading in readings} == {"ethanol"}


def test_weather_alone_names_no_odor():
    sessions = simulate_sessions(VAPORS, 3, climate=True)
    for recording in sessions:
        # The worst case: humidity gives one odor away, and the sensors follow it in air too.
        humid = recording.labels == recording.label_names.index("ethanol")
        swing = 10 * np.sin(recording.time_s / 40)
        recording.values[:, -1] += swing + 30 * humid
        recording.values[:, :22] *= np.exp(swing[:, None] * 1e-3)
    model = train(sessions)
    assert "humidity" in model.used
    recording = simulate_recording([("air", 600)], seed=8, climate=True)
    recording.values[400:, -2:] += [15, 40]
    assert set(answers(model, recording)) == {"air"}


@pytest.mark.parametrize(("rate_hz", "concentration"), [(1, 1), (4, 1), (2, 0.2), (2, 4)])
def test_other_rates_and_strengths_than_in_training_are_named(any_model, rate_hz, concentration):
    for vapor in VAPORS:
        schedule = [("air", 60), (vapor, 40, concentration)]
        recording = simulate_recording(schedule, rate_hz=rate_hz, seed=9)
        assert between(answers(any_model, recording), recording, 75, 100) == {vapor}


def test_after_a_start_inside_a_gas_air_and_the_next_odor_are_named(any_model):
    whole = simulate_recording([("acetone", 240), ("air", 600), ("toluene", 40)], seed=10)
    recording = replace(whole, time_s=whole.time_s[240:], values=whole.values[240:])
    said = answers(any_model, recording)
    assert between(said, recording, 120 + 90, 720) <= {"air", "unknown"}
    assert between(said, recording, 120 + 300, 720) == {"air"}
    assert between(said, recording, 735, 760) == {"toluene"}


def test_a_start_inside_a_gas_is_named_where_levels_show_it(model):
    whole = simulate_recording([("acetone", 240)], seed=10)
    recording = replace(whole, time_s=whole.time_s[240:], values=whole.values[240:])
    assert between(answers(model, recording), recording, 5, 120) == {"acetone"}


def test_a_channel_that_dies_and_comes_back_elsewhere_changes_no_answer(any_model):
    schedule = [("air", 60), ("ethanol", 60), ("air", 200), ("acetone", 40)]
    for name in any_model.used:
        recording = simulate_recording(schedule, seed=11)
        channel = recording.values[:, recording.channels.index(name)]
        channel[160:500] = np.nan
        channel[500:] *= 1.05
        said = answers(any_model, recording)
        assert between(said, recording, 70, 120) == {"ethanol"}, name
        assert between(said, recording, 200, 320) == {"air"}, name
        assert between(said, recording, 335, 360) == {"acetone"}, name


@pytest.mark.parametrize("bad", [0.0, -1e9, 1e300])
def test_one_bad_frame_never_changes_the_answer(any_model, bad):
    recording = simulate_recording([("air", 60), ("ethanol", 60)], seed=12)
    recording.values[[0, 50, 200]] = bad
    said = answers(any_model, recording)
    assert between(said, recording, 1, 60) == {"air"}
    assert between(said, recording, 70, 120) == {"ethanol"}


def test_odors_that_were_never_trained_are_mostly_unknown_and_never_air(any_model):
    said = []
    for vapor in ["benzene", "cyclohexane", "heptane", "methanol", "propanol"]:
        recording = simulate_recording([("air", 60), (vapor, 60)], seed=13)
        said.extend(answers(any_model, recording)[150:])
    assert "air" not in said
    assert said.count("unknown") / len(said) > 0.5


def test_a_second_board_of_large_unrelated_signals_drowns_nothing(sessions):
    rng = np.random.default_rng(14)

    def with_stranger(recording):
        walk = rng.normal(0, 0.03, (len(recording.time_s), 6)).cumsum(0)
        values = np.hstack([recording.values[:, POLYMERS], 500 * np.exp(walk)])
        return replace(recording, values=values)

    model = train([with_stranger(recording) for recording in sessions])
    for vapor in VAPORS:
        recording = with_stranger(simulate_recording([("air", 60), (vapor, 40)], seed=15))
        said = answers(model, recording)
        assert between(said, recording, 0, 60) == {"air"}
        assert between(said, recording, 70, 100) == {vapor}


def test_a_board_that_reads_zero_or_in_other_units_is_a_fault_and_harms_no_baseline(any_model):
    recording = simulate_recording([("air", 180)], seed=16)
    recording.values[:20] *= 1000
    recording.values[120:160] = 0
    said = answers(any_model, recording)
    assert between(said, recording, 0, 10) == between(said, recording, 60.5, 80) == {"fault"}
    assert between(said, recording, 12, 60) == between(said, recording, 82, 180) == {"air"}


def test_a_change_far_larger_than_any_odor_is_never_air_and_leaves_no_trace(polymer_model):
    recording = simulate_recording([("air", 900)], seed=17)
    recording.values[120:1320] *= 0.9
    said = answers(polymer_model, recording)
    assert "air" not in between(said, recording, 61, 660)
    assert between(said, recording, 760, 900) == {"air"}


def test_a_board_that_held_still_in_training_may_do_so_again(sessions):
    def coarse(recording):
        values = (recording.values[:, 16:] + 1000).round(-4) + 1000
        return replace(columns(recording, slice(16, 22)), values=values)

    quiet = [coarse(simulate_recording([("air", 200)], seed=seed, drift=0)) for seed in (18, 19)]
    assert (quiet[1].values == quiet[1].values[0]).all()
    model = train([*map(coarse, sessions), quiet[0]])
    assert set(answers(model, quiet[1])) == {"air"}
