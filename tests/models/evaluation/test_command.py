import base64
import csv
import re
import sys
from dataclasses import replace
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import msgspec
import numpy as np
import pytest
from saved_logs import renamed, save

import enose.workbench
from enose.cli.main import main
from enose.drivers.simulation import simulate_recording
from enose.models.evaluation import score_model
from enose.models.evaluation.tally import Tally, Trial
from enose.workbench.report.text import percent, terminal_lines

PLOTS = ["timeline", "plane", "confusion", "calibration", "ranking", "mask"]


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.addresses, self.text = set(), [], ""
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.addresses += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def table(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.reader(file))


def words(svg):
    return {text.strip() for text in ElementTree.fromstring(svg).itertext()}


def test_cross_validation_reports_frames_and_sniffs_in_every_form(
    simulated_logs, tmp_path, evaluate
):
    page, folder = tmp_path / "report.html", tmp_path / "plots"
    figures = evaluate(
        *simulated_logs, "--folds", 2, "--sniff", 20, "--report", page, "--export", folder
    )
    assert (figures["held_out_by"], figures["folds"], figures["logs"]) == ("recording", 2, 4)
    for scores in (figures["frames"], figures["sniffs"]):
        assert [row["exposures"] for row in scores["labels"][1:]] == [4, 4, 4]
        assert scores["overall"]["mean_recall"] > 0.5
    assert 0 < figures["detect"]["median_s"] < 30

    names = PLOTS + [f"sniff-{name}" for name in PLOTS[2:]]
    files = {f"{name}.{kind}" for name in names for kind in ("svg", "csv")} | {"exposures.csv"}
    assert {path.name for path in folder.iterdir()} == files
    embedded = [a.removeprefix("data:image/svg+xml;base64,") for a in Page(page).addresses]
    assert sorted(map(base64.b64decode, embedded)) == sorted(
        (folder / f"{name}.svg").read_bytes() for name in names
    )
    counts = [list(map(int, row[1:])) for row in table(folder / "confusion.csv")[1:]]
    assert counts == figures["frames"]["confusion"]["counts"]
    assert len(table(folder / "ranking.csv")) == len(table(folder / "mask.csv")) == 1 + 22


def test_two_odors_recorded_once_with_no_air_get_figures_and_a_warning(tmp_path, capsys):
    logs = [
        simulate_recording([(odor, 120)], seed=seed, name=odor)
        for seed, odor in enumerate(["acetone", "ethanol"])
    ]
    page = tmp_path / "report.html"
    assert main(["evaluate", *save(tmp_path, logs), "--folds", "2", "--report", str(page)]) == 0
    printed = " ".join(capsys.readouterr().out.split())
    assert printed.index("DO NOT TRUST") < printed.index("Accuracy") < printed.index("Record next")
    for text in (printed, Page(page).text):
        assert "only one recording of acetone and ethanol" in text
        assert "not measured: no labelled air" in text


def test_labels_stay_text_in_the_page_the_plots_and_the_tables(
    model, new_sessions, tmp_path, evaluate
):
    names = {"acetone": "<script>x()</script>", "ethanol": r"_$\bad{$ 薄荷 ../a", "toluene": "=1+1"}
    classes = tuple(names.get(name, name) for name in model.classes)
    facts = msgspec.structs.replace(model.facts, classes=classes)
    replace(model, facts=facts).save(tmp_path / "model.npz")
    logs = save(tmp_path / "logs", [renamed(log, names) for log in new_sessions])
    page, folder = tmp_path / "report.html", tmp_path / "plots"

    evaluate(*logs, "--model", tmp_path / "model.npz", "--report", page, "--export", folder)

    assert "script" not in Page(page).tags
    assert all(name in Page(page).text for name in classes)
    for plot in ("timeline", "plane", "confusion"):
        assert set(classes) <= words((folder / f"{plot}.svg").read_bytes())
    assert {path.stem for path in folder.rglob("*")} == {*PLOTS, "exposures"}
    cells = {cell for path in folder.glob("*.csv") for row in table(path) for cell in row}
    assert "'=1+1" in cells
    assert not any(cell.startswith("=") for cell in cells)


def test_a_log_of_faults_under_an_untrained_label_still_gets_a_page(model_path, tmp_path, evaluate):
    log = renamed(simulate_recording([("air", 30)]), {"air": "coffee"})
    log.values[1:] = np.nan
    page = tmp_path / "report.html"
    figures = evaluate(*save(tmp_path, [log]), "--model", model_path, "--report", page)
    assert figures["frames"]["overall"] is None
    assert "knows none of these labels" in Page(page).text


def test_fifty_odors_fit_a_terminal(model, new_sessions):
    tally = Tally([f"odor {number}" for number in range(50)])
    for number, label in enumerate(tally.classes):
        answers = np.array([number, 3 if number == 7 else number])
        tally.add(Trial("log", label, 0.0, None), answers, answers, np.ones(2))
    figures = score_model(model, [[new_sessions[0]]]).figures
    lines = list(terminal_lines(msgspec.structs.replace(figures, frames=tally.scores()), 80))
    assert max(map(len, lines)) <= 80
    assert any(re.fullmatch(r"odor 7 +odor 3 +50.0%", line) for line in lines)


def test_rounding_claims_neither_all_nor_none():
    assert [percent(s) for s in (0, 1e-6, 0.99999, 1)] == ["0.0%", "0.1%", "99.9%", "100.0%"]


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
