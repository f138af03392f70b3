import base64
import csv
from dataclasses import replace
from datetime import date
from html.parser import HTMLParser
from xml.etree import ElementTree

import msgspec
import numpy as np
import pytest
from bridge_rig import chromium
from saved_logs import renamed, save

from enose import __version__
from enose.cli.main import main
from enose.drivers.simulation import simulate_recording

PLOTS = [
    "timeline",
    "plane",
    "responses",
    "pattern",
    "pca",
    "confusion",
    "calibration",
    "ranking",
    "mask",
]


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

    names = PLOTS + [f"sniff-{name}" for name in PLOTS[5:]]
    files = {f"{name}.{kind}" for name in names for kind in ("svg", "csv")} | {"exposures.csv"}
    assert {path.name for path in folder.iterdir()} == files
    embedded = [a.removeprefix("data:image/svg+xml;base64,") for a in Page(page).addresses]
    assert sorted(map(base64.b64decode, embedded)) == sorted(
        (folder / f"{name}.svg").read_bytes() for name in names
    )
    counts = [list(map(int, row[1:])) for row in table(folder / "confusion.csv")[1:]]
    assert counts == figures["frames"]["confusion"]["counts"]
    assert len(table(folder / "ranking.csv")) == len(table(folder / "mask.csv")) == 1 + 22
    assert len(table(folder / "pca.csv")) == 1 + 12
    assert "`" not in Page(page).text and "enose record" in Page(page).text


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
    for plot in PLOTS[:6]:
        assert set(names.values()) <= words((folder / f"{plot}.svg").read_bytes())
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


def test_the_page_names_its_source_and_an_empty_mask_is_a_sentence(
    model, model_path, simulated_logs, tmp_path, evaluate, monkeypatch
):
    monkeypatch.setattr(type(model), "mask", np.ones_like(model.mask))
    page, year = tmp_path / "report.html", str(date.today().year)
    evaluate(*simulated_logs[:2], "--model", model_path, "--report", page, "--export", tmp_path)
    for fact in (*simulated_logs[:2], model_path, model.digest, __version__, year):
        assert str(fact) in Page(page).text
    assert any("Nothing is masked" in line for line in words((tmp_path / "mask.svg").read_bytes()))


@pytest.mark.services
def test_a_phone_shows_everything_at_full_size(model_path, new_sessions, tmp_path, evaluate):
    logs = save(tmp_path, [renamed(log, {"toluene": "long" * 15}) for log in new_sessions])
    evaluate(*logs, "--model", model_path, "--report", page := tmp_path / "report.html")
    with chromium() as browser:
        screen = {"width": 390, "height": 800, "deviceScaleFactor": 1, "mobile": False}
        browser.execute_cdp_cmd("Emulation.setScrollbarsHidden", {"hidden": True})
        browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
        browser.get(page.as_uri())
        assert browser.execute_script("return document.documentElement.scrollWidth") == 390
        scales = "return [...document.images].map(image => image.width / image.naturalWidth)"
        assert min(browser.execute_script(scales)) > 0.9
