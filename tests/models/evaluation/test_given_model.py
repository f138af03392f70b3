import json
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from saved_logs import renamed, save
from sklearn.metrics import confusion_matrix

from enose.cli.main import main
from enose.core.errors import UserError
from enose.drivers.simulation import simulate_recording
from enose.models.evaluation import score_model
from enose.models.evaluation.windows import in_chunks
from enose.models.sniff_training import train_sniff


def test_the_matrix_counts_what_classify_says_of_settled_rows(
    model_path, tmp_path, capsys, evaluate
):
    # The second exposure is ethanol under a wrong label.
    steps = [("air", 40), ("acetone", 40), ("", 60), ("air", 100), ("ethanol", 40)]
    log = renamed(simulate_recording(steps, seed=3), {"ethanol": "toluene"})
    (path,) = save(tmp_path, [log])
    main(["classify", path, "--model", str(model_path), "--json"])
    readings = map(json.loads, capsys.readouterr().out.splitlines())
    said = np.array(
        [r["odor"] or ("air" if r["state"] == "air" else "(unknown)") for r in readings]
    )
    truth = np.repeat(["air", "acetone", "", "air", "toluene"], [80, 80, 120, 200, 80])
    scored = np.r_[0:80, 100:160, 320:480, 500:560]

    frames = evaluate(path, "--model", model_path)["frames"]

    answers = frames["confusion"]["answers"]
    assert answers == ["air", "acetone", "ethanol", "toluene", "(unknown)", "(fault)"]
    expected = confusion_matrix(truth[scored], said[scored], labels=answers)
    assert frames["confusion"]["labels"] == ["air", "acetone", "toluene"]
    assert frames["confusion"]["counts"] == expected[[0, 1, 3]].tolist()
    assert frames["overall"]["accuracy"]["value"] == pytest.approx((truth == said)[scored].mean())
    assert [row["recall"]["value"] > 0.5 for row in frames["labels"]] == [True, True, False]


def test_an_odor_in_labelled_air_is_a_false_alarm_and_its_recovery_is_not(model):
    steps = [("air", 600), ("acetone", 30), ("", 150), ("air", 320), ("ethanol", 30), ("", 150)]
    log = simulate_recording(steps, seed=4)
    air, _, ethanol = range(3)
    labels = np.where(log.labels == ethanol, air, log.labels)
    alarms = score_model(model, [[replace(log, labels=labels)]]).figures.false_alarms
    assert alarms.air_hours == pytest.approx((600 + 300 + 30) / 3600, abs=1 / 3600)
    assert alarms.count >= 1
    assert alarms.per_hour == alarms.count / alarms.air_hours < alarms.per_hour_high
    assert score_model(model, [[log]]).figures.false_alarms.count == 0


def test_faults_count_as_wrong_and_as_no_time_watched(model):
    log = simulate_recording([("air", 200)], seed=4)
    log.values[200:] = np.nan
    figures = score_model(model, [[log]]).figures
    assert figures.frames.overall.accuracy.value == pytest.approx(0.5, abs=0.1)
    assert figures.false_alarms.air_hours * 3600 == pytest.approx(100, abs=20)
    assert "enose doctor" in " ".join(figures.record_next)


@pytest.mark.parametrize("rows", [1, 60, 77])
def test_figures_do_not_depend_on_where_a_log_is_cut_into_chunks(model, sessions, rows):
    model = replace(model, sniff=train_sniff(sessions, 20))
    steps = [("air", 30), ("acetone", 30), ("", 90), ("air", 200), ("ethanol", 120), ("air", 150)]
    log = simulate_recording(steps, seed=5)
    whole, cut = (score_model(model, [c]).figures for c in ([log], in_chunks(log, rows)))
    assert [row.exposures for row in whole.sniffs.labels] == [3, 1, 1]
    assert (cut.sniffs, cut.detect, cut.clear) == (whole.sniffs, whole.detect, whole.clear)
    assert (cut.frames.labels, cut.frames.confusion) == (
        whole.frames.labels,
        whole.frames.confusion,
    )
    assert cut.false_alarms == whole.false_alarms


def test_memory_does_not_grow_with_the_length_of_a_log(model):
    hour = simulate_recording([("air", 3400), ("acetone", 40), ("", 160)], seed=6)

    def peak_bytes(hours):
        tracemalloc.start()
        score_model(model, [(replace(hour, time_s=hour.time_s + 3600 * h) for h in range(hours))])
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak

    peak_bytes(1)  # loads the kernel
    assert peak_bytes(60) < peak_bytes(4) + 1_000_000


def test_an_untrained_label_is_scored_apart_by_how_often_it_is_unknown(
    model_path, new_sessions, tmp_path, evaluate
):
    logs = [renamed(log, {"toluene": "coffee", "ethanol": "ETHANOL"}) for log in new_sessions]
    figures = evaluate(*save(tmp_path, logs), "--model", model_path)
    frames = figures["frames"]
    trained = {row["label"]: row["trained"] for row in frames["labels"]}
    assert trained == {"air": True, "acetone": True, "ethanol": True, "coffee": False}
    *known, coffee = frames["confusion"]["counts"]
    assert frames["overall"]["count"] == np.sum(known)
    assert frames["labels"][-1]["recall"]["value"] == coffee[-2] / sum(coffee)
    assert "not trained on coffee" in " ".join(figures["notes"])


def test_air_may_have_another_label(model_path, new_sessions, tmp_path, evaluate):
    plain = save(tmp_path / "plain", new_sessions)
    blank = save(tmp_path / "blank", [renamed(log, {"air": "Blank"}) for log in new_sessions])
    expected = evaluate(*plain, "--model", model_path)
    assert evaluate(*blank, "--model", model_path, "--air", "blank") == expected


def test_a_log_named_twice_counts_once(model_path, new_sessions, tmp_path, evaluate):
    paths = save(tmp_path, new_sessions)
    assert evaluate(tmp_path, *paths, "--model", model_path) == evaluate(
        *paths, "--model", model_path
    )


def test_too_many_stretches_are_refused(model, new_sessions, monkeypatch):
    monkeypatch.setattr("enose.models.evaluation.tally.MAX_EXPOSURES", 3)
    with pytest.raises(UserError, match="over 3 labelled stretches"):
        score_model(model, [[new_sessions[0]]])
