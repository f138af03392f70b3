import resource
import shutil
import subprocess
import sys
import tempfile
import time
from itertools import groupby
from pathlib import Path

import pytest
from daemons import live_daemon, wait_until
from recording_bench import rows_of
from terminals import ENOSE, terminal

from enose.cli.main import main
from enose.formats.reader import read_log


@pytest.fixture(scope="module")
def folder():
    folder = Path(tempfile.mkdtemp(prefix="enose-"))
    control = folder / "vapor"
    device = {"name": "s", "driver": "simulator", "rate": 50, "speedup": 200, "control": control}
    with live_daemon(folder, folder / "sock", [device], model=folder / "model.npz"):
        yield folder
    shutil.rmtree(folder)


@pytest.fixture(autouse=True)
def in_scratch_folder(folder, tmp_path, monkeypatch):
    monkeypatch.setenv("ENOSE_SOCKET", str(folder / "sock"))
    monkeypatch.chdir(tmp_path)


def has_rows(path, count):
    return path.exists() and path.read_text().count("\n") > count


def test_a_script_gets_a_labelled_log_and_its_path(capsys):
    before = time.time()
    flags = ["--label", "=tea, green", "--sample", "b2", "--amount", "2.5", "--seconds", "0.3"]
    assert main(["record", *flags]) == 0
    path = Path(capsys.readouterr().out.strip())
    log = read_log(path)
    assert path.parent == Path("logs")
    assert (log.label_names, log.sample_names) == (("=tea, green",), ("b2",))
    assert "'=tea" in path.read_text()
    assert len(log.channels) == 22 and (log.labels == 0).all() and (log.amounts == 2.5).all()
    assert before - 1 < log.time_s[0] <= log.time_s[-1] < time.time()


def test_logs_go_beside_the_model_when_it_has_a_folder_for_them(folder):
    (folder / "logs").mkdir()
    try:
        assert main(["record", "--seconds", "0.1"]) == 0
        assert len(list((folder / "logs").iterdir())) == 1
    finally:
        shutil.rmtree(folder / "logs")


def test_the_switch_gets_each_name_as_text_and_ends_on_air(folder):
    name = "$(touch ran); `touch ran`"
    vapor = folder / "vapor"
    switch = f"""echo "$ENOSE_ODOR" >> asked
        if [ "$ENOSE_ODOR" = air ]; then echo air; else echo ethanol; fi > {vapor}"""
    flags = ["--rounds", "1", "--air", "0.4", "--exposure", "0.4", "-o", "log.csv"]
    assert main(["record", name, "--switch", switch, *flags]) == 0
    asked = Path("asked").read_text().splitlines()
    assert (asked[:2], asked[-1]) == (["air", name], "air")
    assert not Path("ran").exists()
    rows = rows_of(Path("log.csv"))
    labelled = [label for label, _ in groupby(row["label"] for row in rows if row["label"])]
    assert labelled == ["air", name, "air"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-o", "old.csv"], "never overwritten"),
        (["-o", "new.csv.gz"], "ends in .csv"),
        (["tea", "--label", "tea"], "only one of"),
        (["Air"], "name an odor"),
        (["--label", "a\x1b[2J"], "control character"),
        (["--keys", "tea"], "needs a terminal"),
        (["--label", "tea", "--rounds", "2"], "--rounds is for the guide"),
        (["--label", "Air", "--amount", "5"], "--amount needs an odor"),
        (["--calibration"], "no model to calibrate"),
        (["--daily"], "needs a folder"),
        (["--socket", "none.sock"], "no daemon"),
        (["tea", "--switch", "echo jammed; exit 3"], "status 3: 'jammed'"),
    ],
)
def test_a_mistake_gets_one_line_and_changes_no_log(arguments, message, capsys):
    Path("old.csv").write_text("precious")
    assert main(["record", *arguments]) == 1
    [line] = capsys.readouterr().err.splitlines()
    assert message in line
    assert Path("old.csv").read_text() == "precious"


@pytest.mark.parametrize(("end", "status"), [("kill", -9), ("terminate", 0)])
def test_a_log_is_whole_after_a_signal(end, status):
    with subprocess.Popen([*ENOSE, "record", "--label", "air", "-o", "log.csv"]) as process:
        wait_until(lambda: has_rows(Path("log.csv"), 10))
        getattr(process, end)()
    notes = []
    assert len(read_log("log.csv", notify=notes.append).time_s) >= 10
    assert (process.returncode, notes) == (status, [])


def test_a_disk_that_fills_leaves_whole_rows():
    result = subprocess.run(
        [*ENOSE, "record", "-o", "log.csv"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000)),
        capture_output=True,
        text=True,
    )
    assert result.returncode == 1
    assert "The rows so far are kept" in result.stderr.splitlines()[-1]
    assert Path("log.csv").read_text().endswith("\n")
    assert len(read_log("log.csv").time_s) >= 10


def test_a_key_changes_the_label_and_the_terminal_is_given_back():
    with terminal(*ENOSE, "record", "--keys", "tea", "-o", "log.csv") as screen:
        wait_until(lambda: screen.expect("m6") and Path("log.csv").exists())
        assert not screen.echoes()
        screen.type("1")
        wait_until(lambda: screen.expect("q quit") and "tea" in Path("log.csv").read_text())
        screen.type("q")
        assert screen.wait() == 0
        assert screen.echoes()
    assert rows_of(Path("log.csv"))[-1]["label"] == "tea"


def test_record_and_monitor_import_no_numpy():
    code = """import sys; from enose.cli.main import main
import enose.workbench.monitor, enose.workbench.record.screen
sys.exit(main(["record", "--seconds", "0.1"]) or "numpy" in sys.modules)"""
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
