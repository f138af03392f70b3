import json
import subprocess
import sys

import numpy as np
import pytest
from daemons import wait_until
from event_bench import WALL_S, EventBench
from scripted_nose import GONE, frame, reading, scripted_nose
from terminals import ENOSE

from enose.cli.main import main
from enose.client.events import read_events
from enose.core.errors import UserError
from enose.formats.reader import read_log
from enose.workbench.events.locks import TEACHING, locked


def times(folder, event):
    return read_log(folder / event.log).time_s - event.start


def size(folder):
    return sum(path.stat().st_size for path in folder.iterdir())


def test_a_detection_is_a_log_with_the_air_before_and_the_recovery_after(tmp_path):
    (event,) = EventBench(tmp_path).expose("ethanol", air_s=200).end()
    assert event.start == pytest.approx(WALL_S + 200, abs=1)
    assert event.exposure_s == pytest.approx(29.5, abs=1)
    assert 60 < event.duration_s < 120 and event.peak > 10
    assert (event.ongoing, event.cut, event.said, event.label) == (False, None, None, None)
    assert (
        times(tmp_path, event).tolist() == np.arange(-120.5, event.duration_s + 60.5, 0.5).tolist()
    )
    assert max(event.trace) == event.peak
    assert np.argmax(event.trace) * event.trace_step_s == pytest.approx(26, abs=6)


@pytest.mark.parametrize("period_s", [0.5, 11])
def test_alike_events_share_a_kind_whatever_their_strength(tmp_path, period_s):
    bench = EventBench(tmp_path, period_s)
    bench.expose("ethanol", "acetone", seconds=66, air_s=330)
    bench.expose("ethanol", "toluene", seconds=33, concentration=0.5, air_s=330).end()
    again = EventBench(tmp_path, period_s, seed=1)
    events = again.expose("acetone", seconds=44, concentration=2, air_s=330).end()
    assert [(e.id, e.kind) for e in events] == list(zip("12345", "ABACB", strict=True))
    assert all((times(tmp_path, event) < 0).sum() >= 20 for event in events)


def test_an_odor_keeps_its_kind_when_the_last_one_has_hardly_gone(tmp_path):
    bench = EventBench(tmp_path).expose()
    for vapor in ("ethanol", "acetone", "toluene") * 2:
        bench.present(vapor, 15, 0.05)
        bench.present("air", 1)
        while bench.events()[-1].ongoing:
            bench.wait(2)
    # The script has no hysteresis, so it may flicker at the end of one.
    assert "".join(event.kind for event in bench.end() if event.duration_s > 5) == "ABCABC"


def test_an_event_is_listed_while_it_lasts_with_what_the_model_says(tmp_path):
    bench = EventBench(tmp_path).expose()
    bench.present("ethanol", 3, answer="unknown")
    bench.wait(20, "coffee")
    (event,) = bench.events()
    assert (event.ongoing, event.said) == (True, "coffee") and event.duration_s > 20
    bench.present("air", 40, answer="air")
    bench.store.close()  # as a kill would leave it
    (event,) = EventBench(tmp_path).end()
    assert (event.ongoing, event.cut, event.said) == (False, "stopped", "coffee")


def test_an_event_of_days_stays_small_and_keeps_its_end(tmp_path):
    bench = EventBench(tmp_path, period_s=20).expose("toluene", seconds=3 * 86400, air_s=600)
    (event,) = bench.end()
    rows = times(tmp_path, event)
    assert len(rows) < 4000 and len(event.trace) <= 64  # of 13,000 frames
    assert rows[-1] > event.duration_s > 3 * 86400
    assert (tmp_path / "index.jsonl").stat().st_size < 200_000


def test_a_short_fault_leaves_a_gap_and_a_long_one_cuts_the_event(tmp_path):
    bench = EventBench(tmp_path).expose()
    bench.present("ethanol", 10)
    bench.wait(20, "fault")
    bench.wait(10, faults={"p1": "stuck"})
    bench.wait(100, "fault")
    (first,) = bench.events()
    assert (first.ongoing, first.cut) == (False, "fault")
    assert np.diff(times(tmp_path, first)).max() == 20.5
    assert np.isnan(read_log(tmp_path / first.log).values[:, 0]).sum() == 20
    bench.wait(10)
    second = bench.end()[1]
    assert (second.air_s, second.kind) == (0, "")


