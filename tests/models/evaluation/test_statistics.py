import math

import numpy as np
import pytest
from scipy import stats

from enose.models.evaluation.statistics import delay, most_events, share
from enose.models.evaluation.tally import Tally, Trial


@pytest.mark.parametrize(("right", "exposures"), [(0, 5), (7, 10), (12, 12), (1, 1)])
@pytest.mark.parametrize("frames", [1, 100_000])
def test_the_interval_is_wilsons_over_exposures_however_many_frames(right, exposures, frames):
    found = share([frames] * right + [0] * (exposures - right), [frames] * exposures, [])
    expected = stats.binomtest(right, exposures).proportion_ci(method="wilson")
    assert (found.low, found.high) == pytest.approx(tuple(expected), abs=1e-6)
    assert found.high - found.low > 0.2


def test_one_long_stretch_beside_short_ones_counts_as_about_one_trial():
    assert share([10**6, 50, 50, 50], [10**6, 50, 50, 50], []).low == pytest.approx(
        0.207, abs=0.001
    )


def test_the_interval_covers_the_truth_when_whole_days_go_well_or_badly():
    rng = np.random.default_rng(0)
    days = np.repeat(range(10), 20).tolist()
    covered = np.zeros(2)
    for _ in range(300):
        hits = 60 * (rng.random(200) < rng.beta(4, 1, 10)[days])  # 0.8 on average
        found = [share(hits, [60] * 200, groupings) for groupings in ([days], [])]
        covered += [each.low <= 0.8 <= each.high for each in found]
    by_day, by_exposure = covered / 300
    assert by_day > 0.9
    assert by_exposure < 0.8


def test_missed_exposures_lengthen_the_median_and_then_remove_it():
    named, missed = [(1.0, True), (2.0, True), (9.0, True)], (math.inf, False)
    assert delay(named).median_s == 2
    assert delay([*named, missed, missed]).median_s == 9
    assert delay([*named, *[missed] * 4]).median_s is None


def test_a_watch_that_ended_early_is_no_fast_clearing():
    found = delay([(1.0, False), (1.0, False), (1.0, False), (20.0, True), None])
    assert (found.median_s, found.happened, found.exposures) == (20, 1, 4)


@pytest.mark.parametrize("count", [0, 1, 30])
def test_the_bound_on_alarms_is_poissons(count):
    assert most_events(count) == pytest.approx(stats.chi2.ppf(0.975, 2 * count + 2) / 2, rel=0.01)


def test_withheld_misnamed_and_calibration_match_a_hand_count():
    tally = Tally(["air", "mint"])
    answers = np.array([1] * 5 + [0, 0] + [tally.unknown] * 2 + [tally.fault])
    best = np.array([1] * 5 + [0, 0] + [1, 1] + [1])
    confidence = np.array([0.95] * 5 + [0.95, 0.55] + [0.55] * 2 + [1.0])
    tally.add(Trial("log", "mint", 0.0, None), answers, best, confidence)
    overall = tally.scores().overall
    assert (overall.accuracy.value, overall.misnamed, overall.withheld) == (0.5, 0.2, 0.3)
    assert (overall.sure_wrong, overall.top_belief_accuracy) == (0.1, 0.7)
    assert overall.calibration.error == pytest.approx((abs(6 * 0.95 - 5) + abs(3 * 0.55 - 2)) / 9)
