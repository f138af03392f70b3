import sys
from pathlib import Path

import pytest
from saved_logs import save

import enose.workbench
from enose.cli.main import main
from enose.drivers.simulation import simulate_recording


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--report", "logs/session-1.csv"], "is not a page"),
        (["--report", "absent/report.html"], "no folder absent"),
        (["--export", "logs/plots"], "among the logs"),
        (["--export", "logs/session-1.csv"], "is a file"),
        (["--folds", "1"], "from 2 to"),
        (["--model", "MODEL", "--sniff", "20"], "--sniff is for training"),
        (["--model", "MODEL", "--air", "blank"], "no row is labelled 'blank'"),
        (["--model", "logs/session-1.csv"], "not an enose model"),
    ],
)
def test_mistakes_are_named_and_harm_no_log(
    flags, message, model_path, new_sessions, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    log = Path(*save(Path("logs"), new_sessions[:1]))
    before = log.read_bytes()
    flags = [str(model_path) if flag == "MODEL" else flag for flag in flags]
    assert main(["evaluate", "logs", *flags]) == 1
    assert message in capsys.readouterr().err
    assert log.read_bytes() == before


@pytest.mark.parametrize("name", ["index.html", "exposures.csv", "timeline.csv"])
def test_a_page_or_a_table_of_the_users_is_never_replaced(
    name, model_path, simulated_logs, tmp_path, capsys
):
    (tmp_path / name).write_text("mine")
    flags = ["--model", model_path, "--export", tmp_path, "--report", tmp_path / "index.html"]
    assert main(["evaluate", *map(str, [simulated_logs[0], *flags])]) == 1
    assert f"{name} exists" in capsys.readouterr().err
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_an_earlier_report_and_export_are_replaced(model_path, simulated_logs, tmp_path, evaluate):
    flags = ["--model", model_path, "--export", tmp_path, "--report", tmp_path / "index.html"]
    for log in simulated_logs[:2]:
        evaluate(log, *flags)
        assert log.name in (tmp_path / "exposures.csv").read_text()


def test_a_given_model_scores_a_copy_once_and_drops_labels(
    model_path, simulated_logs, tmp_path, evaluate
):
    (copy := tmp_path / "copy.csv").write_bytes(simulated_logs[0].read_bytes())
    figures = evaluate(simulated_logs[0], copy, "--model", model_path, "--drop", "toluene")
    assert figures["logs"] == 1 and "toluene" not in figures["frames"]["confusion"]["labels"]


def test_unlabelled_logs_are_refused_with_what_to_do(model_path, tmp_path, capsys):
    logs = save(tmp_path, [simulate_recording([("", 30)])])
    assert main(["evaluate", *logs, "--model", str(model_path)]) == 1
    assert "enose convert --label" in capsys.readouterr().err


def test_a_missing_extra_is_named_before_any_training(
    simulated_logs, tmp_path, monkeypatch, capsys
):
    monkeypatch.setitem(sys.modules, "jinja2", None)
    monkeypatch.delitem(sys.modules, "enose.workbench.report", raising=False)
    monkeypatch.delattr(enose.workbench, "report", raising=False)
    assert main(["evaluate", str(simulated_logs[0]), "--report", str(tmp_path / "a.html")]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert 'pip install ".[report]"' in line
