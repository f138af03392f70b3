from dataclasses import replace

import numpy as np
import pytest

from enose.core.errors import UserError
from enose.formats.recording import Recording
from enose.models.training.folds import split

NOON, DAY_S = 1_800_014_400, 86400


def log(*labels, start_s=0, samples=None):
    """Ten rows per label."""
    names = tuple(dict.fromkeys(filter(None, labels)))
    codes = np.repeat([names.index(label) if label else -1 for label in labels], 10)
    bottles = tuple(dict.fromkeys(filter(None, samples or ())))
    bottle = samples and np.repeat([bottles.index(s) if s else -1 for s in samples], 10)
    time_s, values = start_s + np.arange(len(codes), dtype=float), np.ones((len(codes), 1))
    return Recording("log", ("a",), time_s, values, np.int32(codes), names, bottle, bottles)


def labelled(recordings):
    return [label for r in recordings for _, _, label in r.stretches() if label]


def test_logs_of_one_day_stay_together():
    logs = [log(o, start_s=NOON + day * DAY_S) for day in range(3) for o in ("mint", "rose") * 2]
    folds = split(logs, 3)
    assert (folds.by, folds.count) == ("day", 3)
    for _, held in folds:
        assert len(held) == 4 and len({r.time_s[0] for r in held}) == 1


def test_an_odor_per_day_falls_back_to_recordings():
    logs = [log(o, start_s=NOON + d * DAY_S) for d, o in enumerate(["mint", "rose"]) for _ in "abc"]
    folds = split(logs, 3)
    assert folds.by == "recording"
    assert [sorted(labelled(held)) for _, held in folds] == [["mint", "rose"]] * 3


def test_a_bottle_is_never_on_both_sides():
    logs = [log("air", "mint", samples=["", bottle]) for bottle in "xxyy"]
    folds = split(logs, 3)
    assert folds.by == "sample"
    for training, held in folds:
        assert not {r.sample_names for r in training} & {r.sample_names for r in held}


def test_one_log_is_split_by_exposure_with_the_air_before_each():
    folds = split([log(*["air", "mint", "", "air", "rose", ""] * 2)], 2)
    assert folds.by == "exposure"
    for training, held in folds:
        assert (
            sorted(labelled(held)) == sorted(labelled(training)) == ["air", "air", "mint", "rose"]
        )
        assert not ((held[0].labels >= 0) & (training[0].labels >= 0)).any()


def test_an_odor_that_occurs_once_is_always_trained_on():
    folds = split([log(odor) for odor in [*"abcabc", "rare"]], 3)
    assert folds.by == "recording"
    assert all("rare" in labelled(training) for training, _ in folds)


def test_with_one_exposure_per_odor_the_split_says_that_it_leaks():
    assert split([log("air"), log("mint")], 3).by == "stretch"


def test_folders_are_held_out_on_request():
    logs = [
        replace(log(odor), name=f"{unit}/{n}.csv") for unit in "ab" for n, odor in enumerate("xyxy")
    ]
    assert split(logs, 3).by == "recording"
    folds = split(logs, 3, "folder")
    assert [{r.name[0] for r in held} for _, held in folds] == [{"a"}, {"b"}]


def test_recordings_can_be_asked_for_where_days_would_do():
    logs = [log("mint", "rose", start_s=NOON + day * DAY_S) for day in range(3)]
    assert split(logs, 3, "recording").by == "recording"


@pytest.mark.parametrize(
    ("by", "why"),
    [
        ("day", "has no dates"),
        ("sample", "no sample name"),
        ("folder", "one folder has mint and rose"),
    ],
)
def test_a_split_that_the_logs_cannot_give_is_refused_with_the_reason(by, why):
    logs = [
        replace(log("air", odor), name=f"{odor}/{n}.csv") for odor in ("mint", "rose") for n in "12"
    ]
    with pytest.raises(UserError, match=why):
        split(logs, 3, by)


def test_an_odor_that_the_chosen_split_never_tests_is_named():
    logs = [
        log("mint", "rose", *["tea"] * (day == 0), start_s=NOON + day * DAY_S) for day in range(3)
    ]
    (doubt,) = split(logs, 3, "day").doubts()
    assert "leave out tea" in doubt