def test_a_restart_of_the_daemon_is_not_taken_for_the_end_of_the_odor(tmp_path):
    bench = EventBench(tmp_path).expose()
    bench.present("ethanol", 10)
    bench.recorder.take(GONE, bench.time_s)
    bench.status(run_id="b")
    bench.present("air", 100)
    assert bench.end()[0].cut == "stopped"


def test_a_jump_of_the_wall_clock_changes_no_duration_and_no_order(tmp_path):
    bench = EventBench(tmp_path).expose()
    bench.present("ethanol", 30)
    bench.wall_s -= 86400
    bench.present("air", 200)
    first, second = bench.expose("ethanol").end()
    assert first.duration_s == pytest.approx(second.duration_s, abs=3)
    assert (first.id, second.id) == ("1", "2") and second.start < first.start
    assert set(np.diff(times(tmp_path, first))) == {0.5}


def test_the_oldest_make_room_but_never_a_taught_one_or_a_strangers_file(tmp_path):
    (tmp_path / "notes.csv").write_text("mine")
    bench = EventBench(tmp_path, period_s=5, cap_mb=0.3)
    (tmp_path / "labels.json").write_text(json.dumps({"now": {"events": {"2": "tea"}}}))
    for _ in range(20):
        bench.expose("ethanol")
        assert size(tmp_path) < 300_000
    events = bench.end()
    ids = [int(event.id) for event in events]
    assert ids[0] == 2 and ids[1:] == list(range(ids[1], 21)) and ids[1] > 5
    assert {p.name for p in tmp_path.glob("*.csv")} == {"notes.csv", *(e.log for e in events)}


def test_nothing_is_deleted_while_it_may_be_being_taught(tmp_path):
    bench = EventBench(tmp_path, period_s=5, cap_mb=0.1)
    with locked(tmp_path / TEACHING):
        assert len(bench.expose(*["ethanol"] * 12).events()) == 12
    assert len(bench.expose("ethanol").end()) < 12


def test_a_torn_index_loses_no_other_event(tmp_path):
    EventBench(tmp_path, 5).expose("ethanol").end()
    with (tmp_path / "index.jsonl").open("ab") as index:
        index.write(b'{"id":"2","log":"../x.csv","start":1}\n{"id":"2","lo\0\0')
    assert [e.id for e in EventBench(tmp_path, 5).expose("acetone").end()] == ["1", "2"]


def test_a_second_recorder_is_refused(tmp_path):
    bench = EventBench(tmp_path)
    with pytest.raises(UserError, match="another"):
        EventBench(tmp_path)
    bench.end()


def test_the_command_keeps_events_beside_the_model_without_numpy(socket_path, capsys):
    folder = socket_path.parent / "events"
    command = [sys.executable, "-X", "importtime", *ENOSE[1:], "record", "--events", "--socket"]
    with scripted_nose(socket_path, model_path=str(socket_path.with_name("model.npz"))) as nose:
        with subprocess.Popen([*command, socket_path], stderr=subprocess.PIPE) as recorder:
            wait_until(lambda: nose.watchers)
            for seq, level in enumerate([0] * 9 + [5] * 3 + [0]):
                seen = reading("unknown", seq=seq, detected=level > 1, intensity=level)
                nose.send(frame([9.0 + level] * 4, seq), seen)
            wait_until(lambda: [event for event in read_events(folder) if not event.ongoing])
            recorder.terminate()
            assert b"numpy" not in recorder.stderr.read()
        assert recorder.returncode == 0
        assert main(["events", "--socket", str(socket_path)]) == 0
    assert capsys.readouterr().out.splitlines()[1].split()[3:] == ["3", "s", "5.0", "A", "unknown"]
    assert main(["events", str(folder), "--json"]) == 0
    assert json.loads(capsys.readouterr().out).items() >= {"id": "1", "kind": "A"}.items()
