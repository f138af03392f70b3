"""What the check of the logs puts right, what it doubts, and what it leaves alone."""

from dataclasses import replace

import numpy as np
import pytest

from enose.core.errors import UserError
from enose.drivers.simulation import Step, exposure_schedule, simulate_recording
from enose.formats.recording import Recording
from enose.models.training.folds import split
from enose.models.training.logs import check, relabel

ODORS = ["acetone", "ethanol"]
NOON = 1_800_014_400.0


def log(seed, schedule=None, **settings):
    schedule = schedule or exposure_schedule(ODORS)
    return simulate_recording(schedule, seed=seed, name=f"log{seed}", **settings)


def cut(recording, start, end, name="cut", from_zero=False):
    time_s = recording.time_s[start:end]
    values, labels = recording.values[start:end], recording.labels[start:end]
    time_s = time_s - time_s[0] * from_zero
    return replace(recording, name=name, time_s=time_s, values=values, labels=labels)


def polymers(recording):
    return replace(recording, channels=recording.channels[:16], values=recording.values[:, :16])


def assert_same(found, expected):
    assert np.allclose(np.diff(found.time_s), np.diff(expected.time_s))
    assert np.allclose(found.values, expected.values)
    assert found.stretches() == expected.stretches()


def test_sound_logs_draw_no_finding(sessions):
    for logs in (sessions, list(map(polymers, sessions))):
        checked = check(logs)
        assert checked.findings == [] and len(checked.recordings) == len(logs)


@pytest.mark.parametrize("digits", [".10g", ".5g", ".1f"])
def test_a_copy_is_used_once_whatever_its_clock_its_columns_and_its_last_digits(digits):
    first = log(0)
    values = np.array([[float(f"{v:{digits}}") for v in row[::-1]] for row in first.values])
    copy = replace(
        first, name="copy", time_s=first.time_s + NOON, channels=first.channels[::-1], values=values
    )
    checked = check([first, log(1), copy])
    assert [r.name for r in checked.recordings] == ["log0", "log1"]
    assert_same(checked.recordings[0], first)
    (finding,) = checked.repairs
    assert "copy" in finding and "log0" in finding and not checked.doubts


@pytest.mark.parametrize("from_zero", [False, True])
@pytest.mark.parametrize(
    "spans",
    [
        [(0, 350), (200, 540)],
        [(300, 540), (0, 320)],
        [(100, 200), (0, 540)],
        [(0, 250), (290, 540), (200, 350)],
    ],
)
def test_overlapping_logs_give_back_the_run_they_were_cut_from(spans, from_zero):
    run = log(0)
    checked = check([cut(run, *span, from_zero=from_zero) for span in spans])
    (joined,) = checked.recordings
    assert_same(joined, run)
    assert checked.repairs


def test_a_copy_with_a_row_deleted_and_a_cell_edited_is_still_a_copy():
    run, rows = log(0), np.delete(np.arange(540), 100)
    copy = replace(run, time_s=run.time_s[rows], values=run.values[rows], labels=run.labels[rows])
    copy.values[300, 2] = 1.0
    (kept,) = check([copy, run]).recordings
    assert_same(kept, run)


def test_labels_given_only_in_copies_are_kept():
    run = log(0)
    copies = [relabel([run], drop=drop)[0] for drop in (["air", *ODORS], ODORS[:1], ODORS[1:])]
    (kept,) = check(copies).recordings
    assert_same(kept, run)


def test_a_copy_under_another_label_names_both():
    (copy,) = relabel([log(0)], {"ethanol": "gin"})
    checked = check([log(0), copy])
    assert "as ethanol and not as gin" in checked.repairs[0] and "gin" not in checked.counts


def test_logs_that_share_only_their_air_stay_apart():
    logs = [log(0, [("air", 30), (odor, 30)]) for odor in ODORS]
    checked = check(logs)
    assert checked.findings == []
    for found, given in zip(checked.recordings, logs, strict=True):
        assert_same(found, given)


def test_a_coarse_converter_in_still_air_is_no_copy():
    random = np.random.default_rng(0)
    labels = np.repeat(np.int32([0, 1]), 200)
    logs = [
        Recording(
            str(n),
            ("a",),
            np.arange(400.0),
            (500.0 + 50 * labels + (random.random(400) < 0.05))[:, None],
            labels,
            ("air", "mint"),
        )
        for n in range(300)
    ]
    assert check(logs).findings == []


