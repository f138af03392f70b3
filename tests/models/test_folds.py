import numpy as np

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
