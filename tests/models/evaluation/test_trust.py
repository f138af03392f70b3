"""What is held out, and what the user is told. One stand-in model serves every fold."""

from dataclasses import replace

import numpy as np
import pytest

from enose.drivers.simulation import exposure_schedule, simulate_recording
from enose.models.evaluation import score_model, score_split
from enose.models.evaluation.tally import Tally
from enose.models.training.folds import split

ODORS = ["acetone", "ethanol", "toluene"]
NOON = 1_800_014_400.0


def log(number, odors, day=None):
    recording = simulate_recording(exposure_schedule(odors), seed=20 + number, name=f"log{number}")
    start_s = 0.0 if day is None else NOON + 86400 * day
    return replace(recording, time_s=recording.time_s + start_s)


@pytest.fixture
def review(model):
    return lambda logs: score_split(split(logs, 3), lambda *_, **__: model).figures


@pytest.mark.parametrize(
    ("by", "plan"),
    [("day", [(ODORS, 0), (ODORS, 0), (ODORS, 1)]), ("exposure", [(ODORS * 2, None)])],
)
def test_no_row_is_scored_by_a_model_that_trained_on_it(model, by, plan, monkeypatch):
    logs = [log(number, *part) for number, part in enumerate(plan)]
    taught, tested = [], []

    def fit(training, progress):
        taught.append({(r.name, t) for r in training for t in r.time_s[r.labels >= 0]})
        return model

    def add(tally, trial, *answers, add=Tally.add):
        assert (trial.log, trial.start_s) not in taught[-1]
        tested.append(trial)
        add(tally, trial, *answers)

    monkeypatch.setattr(Tally, "add", add)
    assert score_split(split(logs, 3), fit).figures.held_out_by == by
    assert len(tested) == sum(bool(label) for r in logs for *_, label in r.stretches())


def test_all_odors_on_each_of_several_days_can_be_trusted(review):
    figures = review([log(day, ODORS, day) for day in range(3)])
    assert (figures.trusted, figures.warnings, figures.notes) == (True, [], [])


def test_each_odor_on_its_own_day_cannot_be_trusted(review):
    figures = review([log(n, [ODORS[n % 3]], day=n % 3) for n in range(9)])
    assert not figures.trusted
    assert figures.warnings[0].startswith("Each odor of acetone, ethanol and toluene was")
    assert "one day, in shuffled order" in figures.record_next[0]


def test_one_odor_on_days_of_its_own_is_named(review):
    days = [ODORS[:2], ODORS[:2], ODORS[2:], ODORS[2:]]
    (warning,) = review([log(day, odors, day) for day, odors in enumerate(days)]).warnings
    assert warning.startswith("toluene was recorded on its own day")


def test_one_recording_per_odor_cannot_be_trusted_and_stays_one_trial(review):
    figures = review([log(number, [odor]) for number, odor in enumerate(ODORS)])
    assert (figures.held_out_by, figures.trusted) == ("stretch", False)
    assert "only one recording of acetone, ethanol and toluene" in figures.warnings[0]
    assert [row.exposures for row in figures.frames.labels[1:]] == [1, 1, 1]
    assert "more recordings of acetone" in figures.record_next[0]


def test_an_odor_that_could_not_be_held_out_is_named(review):
    figures = review([*(log(number, ODORS[:2]) for number in range(3)), log(3, ODORS[2:])])
    assert "toluene" not in figures.frames.confusion.labels
    assert "leave out toluene" in figures.warnings[0]


def test_a_log_that_every_fold_shares_is_pictured_once_and_whole(model):
    folds = split([log(0, ODORS * 3)], 3)
    (clip,) = score_split(folds, lambda *_, **__: model).excerpts.clips
    assert np.isfinite(clip.beliefs).all()


def test_a_single_day_is_noted(review):
    figures = review([log(number, ODORS, day=0) for number in range(3)])
    assert (figures.held_out_by, figures.trusted) == ("recording", True)
    assert "another day" in " ".join(figures.record_next)


def test_a_model_scored_on_its_own_training_logs_is_not_trusted(model, sessions, new_sessions):
    moved = replace(
        sessions[1],
        name="moved",
        channels=sessions[1].channels[::-1],
        values=np.ascontiguousarray(sessions[1].values[:, ::-1]),
    )
    assert score_model(model, [[new_sessions[0]]]).figures.trusted
    (warning,) = score_model(model, [[new_sessions[0]], [moved]]).figures.warnings
    assert "was trained on moved" in warning
