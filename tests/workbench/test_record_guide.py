import math

import pytest
from recording_bench import Bench, rows_of, stretches

from enose.core.errors import UserError
from enose.workbench.record.log import Logs
from enose.workbench.record.rest import Response, Trend

ODORS = ["acetone", "ethanol", "toluene"]


def labels(rows):
    return [label for label, _, _ in stretches(rows)]


def test_each_round_is_a_log_in_which_every_odor_follows_air(tmp_path):
    bench = Bench(tmp_path, odors=ODORS, rounds=3)
    rows = bench.run_out()
    assert bench.untrue(rows) == []
    orders = set()
    assert len(bench.logs.paths) == 3
    for path in bench.logs.paths:
        found = stretches(rows_of(path))
        exposures = [index for index, (label, _, _) in enumerate(found) if label in ODORS]
        assert sorted(found[index][0] for index in exposures) == ODORS
        for index in exposures:
            assert (found[index - 1][0], found[index + 1][0]) == ("air", "")
            assert found[index][2] - found[index][1] == pytest.approx(30, abs=1)
        orders.add(tuple(found[index][0] for index in exposures))
    assert len(orders) > 1
    assert {row["sample"] for row in rows if row["label"] in ODORS} == {"jar 1"}
    assert not bench.labels.failed


def test_air_waits_until_the_sensors_have_recovered(tmp_path):
    found = stretches(Bench(tmp_path, odors=["ethanol"]).run_out())
    assert [label for label, _, _ in found] == ["", "air", "ethanol", "", "air"]
    # Most simulated sensors have time constants of 6 to 15 s, and 5% is three of them.
    assert 3 * 10 < found[3][2] - found[3][1] < 5 * 15


def test_a_start_during_a_recovery_is_not_air(tmp_path):
    bench = Bench(tmp_path, odors=["ethanol"])
    bench.present("toluene")
    bench.time_s = 60.0
    assert next(start for label, start, _ in stretches(bench.run_out()) if label == "air") > 60 + 30


def test_a_sample_that_gives_no_response_is_named_and_never_labelled(tmp_path):
    bench = Bench(tmp_path, odors=["water"])
    rows = bench.run_out(obey=False)
    assert set(labels(rows)) == {"", "air"}
    assert sum("water gave no response" in note for note in bench.notes) == 2
    assert bench.labels.failed
    assert len(rows) == bench.seq
    assert all(float(row["m6"]) > 0 and not row["sample"] for row in rows)


def test_a_weak_sample_after_a_strong_one_counts(tmp_path):
    bench = Bench(tmp_path, odors=["ethanol"], rounds=2)
    bench.until_prompt("TAKE")
    bench.until_prompt("PRESENT")
    bench.present("ethanol", 0.05)
    assert labels(bench.run_out()).count("ethanol") == 2
    assert not bench.said("no response")


def test_the_wait_for_a_late_sample_has_no_label(tmp_path):
    bench = Bench(tmp_path, odors=["ethanol"])
    bench.until_prompt("PRESENT")
    bench.wait(20)
    rows = bench.run_out()
    assert bench.untrue(rows) == []
    assert [end - start for label, start, end in stretches(rows) if label == "ethanol"] == [
        pytest.approx(30, abs=1)
    ]


def test_only_rows_that_keep_an_odor_have_the_amount(tmp_path):
    bench = Bench(tmp_path, odors=["ethanol"], logs=Logs(tmp_path, amount=5))
    bench.until_prompt("PRESENT")
    bench.wait(20)
    rows = bench.run_out()
    cells = {(row["label"], row["amount"]) for row in rows}
    assert cells == {("", ""), ("air", ""), ("ethanol", "5.0")}
    assert all(all(list(row.values())[4:]) for row in rows)


def test_a_sample_that_comes_during_air_is_not_labelled_air(tmp_path):
    bench = Bench(tmp_path, odors=["ethanol"])
    bench.until_prompt("Clean air")
    bench.wait(8)
    bench.present("toluene")
    bench.wait(200)
    rows = bench.run_out()
    assert bench.untrue(rows) == []
    assert "ethanol" in labels(rows)


def test_a_sample_that_is_never_taken_away_ends_the_recording(tmp_path):
    bench = Bench(tmp_path, odors=["ethanol"], patience_s=300)
    bench.until_prompt("TAKE")
    with pytest.raises(UserError, match="not come to rest in 300 s"):
        bench.wait(310)
    assert labels(bench.end()) == ["", "air", "ethanol", ""]


@pytest.mark.parametrize(
    "interruption",
    [
        lambda bench: bench.wait(3, state="fault"),
        lambda bench: bench.wait(3, state="warming_up"),
        lambda bench: bench.wait(3, lag_s=20),
        lambda bench: bench.labels.press("x"),
    ],
    ids=["fault", "warm-up", "suspended", "wrong sample"],
)
def test_an_interrupted_exposure_loses_its_label_and_comes_again(tmp_path, interruption):
    bench = Bench(tmp_path, odors=["ethanol"])
    bench.until_prompt("PRESENT")
    bench.present("ethanol")
    bench.wait(10)
    interruption(bench)
    interrupted_s = bench.time_s
    rows = bench.run_out()
    [start_s] = [start for label, start, _ in stretches(rows) if label == "ethanol"]
    assert start_s > interrupted_s
    assert bench.untrue(rows) == []


def test_quitting_before_a_response_leaves_no_label(tmp_path):
    bench = Bench(tmp_path, odors=["ethanol"])
    bench.until_prompt("PRESENT")
    bench.wait(5)
    assert labels(bench.end()) == ["", "air", ""]


def test_keys_label_an_odor_at_once_and_air_only_at_rest(tmp_path):
    bench = Bench(tmp_path, keys=["acetone"])
    for key in "nethanoll\x7f\na":
        bench.labels.press(key)
    bench.wait(30)
    bench.labels.press("2")
    bench.present("ethanol")
    bench.wait(30)
    bench.labels.press("a")
    bench.present("air")
    bench.wait(90)
    rows = bench.end()
    found = stretches(rows)
    assert labels(rows) == ["", "air", "ethanol", "", "air"]
    assert found[2][1:] == (30.0, 59.5)
    assert found[4][1] > 60 + 30
    assert bench.notes == []


def test_keys_say_when_a_sample_gave_no_response(tmp_path):
    bench = Bench(tmp_path, keys=["water"])
    for key in "a1 ":
        bench.labels.press(key)
        bench.wait(20)
    bench.end()
    assert bench.said("water gave no response")


def follow(values_at, seconds=60):
    trend, response = Trend(10.0), None
    for step in range(seconds * 2):
        trend.add(step / 2, values_at(step / 2))
        if step == 40:
            assert trend.steady()
            response = Response(trend, step / 2)
        elif response:
            response.follow(step / 2)
    return set(response.peaks)


def test_a_coarse_sensor_that_flickers_by_one_count_has_not_responded():
    assert follow(lambda t: {"a": 500.0 + (t > 30), "b": 300.0 - (t > 35)}) == set()


def test_one_selective_sensor_is_a_response_but_the_humidity_is_not():
    quiet = dict.fromkeys("bcdefgh", 100.0)
    assert follow(lambda t: quiet | {"a": 500.0 + 200 * (t > 30)}) == {"a"}
    assert follow(lambda t: quiet | {"humidity": 40.0 + 30 * (t > 30)}) == set()


def test_drift_and_a_spike_are_no_response():
    def values_at(t):
        return {"a": 1000 + t + 0.01 * math.sin(9 * t), "b": 9e3 if t == 40 else 500.0}

    assert follow(values_at) == set()
