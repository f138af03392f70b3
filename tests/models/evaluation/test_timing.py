import math

from enose.core.episodes import Episode
from enose.models.evaluation.tally import Trial
from enose.models.evaluation.timing import EpisodeTimer


def play(*stretches, unseen=True):
    """Each stretch is (label, (answer, seconds), ...), at one frame a second."""
    watch, trials, now = EpisodeTimer(("air", "mint", "rose")), [], 0
    for label, *answers in stretches:
        trials.append(Trial("log", label, now, None) if label else None)
        watch.begin(trials[-1], now, unseen)
        for answer, seconds in answers:
            state, odor = (answer, None) if answer in ("air", "unknown") else ("odor", answer)
            watch.add(Episode(state, odor, now, now + seconds - 1, seconds), label == "air")
            now += seconds
    return trials, watch.false_alarms


def test_detecting_and_clearing_run_from_the_change_of_label():
    (_, mint, _), _ = play(
        ("air", ("air", 10)),
        ("mint", ("air", 4), ("rose", 3), ("mint", 20)),
        ("", ("mint", 9), ("unknown", 3), ("air", 20)),
    )
    assert (mint.detect, mint.clear) == ((7, True), (12, True))


def test_a_flicker_neither_detects_nor_clears():
    (mint, _), _ = play(
        ("mint", ("air", 4), ("mint", 1), ("air", 5), ("mint", 9)),
        ("", ("air", 1), ("mint", 5), ("air", 9)),
    )
    assert (mint.detect, mint.clear) == ((10, True), (6, True))


def test_air_clears_an_exposure_only_once_it_holds():
    (mint, _), _ = play(
        ("mint", ("mint", 9)),
        ("", ("air", 5), ("unknown", 20), ("air", 600), ("unknown", 9), ("air", 9)),
    )
    assert mint.clear == (25, True)


def test_a_missed_exposure_has_nothing_to_clear():
    (mint, _), _ = play(("mint", ("air", 30)), ("", ("mint", 5), ("air", 9)))
    assert (mint.detect, mint.clear) == ((math.inf, False), None)


def test_the_next_exposure_ends_the_wait_for_air():
    (mint, *_), _ = play(("mint", ("mint", 9)), ("", ("mint", 6)), ("rose", ("air", 9)))
    assert mint.clear == (5, False)


def test_an_exposure_that_trained_the_model_is_not_timed():
    (mint, _), alarms = play(("mint", ("mint", 9)), ("air", ("mint", 6), ("air", 9)), unseen=False)
    assert (mint.detect, mint.clear, alarms) == (None, None, 0)


def test_recovery_is_no_false_alarm():
    _, alarms = play(
        ("mint", ("mint", 9)),
        ("", ("rose", 9), ("mint", 9)),
        ("air", ("mint", 30), ("air", 9)),
        ("mint", ("rose", 9)),
        ("air", ("rose", 30), ("air", 9)),
    )
    assert alarms == 0


def test_each_odor_episode_in_air_is_one_false_alarm():
    _, alarms = play(
        ("mint", ("mint", 9)),
        ("air", ("air", 9), ("mint", 9), ("air", 1), ("mint", 9), ("air", 9), ("rose", 1)),
        ("air", ("air", 9), ("unknown", 9), ("rose", 9)),
    )
    assert alarms == 2
