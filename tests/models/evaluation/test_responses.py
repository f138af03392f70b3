import numpy as np
from sklearn.decomposition import PCA
from sklearn.preprocessing import scale

from enose.drivers.simulation import simulate_recording
from enose.formats.recording import Recording
from enose.models.evaluation import score_model
from enose.models.evaluation.responses import Responses, principal_components
from enose.models.evaluation.tally import Trial
from enose.models.evaluation.windows import in_chunks


def percent(*logs):
    """Each log is (rows of air, the values in air, the values in the odor)."""
    found = Responses()
    for first, air, odor in logs:
        labels = (np.arange(20) >= first).astype(np.int32)
        values = np.where(labels[:, None], odor, air) * np.ones(3)
        log = Recording("log", ("a", "b", "c"), np.arange(20.0), values, labels, ("air", "mint"))
        for start, end, label in log.stretches():
            found.add(Trial.at(log, start, label), log, values, start, end)
    return found.in_percent([0, 1, 2])[:, -1]


def test_a_response_is_relative_to_the_air_before_it_unless_that_is_zero():
    found = percent((5, [200, 0, 1], [100, -4, np.nan]), (5, [400, 0, 1], [500, 2, 1]))
    np.testing.assert_allclose(found, [[-50, -100, np.nan], [25, 50, 0]])


def test_an_exposure_without_air_is_set_against_the_others():
    np.testing.assert_allclose(percent((5, 100, 110), (0, 0, 150))[:, 0], [10, 50])
    np.testing.assert_allclose(percent((20, 100, 0), (0, 0, 150))[:, 0], [50])
    np.testing.assert_allclose(percent((0, 0, 50), (0, 0, 150))[:, 0], [-50, 50])


def test_the_components_are_those_of_scikit_learn():
    patterns = np.random.default_rng(0).normal(size=(12, 4)) * [1, 10, 100, 1000]
    scores, shares = principal_components(patterns)
    expected = PCA(2).fit(scale(patterns))
    np.testing.assert_allclose(np.abs(scores), np.abs(expected.transform(scale(patterns))))
    np.testing.assert_allclose(shares, expected.explained_variance_ratio_)
    assert not principal_components(np.array([[np.nan]]))[0].any()


def test_curves_do_not_depend_on_where_a_log_is_cut_into_chunks(model):
    log = simulate_recording([("air", 30), ("acetone", 400), ("", 90), ("ethanol", 30)], seed=5)
    whole, cut = (score_model(model, [c]).responses.curves for c in ([log], in_chunks(log, 30)))
    assert [trial.label for trial in cut] == ["acetone", "ethanol"]
    np.testing.assert_equal([*cut.values()], [*whole.values()])
