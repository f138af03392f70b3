import os
import time
from collections import namedtuple
from datetime import datetime

import pytest
import scripted_nose
from daemons import wait_until
from recording_bench import WALL_S, Bench, rows_of

from enose.core.errors import UserError
from enose.drivers.reference import CHANNELS
from enose.workbench.record import daily as record_daily
from enose.workbench.record.daily import DailyLogs

Usage = namedtuple("Usage", "free")


@pytest.fixture(autouse=True)
def roomy_disk(monkeypatch):
    monkeypatch.setattr(record_daily.shutil, "disk_usage", lambda _: Usage(10**12))


def times(rows):
    return [float(row["time"]) - WALL_S for row in rows]


def test_warm_up_and_faults_are_left_out_and_a_stuck_channel_is_kept(tmp_path):
    bench = Bench(tmp_path, label="tea")
    bench.frame("warming_up")
    bench.frame()
    bench.frame("fault")
    bench.frame(faults={"p2": "stuck"})
    rows = bench.end()
    assert times(rows) == [0.5, 1.5]
    assert [bool(row["p2"]) for row in rows] == [True, True]
    assert bench.said("p2: stuck")


@pytest.mark.parametrize(("state", "replaced"), [("air", CHANNELS[:1]), ("fault", CHANNELS)])
def test_sensors_that_the_old_model_rejects_are_recorded_in_full(tmp_path, state, replaced):
    bench = Bench(tmp_path, label="tea")
    bench.wait(2, state=state, faults=dict.fromkeys(replaced, "out_of_range"))
    rows = bench.end()
    assert len(rows) == 4 and all(row[name] for row in rows for name in CHANNELS)


def test_a_frozen_array_and_a_warm_up_behind_a_fault_are_left_out(tmp_path):
    bench = Bench(tmp_path, label="tea")
    bench.frame("fault", dict.fromkeys(CHANNELS, "stuck"))
    bench.status(warmup_left_s=30.0)
    bench.frame("fault", dict.fromkeys(CHANNELS, "out_of_range"))
    assert bench.end() == []


def test_time_does_not_jump_with_the_wall_clock(tmp_path):
    bench = Bench(tmp_path)
    for bench.wall_s in (WALL_S, WALL_S - 3600, WALL_S + 86400):
        bench.frame()
    assert times(bench.end()) == [0.0, 0.5, 1.0]


def test_time_goes_on_when_a_replay_starts_its_next_log(tmp_path):
    bench = Bench(tmp_path)
    bench.status(source="replay")
    bench.wait(2)
    bench.time_s, bench.seq = 0.0, 0
    bench.wait(2)
    found = times(bench.end())
    assert found == sorted(set(found)) and len(found) == 8
    assert bench.recorder.lost == 0


def test_lost_frames_are_counted_but_a_restart_is_no_loss(tmp_path):
    bench = Bench(tmp_path)
    bench.frame()
    bench.seq += 3
    bench.frame()
    assert bench.said("Frames lost: 3")
    bench.status(devices={"board": {"lost_lines": 2}})
    bench.recorder.take(scripted_nose.GONE, 0)
    bench.status(run_id="b")
    bench.seq = 50
    bench.frame()
    assert (bench.recorder.lost, len(bench.end())) == (5, 3)


def test_other_channels_after_a_restart_end_the_recording(tmp_path):
    bench = Bench(tmp_path)
    bench.frame()
    with pytest.raises(UserError, match="other channels"):
        bench.status(run_id="b", channels=["x"])
    bench.end()


def test_a_file_that_appears_during_warm_up_is_not_overwritten(tmp_path):
    bench = Bench(tmp_path / "log.csv")
    (tmp_path / "log.csv").write_text("precious")
    with pytest.raises(UserError, match="never overwritten"):
        bench.frame()
    assert (tmp_path / "log.csv").read_text() == "precious"


def test_two_recordings_in_one_second_get_two_files(tmp_path):
    for bench in (Bench(tmp_path), Bench(tmp_path)):
        bench.frame()
        bench.end()
    assert [len(rows_of(path)) for path in tmp_path.iterdir()] == [1, 1]


def test_rows_are_synced_while_the_log_is_open(tmp_path, monkeypatch):
    synced = []
    monkeypatch.setattr(os, "fdatasync", lambda fd: synced.append(os.fstat(fd).st_size))
    bench = Bench(tmp_path)
    for _ in range(2):
        bench.frame()
        wait_until(lambda: bench.logs.paths[0].stat().st_size in synced)
    bench.end()


def test_a_failed_sync_is_reported(tmp_path, monkeypatch):
    def fail(_):
        raise OSError(5, "Input/output error")

    monkeypatch.setattr(os, "fdatasync", fail)
    bench = Bench(tmp_path)
    bench.frame()
    with pytest.raises(UserError, match="Input/output error"):
        bench.end()


def daily(folder, cap_bytes=10**9):
    return Bench(folder, logs=DailyLogs(folder, cap_bytes, lambda _: None))


def test_daily_files_change_at_midnight(tmp_path):
    bench = daily(tmp_path)
    bench.wall_s = datetime(2027, 1, 31, 23, 59, 59).timestamp()
    bench.wait(3)
    bench.end()
    assert {path.name: len(rows_of(path)) for path in tmp_path.iterdir()} == {
        "daily-2027-01-31_001.csv": 2,
        "daily-2027-02-01_001.csv": 4,
    }


def test_a_daily_file_starts_anew_when_the_clock_is_set(tmp_path):
    bench = daily(tmp_path)
    bench.wait(1)
    bench.wall_s += 600
    bench.wait(1)
    bench.end()
    assert [times(rows_of(path)) for path in sorted(tmp_path.iterdir())] == [[0, 0.5], [601, 601.5]]


def test_daily_files_stay_under_the_cap_and_only_they_are_deleted(tmp_path):
    others = [tmp_path / name for name in ("2020-01-01_120000.csv", "daily-2020-01-01_001.tea.csv")]
    for path in others:
        path.write_text("x" * 50_000)
    bench = daily(tmp_path, 40_000)
    for _ in range(400):
        bench.frame()
        own = sorted(set(tmp_path.iterdir()) - set(others))
        assert sum(path.stat().st_size for path in own) <= 40_000
    bench.end()
    assert all(path.exists() for path in others)
    kept = times(rows_of(*own))
    assert len(kept) > 50
    assert kept == [step / 2 for step in range(400 - len(kept), 400)]


def test_a_disk_that_others_filled_does_not_cost_the_history(tmp_path, monkeypatch):
    monkeypatch.setattr(record_daily.shutil, "disk_usage", lambda _: Usage(1000))
    old = tmp_path / time.strftime("daily-%Y-%m-%d_001.csv")
    old.write_text("time,label,a\n")
    with pytest.raises(UserError, match="under 200 MB free"):
        daily(tmp_path).frame()
    assert list(tmp_path.iterdir()) == [old]