@pytest.mark.parametrize("overlap", [-2, 0, 1, 2])
def test_slices_of_one_exposure_are_one_recording_and_no_repeat(overlap):
    runs = [log(n, [("air", 30), (odor, 150)], start_s=3600 * n) for n, odor in enumerate(ODORS)]
    slices = [
        cut(r, at, at + 60 + overlap, f"{r.name}-{at}") for r in runs for at in range(0, 360, 60)
    ]
    checked = check(slices[::-1])
    assert len(checked.recordings) == 2 and "log1-" in checked.repairs[0]
    assert len(checked.recordings[0].time_s) == 360 + 6 * min(overlap, 0)
    assert split(checked.recordings, 3).by == "stretch"


def test_slices_whose_clocks_restart_are_known_by_their_signal():
    runs = [log(n, [(odor, 12)]) for n, odor in enumerate(ODORS)]
    slices = [cut(r, at, at + 8, from_zero=True) for r in runs for at in (8, 16, 0)]
    for joined, run in zip(check(slices).recordings, runs, strict=True):
        assert_same(joined, run)


def test_rounds_that_follow_each_other_are_repeats():
    run = log(0, exposure_schedule(ODORS * 3))
    checked = check([cut(run, at, at + 480) for at in (0, 480, 960)])
    assert checked.findings == [] and split(checked.recordings, 3).by == "recording"


def test_two_boards_on_one_clock_are_each_joined_to_their_own():
    runs = [log(0), replace(other := log(1), values=other.values * 1.5)]
    halves = [
        cut(runs[0], 0, 40),
        cut(runs[1], 0, 40),
        cut(runs[1], 40, 540),
        cut(runs[0], 40, 540),
    ]
    for joined, run in zip(check(halves).recordings, runs, strict=True):
        assert_same(joined, run)


@pytest.mark.parametrize("repeats", [1, 4])
@pytest.mark.parametrize("board", [lambda recording: recording, polymers])
def test_an_odor_that_moves_no_sensor_is_named(repeats, board):
    schedule = exposure_schedule([*ODORS, "water"])
    schedule = [step._replace(vapor="air") if step.label == "water" else step for step in schedule]
    (doubt,) = check([board(log(seed, schedule)) for seed in range(repeats)]).doubts
    assert doubt.startswith("No sensor responds to water:")


def test_an_odor_in_logs_of_its_own_is_compared_with_the_air_of_the_others():
    steps = [Step("air", 60), Step("ethanol", 60), Step("water", 60, vapor="air")] * 3
    (doubt,) = check([log(seed, [step]) for seed, step in enumerate(steps)]).doubts
    assert doubt.startswith("No sensor responds to water:")


def test_a_faint_odor_is_not_called_silent():
    schedule = exposure_schedule(ODORS, concentration=0.02)
    assert check([polymers(log(seed, schedule)) for seed in range(3)]).findings == []


def test_steady_polymers_need_air_before_them_and_mox_sensors_do_not():
    logs = [cut(log(n, [(odor, 90)]), 80, 180, from_zero=True) for n, odor in enumerate(ODORS * 3)]
    assert check(logs).findings == []
    (doubt,) = check(list(map(polymers, logs))).doubts
    assert "acetone and ethanol are steady, with no air before" in doubt


def test_eighteen_rows_are_too_few():
    (doubt,) = check([log(0, [("air", 3), ("acetone", 3), ("ethanol", 3)])]).doubts
    assert "18 labelled rows" in doubt and "Record" in doubt


def test_a_single_event_passes_with_a_caveat():
    checked = check([log(0, [("air", 30), ("ethanol", 30), ("", 60)])])
    assert checked.findings == []
    assert "only one recording of air and ethanol" in next(split(checked.recordings, 3).doubts())


def test_labels_are_merged_and_dropped_in_any_case():
    run = log(0, exposure_schedule([*ODORS, "toluene"]))
    (merged,) = relabel([run], {"Acetone": "solvent", "toluene": "solvent"}, ["ETHANOL"])
    assert check([merged]).counts == {"air": 240, "solvent": 120}
    with pytest.raises(UserError, match=r"'tolune'.*toluene"):
        relabel([run], drop=["tolune"])
