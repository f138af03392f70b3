import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from daemons import live_daemon
from event_bench import WALL_S, EventBench
from quick_training import QuickTraining

from enose.cli.main import main
from enose.client.events import read_events
from enose.formats.reader import read_log
from enose.models import Model, Nose, training
from enose.workbench.activation import ModelSlot
from enose.workbench.teach import teach
from enose.workbench.teach.changes import Teach

CLASSES = ("air", "acetone", "ethanol", "toluene")  # of the `model` fixture
QUICK = QuickTraining()


@pytest.fixture(scope="module")
def caught(tmp_path_factory):
    folder = tmp_path_factory.mktemp("events")
    bench = EventBench(folder, period_s=1).expose("ethanol", "acetone", "ethanol", "acetone")
    bench.wait(100, "fault")
    bench.present("toluene", 30, answer="fault")
    bench.wait(10)
    bench.end()
    return folder


@pytest.fixture(scope="module")
def daemon(tmp_path_factory):
    folder = tmp_path_factory.mktemp("d", numbered=False)
    (folder / "data").mkdir()
    with live_daemon(folder, folder / "s", model="data/model.npz") as daemon:
        yield daemon


class Station:
    def __init__(self, daemon, capsys):
        self.daemon, self._capsys = daemon, capsys
        self.folder = daemon.socket_path.parent / "data"

    def teach(self, *words):
        """The last line of JSON."""
        status = main(["teach", *words, "--socket", str(self.daemon.socket_path), "--json"])
        last = json.loads(self._capsys.readouterr().out.splitlines()[-1])
        assert status == (last["type"] == "error")
        return last

    def odors(self):
        model = self.daemon.status()["model"]
        return model and model["classes"][1:]

    def labels(self):
        return [event.label for event in read_events(self.folder / "events")][:4]

    def activate(self, model):
        ModelSlot(str(self.daemon.socket_path)).activate(model)


@pytest.fixture
def station(daemon, caught, capsys, monkeypatch):
    station = Station(daemon, capsys)
    shutil.rmtree(station.folder)
    shutil.copytree(caught, station.folder / "events")
    with daemon.client() as client:
        client.unload()
    monkeypatch.setattr("os.nice", lambda increment: 0)
    return station


@pytest.fixture
def quick(monkeypatch):
    monkeypatch.setattr(training, "train", QUICK)
    return QUICK


def test_one_event_of_each_odor_makes_a_model_that_names_the_next(station):
    assert station.teach("1", "--as", "wine")["odors"] == ["wine"]
    result = station.teach("2", "--as", "nail polish")
    assert station.odors() == ["nail polish", "wine"]
    assert result["model"] == station.daemon.status()["model"]["hash"]
    assert "Catch again, and teach: nail polish and wine." in result["summary"]
    assert "same exposures, which flatters" in result["summary"][1]
    model, events = Model.load(station.folder / "model.npz"), station.folder / "events"
    for event, name in zip(read_events(events)[2:], ("wine", "nail polish"), strict=False):
        log = read_log(events / event.log)
        readings = Nose(model).readings(log.time_s, model.align(log))
        answers = {round(r.time - event.start): r.odor or r.state for r in readings}
        assert {answers[second] for second in range(-20, -5)} == {"air"}
        assert {answers[second] for second in range(15, 30)} == {name}


def test_one_vapor_under_two_names_is_reported_as_mixed_up(station):
    shutil.rmtree(station.folder / "events")
    EventBench(station.folder / "events", period_s=2).expose(*["ethanol"] * 4).end()
    (station.folder / "events" / "labels.json").write_text(
        '{"now": {"events": {"1": "gin", "2": "rum", "3": "gin"}}}'
    )
    summary = "\n".join(station.teach("4", "--as", "rum")["summary"])
    assert "Right in exposures held out" in summary
    assert "takes gin for rum" in summary or "takes rum for gin" in summary
    assert "kind A are alike, yet taught as gin and rum" in summary


def test_the_air_before_is_air_the_exposure_has_the_name_and_the_recovery_none(station, quick):
    station.teach("1", "--as", "wine")
    (copy,) = (station.folder / "logs" / "taught").iterdir()
    for recording in (*quick.recordings, read_log(copy)):
        time_s = recording.time_s - WALL_S  # the vapor was there from 150 to 180
        spans = [(name, time_s[a], time_s[b - 1]) for a, b, name in recording.stretches()]
        assert [name for name, _, _ in spans] == ["air", "", "wine", ""]
        assert spans[0][2] < 150 <= spans[2][1] < 153 and 179 <= spans[2][2] < 185


def test_an_odor_is_renamed_merged_and_forgotten_and_the_last_change_undone(station, quick):
    station.teach("1", "--as", "wine")
    station.teach("3", "--as", " WINE ")
    station.teach("2,4", "--as=-polish")
    assert station.labels() == ["wine", "-polish", "wine", "-polish"]
    assert station.teach("--rename=Wine", "--as=../gin")["change"] == "renamed Wine to ../gin"
    assert station.odors() == ["-polish", "../gin"]
    before = station.daemon.status()["model"]["hash"]
    assert "merged" in station.teach("--rename=-polish", "--as=../gin")["change"]
    assert (station.odors(), station.labels()) == (["../gin"], ["../gin"] * 4)
    assert station.teach("--undo")["model"] == before
    assert "nothing to undo" in station.teach("--undo")["message"]
    station.teach("--forget=../gin")
    assert (station.odors(), station.labels()) == (["-polish"], [None, "-polish"] * 2)
    assert len(list((station.folder / "logs" / "taught").iterdir())) == 2


