import json

import numpy as np
import pandas as pd
import pytest

from enose import lab
from enose.cli.main import main
from enose.client.text import describe_faults
from enose.core.errors import UserError
from enose.core.reading import Reading
from enose.lab.tables import as_recordings


@pytest.fixture
def table(simulated_logs):
    return lab.read(simulated_logs[0])


def test_a_log_keeps_its_samples_amounts_and_holes(tmp_path):
    path = tmp_path / "log.csv"
    path.write_text("time,label,sample,amount,a,b\n0,air,,,1,2\n1,,,,3,\n2,mint,jar,2.5,5,6\n")
    table = lab.read(path)
    pd.testing.assert_frame_equal(table, pd.read_csv(path), check_dtype=False)
    (recording,) = as_recordings(table)
    assert recording.channels == ("a", "b")
    assert [label for *_, label in recording.stretches()] == ["air", "", "mint"]
    np.testing.assert_equal(recording.amounts, [np.nan, np.nan, 2.5])


def test_the_log_of_another_tool_takes_options(tmp_path):
    path = tmp_path / "log.csv"
    path.write_text("a;b\n1,5;2\n2,5;3\n")
    table = lab.read(path, rate_hz=2, label="mint")
    assert table.to_numpy().tolist() == [[0, "mint", 1.5, 2], [0.5, "mint", 2.5, 3]]


def test_options_may_be_numbers_and_dicts(tmp_path):
    (path := tmp_path / "log.csv").write_text("at,flag,mq2,mq3\n0,1,5,6\n2,3,7,8\n")
    labels = {1: "air", 3: "tea"}
    table = lab.read(path, time_column=1, columns="mq3", label_column=2, label_map=labels)
    assert table.to_numpy().tolist() == [[0, "air", 6], [2, "tea", 8]]


@pytest.mark.parametrize(
    ("options", "advice"),
    [({"rate": 1}, "rate_hz"), ({"rate_hz": -1}, "rows a second"), ({"time_unit": "sec"}, "'s'")],
)
def test_a_bad_option_is_refused_with_the_good_ones(simulated_logs, options, advice):
    with pytest.raises(UserError, match=advice):
        lab.read(simulated_logs[0], **options)


def test_tables_give_the_model_that_their_logs_give(simulated_logs, model):
    tables = lab.read_all(simulated_logs[0].parent)
    tables[1] = tables[1].iloc[:, ::-1].assign(label=tables[1].label.str.upper())
    stages = []
    assert lab.train(tables, progress=lambda *stage: stages.append(stage)).digest == model.digest
    assert stages


def test_every_field_of_every_reading_is_what_the_command_prints(
    table, model, model_path, tmp_path, capsys, monkeypatch
):
    monkeypatch.setattr("enose.lab.readings.CHUNK_ROWS", 105)
    table.loc[100:120, model.used[0]] = np.nan
    table.loc[200:210, list(model.used)] = np.nan
    table.to_csv(path := tmp_path / "log.csv", index=False)
    assert main(["classify", str(path), "--model", str(model_path), "--json"]) == 0
    printed = list(map(json.loads, capsys.readouterr().out.splitlines()))

    readings = lab.classify(model_path, lab.read(path))

    assert {name.partition(".")[0] for name in readings} == set(Reading.__struct_fields__)
    assert {"air", "odor", "fault"} <= set(readings.state)
    rows = readings.astype(object).where(readings.notna(), None).to_dict("records")
    for row, expected in zip(rows, printed, strict=True):
        belief = expected["belief"] or {}
        expected |= {f"belief.{name}": belief.get(name) for name in model.classes}
        expected["faults"] = describe_faults(expected["faults"]) or None
        assert row == {name: expected.get(name) for name in row}


def test_with_no_model_a_table_is_only_detected(table, simulated_logs, capsys):
    assert main(["classify", str(simulated_logs[0]), "--json"]) == 0
    printed = list(map(json.loads, capsys.readouterr().out.splitlines()))
    readings = lab.classify(None, table)
    assert readings.state.iloc[-1] == "untrained" and readings.detected.any()
    assert readings.detected.fillna(False).tolist() == [bool(r["detected"]) for r in printed]


def test_readings_line_up_with_a_slice_of_the_table(table, model):
    part = table.drop(columns="label")[50:80]
    assert lab.classify(model, part).time.equals(part.time)


@pytest.mark.parametrize(
    ("times", "first_s"),
    [
        (pd.to_timedelta([0, 1.5], unit="s"), 0),
        (
            pd.to_datetime(["2027-01-01 01:00:00.0+01:00", "2027-01-01 01:00:01.5+01:00"]),
            1798761600,
        ),
        (pd.to_datetime([0, 1.5], unit="s"), pd.Timestamp(0).to_pydatetime().timestamp()),
    ],
)
def test_times_may_be_dates_or_durations(times, first_s):
    (recording,) = as_recordings(pd.DataFrame({"Time": times, "label": [1, None], "a": [1, 2]}))
    assert recording.time_s.tolist() == [first_s, first_s + 1.5]
    assert recording.label_names == ("1",)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda t: pd.concat([t, t]), "backwards at row 0"),
        (lambda t: t.set_index("time"), "reset_index"),
        (lambda t: t.assign(time=t.time.where(t.index != 7)), "row 7 has no time"),
        (lambda t: t.assign(operator="Kim"), "'operator' is not all numbers"),
        (lambda t: t.assign(LABEL="a"), "two columns are called 'label'"),
        (lambda t: t[:0], "no rows"),
        (lambda t: [t, t.iloc[:, :-1]], "lacks"),
        (lambda t: ["log.csv"], "give DataFrames"),
        (lambda t: [], "no tables"),
    ],
)
def test_a_table_that_is_no_log_is_refused_with_the_cause(table, spoil, message):
    with pytest.raises(UserError, match=message):
        lab.train(spoil(table))
