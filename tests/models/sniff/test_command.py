import json
from dataclasses import replace

import numpy as np
import pytest
from daemons import replay_daemon
from made_exposures import CHANNELS, ODORS, SECONDS, START_S, exposure, training_set

from enose.cli.main import main
from enose.formats.writer import LogWriter
from enose.models import Model


def save(recording, folder):
    path = folder / recording.name
    with path.open("w", newline="") as file:
        LogWriter(file, recording.channels).write_recording(recording)
    return str(path)


@pytest.fixture(scope="module")
def sniffer(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sniff")
    logs = [save(recording, folder) for recording in training_set()]
    assert main(["train", *logs, "-o", str(folder / "m.npz"), "--sniff", str(SECONDS)]) == 0
    return str(folder / "m.npz")


def verdicts(capsys):
    return [json.loads(line) for line in capsys.readouterr().out.splitlines()]


def test_at_gives_one_verdict_per_log_whatever_the_labels(sniffer, tmp_path, capsys):
    logs = [save(exposure(odor, 9, label="tar"), tmp_path) for odor in (*ODORS, "air", "untrained")]
    assert main(["sniff", *logs, "--at", str(START_S), "--model", sniffer, "--json"]) == 0
    found = verdicts(capsys)
    assert [v["odor"] or v["state"] for v in found] == [*ODORS, "air", "unknown"]
    assert [v["log"] for v in found] == logs
    assert all(v["confidence"] == max(v["belief"].values()) for v in found)


def test_blind_samples_in_one_log_each_get_a_verdict(sniffer, tmp_path, capsys):
    first, second = exposure("tar", 9), exposure("apple", 9)
    values = np.concatenate([first.values, second.values])
    blind = replace(
        first,
        time_s=1000 + np.arange(len(values)) / 4,
        values=values,
        labels=np.concatenate([first.labels, np.where(second.labels == 1, 2, second.labels)]),
        label_names=("clean", "x17", "x4"),
    )
    log = save(blind, tmp_path)
    assert main(["sniff", log, "--model", sniffer, "--air", "clean"]) == 0
    lines = capsys.readouterr().out.splitlines()
    expected = [f"{log}: x17 at 1008 s: tar", f"{log}: x4 at 1032 s: apple"]
    assert [line.rsplit(" ", 1)[0] for line in lines] == expected


def test_a_log_needs_only_the_used_channels_in_any_order_and_case(sniffer, tmp_path, capsys):
    used, whole = Model.load(sniffer).sniff.used[::-1], exposure("mint", 9)
    values = whole.values[:, [CHANNELS.index(name) for name in used]]
    fewer = replace(whole, channels=tuple(name.upper() for name in used), values=values)
    assert main(["sniff", save(fewer, tmp_path), "--model", sniffer, "--json"]) == 0
    assert verdicts(capsys)[0]["odor"] == "mint"
    fewer = replace(whole, channels=used[1:], values=values[:, 1:])
    assert main(["sniff", save(fewer, tmp_path), "--model", sniffer]) == 1
    assert f"lacks {used[0]}" in capsys.readouterr().err


def test_a_short_exposure_is_refused_by_name_and_the_rest_are_judged(sniffer, tmp_path, capsys):
    logs = [save(exposure("tar", 9, seconds=5), tmp_path), save(exposure("mint", 9), tmp_path)]
    assert main(["sniff", *logs, "--model", sniffer]) == 1
    out, err = capsys.readouterr()
    assert out.startswith(logs[1]) and out.count("\n") == 1
    assert logs[0] in err and "a sniff takes 12 s" in err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("{log}", "--model MODEL"),
        ("--at 3", "go with a LOG"),
        ("{log} --model {sniffer} --at 500", "runs from 0 to 23.75 s"),
        ("{log} --model {sniffer} --at nan", "outside the log"),
        ("{log} --model {plain}", "again with --sniff"),
        ("--socket {log}.sock", "no daemon"),
    ],
)
def test_mistakes_name_their_fix(sniffer, tmp_path, capsys, arguments, message):
    replace(Model.load(sniffer), sniff=None).save(plain := tmp_path / "plain.npz")
    places = {"log": save(exposure("tar"), tmp_path), "sniffer": sniffer, "plain": plain}
    assert main(["sniff", *(word.format(**places) for word in arguments.split())]) == 1
    assert message in capsys.readouterr().err


def replayed(recording, sniffer, folder, socket_path):
    """The cue comes 3 s into a replay, so the log starts that long before its exposure."""
    rows = slice(int(4 * (START_S - 3)), None)
    late = {name: getattr(recording, name)[rows] for name in ("time_s", "values", "labels")}
    log = save(replace(recording, **late), folder)
    return replay_daemon(socket_path, [log], sniffer, "--wait", "--speed", "50")


def test_a_live_sniff_cues_the_sample_and_gives_one_verdict(sniffer, tmp_path, socket_path, capsys):
    with replayed(exposure("mint", 9), sniffer, tmp_path, socket_path):
        assert main(["sniff", "--socket", str(socket_path), "--json"]) == 0
    out, err = capsys.readouterr()
    assert json.loads(out)["odor"] == "mint"
    assert err.index("baseline") < err.index("Present the sample now")


def test_a_fault_during_a_live_sniff_gives_no_verdict(sniffer, tmp_path, socket_path, capsys):
    recording = exposure("mint", 9)
    recording.values[recording.time_s > START_S + 4] = np.nan
    with replayed(recording, sniffer, tmp_path, socket_path):
        assert main(["sniff", "--socket", str(socket_path)]) == 1
    out, err = capsys.readouterr()
    assert not out
    assert "no verdict" in err
