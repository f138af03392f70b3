"""`enose train`, `inspect` and `classify`."""

import json
import shutil

import numpy as np
import pytest

from enose.cli.main import main
from enose.models import Model
from enose.models.training import train


@pytest.fixture
def enose(capsys):
    def run(*arguments):
        status = main([str(argument) for argument in arguments])
        return status, *capsys.readouterr()

    return run


def write_log(path, labels, channels="abc"):
    """Each label lifts the channel of its own number."""
    rng, names = np.random.default_rng(len(labels)), sorted(set(labels))
    lines = [f"time,label,{','.join(channels)}"]
    for row, label in enumerate(labels):
        values = rng.normal(100, 1, len(channels))
        values[names.index(label) % len(channels)] += 60
        lines.append(f"{row},{label},{','.join(map(str, values))}")
    path.write_text("\n".join(lines) + "\n")
    return path


def test_linear_leaves_the_layers_out_and_says_so(enose, simulated_logs, model_path, tmp_path):
    path = tmp_path / "linear.npz"
    assert "Projection: linear" in enose("train", *simulated_logs, "-o", path, "--linear")[1]
    projections = [
        json.loads(enose("inspect", p, "--json")[1])["projection"] for p in (path, model_path)
    ]
    assert projections == ["linear", "layers"]
    table = enose("classify", simulated_logs[0], "--model", path)[1]
    assert all(vapor in table for vapor in ("acetone", "ethanol", "toluene"))


def test_classify_detects_without_a_model(enose, tmp_path):
    log = write_log(tmp_path / "log.csv", ["air"] * 100 + ["smell"] * 30 + ["air"] * 60)
    states = [line.split()[-1] for line in enose("classify", log)[1].splitlines()[2:]]
    assert states == ["quiet", "detected", "quiet"]
    readings = [json.loads(line) for line in enose("classify", log, "--json")[1].splitlines()]
    assert {reading["state"] for reading in readings} == {"untrained"}
    assert readings[99]["intensity"] < 1 < readings[120]["intensity"]


def test_the_same_logs_give_the_same_file(model_path, sessions, tmp_path):
    train(sessions).save(tmp_path / "again.npz")
    assert (tmp_path / "again.npz").read_bytes() == model_path.read_bytes()


def test_channels_limits_both_models_to_one_set_of_sensors(enose, simulated_logs, tmp_path):
    path = tmp_path / "model.npz"
    status, out, err = enose("train", *simulated_logs, "-o", path, "--channels", 5, "--sniff", 20)
    assert status == 0 and "Held-out accuracy" in out and "Cross-validating" in err
    channels = json.loads(enose("inspect", path, "--json")[1])["channels"]
    assert [channel["rank"] for channel in channels] == list(range(1, 23))
    assert [channel["used"] for channel in channels] == [True] * 5 + [False] * 17
    assert set(Model.load(path).used) == {channel["name"] for channel in channels[:5]}
    spare = [channel["name"] for channel in channels[5:]]
    line = next(s for s in enose("inspect", path)[1].splitlines() if "left off" in s)
    assert sorted(line.split(": ")[1].split(", ")) == sorted(spare)


def test_dead_and_unconnected_channels_rank_last_and_are_not_needed(sessions):
    from dataclasses import replace

    rng, broken = np.random.default_rng(0), []
    for recording in sessions:
        values = recording.values.copy()
        values[:, 0], values[:, 1], values[:, 2] = np.nan, 0, rng.normal(0, 1, len(values))
        broken.append(replace(recording, values=values))
    model = train(broken)
    assert {channel.name for channel in model.ranking[-3:]} == {"p1", "p2", "p3"}
    assert not {"p1", "p2", "p3"} & set(model.used)


def test_air_names_the_clean_class_and_its_absence_is_said(enose, tmp_path):
    log = write_log(tmp_path / "log.csv", (["Room"] * 20 + ["mint"] * 20) * 3)
    path = tmp_path / "model.npz"
    assert "can never report air" in enose("train", log, "-o", path)[1]
    assert "can never report air" not in enose("train", log, "-o", path, "--air", "room")[1]
    assert Model.load(path).classes == ("air", "mint")