def test_undoing_the_first_lesson_leaves_the_nose_untrained(station, quick):
    station.teach("1", "--as", "wine")
    station.teach("1", "--as", "wine")  # a repeat is no change
    assert station.teach("--undo")["model"] is None
    assert station.odors() is None and not (station.folder / "model.npz").exists()
    station.daemon.wait_for(lambda reading: reading["state"] == "untrained")


def test_past_the_limit_each_odor_keeps_the_events_taught_last(station, quick, monkeypatch):
    monkeypatch.setattr("enose.workbench.teach.events.MAX_VALUES", 1)
    station.teach("4", "2", "--as", "polish")
    station.teach("1", "3", "--as", "wine")
    assert [recording.name[-5] for recording in quick.recordings] == ["2", "3"]
    assert len(list((station.folder / "logs" / "taught").iterdir())) == 4


def test_taught_odors_outlive_the_events_folder(station, quick):
    station.teach("1", "--as", "wine")
    station.teach("1", "--as", "gin")
    shutil.rmtree(station.folder / "events")
    EventBench(station.folder / "events", period_s=1).expose("acetone", air_s=140).end()
    assert station.teach("1", "--as", "polish")["odors"] == ["gin", "polish"]


def test_a_false_alarm_is_air_throughout(station, quick):
    assert station.teach("2", "--as", "Air")["model"] is None
    station.teach("1", "--as", "wine")
    assert [stretch[2] for stretch in quick.recordings[1].stretches()] == ["air"]


def test_an_odor_whose_logs_are_elsewhere_stops_it(station, quick, model, simulated_logs):
    station.activate(model)
    message = station.teach("1", "--as", "ethanol")["message"]
    assert "acetone, ethanol and toluene" in message and str(station.folder / "logs") in message
    assert station.labels() == [None] * 4 and station.odors() == list(CLASSES[1:])

    shutil.copytree(simulated_logs[0].parent, station.folder / "logs")
    station.teach("1", "--as", "ethanol")
    assert len(quick.recordings) == len(simulated_logs) + 1
    assert station.teach("--undo")["model"] == model.digest
    station.teach("--rename", "toluene", "--as", "glue")
    station.teach("--forget", "acetone")
    assert station.teach("--retrain")["odors"] == ["ethanol", "glue"]
    assert (station.folder / "logs" / simulated_logs[0].name).read_bytes() == simulated_logs[
        0
    ].read_bytes()


def test_odors_without_logs_can_be_given_up_and_brought_back(station, quick, model):
    station.activate(model)
    station.teach(*(f"--forget={odor}" for odor in CLASSES[1:]))
    assert station.odors() is None
    assert station.teach("--undo")["model"] == model.digest


def test_after_a_kill_between_the_labels_and_the_model_it_carries_on(station, quick, monkeypatch):
    station.teach("1", "--as", "wine")

    def die(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(ModelSlot, "activate", die)
        words = ["--rename=wine", "--as=gin", f"--socket={station.daemon.socket_path}"]
        assert main(["teach", *words]) == 130
    assert (station.odors(), station.labels()[0]) == (["wine"], "gin")
    assert station.teach("2", "--as", "polish")["odors"] == ["gin", "polish"]


def test_two_at_once_both_count(station, quick):
    def teach_one(id, name):
        return teach(Teach([id], name), None, str(station.daemon.socket_path), lambda *_: None)

    with ThreadPoolExecutor() as pool:
        list(pool.map(teach_one, "12", ("wine", "polish")))
    assert (station.odors(), station.labels()[:2]) == (["polish", "wine"], ["wine", "polish"])


def test_logs_of_other_sensors_are_left_out_with_a_warning(station, quick):
    (station.folder / "logs").mkdir()
    (station.folder / "logs" / "old.csv").write_text("time,label,x\n0,air,1\n1,tea,2\n")
    result = station.teach("1", "--as", "wine")
    assert result["odors"] == ["wine"] and "old.csv" in result["warnings"][0]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["9", "--as", "tea"], "no event '9'"),
        (["../1", "--as", "tea"], "no event '../1'"),
        (["5", "--as", "tea"], "before the nose had seen clean air"),
        (["1", "--as", " "], "empty"),
        (["1", "--as", "a\x1bb"], "control character"),
        (["1", "--as", "x" * 101], "100 characters"),
        (["1"], "need --as"),
        (["1", "--undo"], "one of"),
        (["--forget", "tea"], "no odor 'tea'"),
        (["--undo"], "nothing to undo"),
        (["--retrain", "--events", "/nonexistent"], "no folder"),
    ],
)
def test_a_mistake_is_named_and_changes_nothing(station, words, cause):
    assert cause in station.teach(*words)["message"]
    assert not (station.folder / "events" / "labels.json").exists()