@pytest.mark.parametrize(
    ("labels", "flags", "message"),
    [
        (["air"] * 50, [], "only the label 'air'"),
        ([""] * 50, [], "no labelled rows"),
        (["air"] * 50 + ["mnit"] * 2, [], "too little data: 'mnit' has 2 rows"),
        (["air", "mint"] * 50, ["--air", "room"], "no row is labelled 'room'"),
        (["air", "mint"] * 50, ["--channels", 4], "from 1 to 3"),
        ([f"odor{n}" for n in range(129)], [], "the limit is 128"),
    ],
)
def test_a_failed_train_says_why_and_leaves_the_old_model(
    enose, model_path, tmp_path, labels, flags, message
):
    (path := tmp_path / "model.npz").write_bytes(model_path.read_bytes())
    status, _, err = enose("train", write_log(tmp_path / "log.csv", labels), "-o", path, *flags)
    assert status == 1 and message in err
    assert path.read_bytes() == model_path.read_bytes()


@pytest.mark.parametrize("name", ["log.csv", "backup.zip", "data.npz", "notes.npz"])
def test_train_replaces_nothing_but_a_model(enose, tmp_path, name):
    log = write_log(tmp_path / "log.csv", ["air"] * 20 + ["mint"] * 20)
    shutil.make_archive(tmp_path / "backup", "zip", tmp_path, "log.csv")
    np.savez(tmp_path / "data.npz", facts=[1])
    (tmp_path / "notes.npz").write_text("notes")
    before = (tmp_path / name).read_bytes()
    status, _, err = enose("train", log, "-o", tmp_path / name)
    assert status == 1 and "is not a model" in err and (tmp_path / name).read_bytes() == before


def test_train_warns_of_a_copy_and_withholds_an_accuracy_that_means_nothing(enose, tmp_path):
    log = write_log(tmp_path / "log.csv", ["air"] * 6 + ["mint"] * 6 + ["rose"] * 6)
    shutil.copy(log, tmp_path / "twin.csv")
    write_log(tmp_path / "idle.csv", [""] * 9)
    status, out, err = enose("train", tmp_path, "-o", tmp_path / "model.npz")
    warnings = [line for line in err.splitlines() if line.startswith("warning: ")]
    assert status == 0 and "twin.csv is a copy" in warnings[0] and "18 labelled rows" in warnings[1]
    assert "idle.csv: no row has a label" in err
    assert "%" not in out and "not to be trusted" in out


def test_train_merges_and_drops_labels_and_says_what_it_held_out(enose, simulated_logs, tmp_path):
    for number, log in enumerate(simulated_logs):
        (folder := tmp_path / f"unit{number % 2}").mkdir(exist_ok=True)
        shutil.copy(log, folder)
    flags = ["--merge", "solvent=acetone,toluene", "--drop", "ethanol", "--hold-out", "folder"]
    status, out, err = enose("train", tmp_path, "-o", tmp_path / "model.npz", *flags)
    assert status == 0 and "warning:" not in err
    assert "Classes:  air, solvent\n" in out and "with whole folders held out" in out


def test_classify_gives_one_reading_per_row_and_starts_each_log_afresh(
    enose, simulated_logs, sessions, model_path
):
    log, rows = simulated_logs[0], len(sessions[0].time_s)
    lines = enose("classify", log, log, "--model", model_path, "--json")[1].splitlines()
    assert len(lines) == 2 * rows and lines[:rows] == lines[rows:]
    first = json.loads(lines[0])
    assert list(first) == [
        *("type", "seq", "time", "state", "odor", "confidence", "belief", "faults"),
        *("detected", "intensity", "amount"),
    ]


def test_classify_lists_the_episodes_in_order(enose, simulated_logs, sessions, model_path):
    table = enose("classify", simulated_logs[0], "--model", model_path)[1].splitlines()[2:]
    labels = [label for _, _, label in sessions[0].stretches() if label]
    assert [line.split()[-1] for line in table] == labels


def test_classify_matches_channels_by_name_in_any_order_and_case(
    enose, simulated_logs, model, model_path, tmp_path
):
    rows = [line.split(",") for line in simulated_logs[0].read_text().splitlines()]
    order = [0, 1, *(rows[0].index(name) for name in reversed(model.used))]
    text = "".join(",".join(row[column] for column in order) + "\n" for row in rows)
    (tmp_path / "log.csv").write_text(text.upper())
    outputs = [
        enose("classify", log, "--model", model_path, "--json")[1]
        for log in (simulated_logs[0], tmp_path / "log.csv")
    ]
    assert outputs[0] and outputs[0] == outputs[1]


def test_a_log_of_another_board_is_refused_by_name(enose, model, model_path, tmp_path):
    log = write_log(tmp_path / "other.csv", ["air"] * 5)
    status, out, err = enose("classify", log, "--model", model_path)
    assert (status, out) == (1, "")
    assert "other.csv lacks" in err and model.used[0] in err and "train a model" in err
