import tracemalloc

import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from enose.models.feedback import excess_weight, rank_channels, threshold_for_share
from enose.models.lda import Discriminants, discriminants, fit_lda, principal_axes, scatter
from enose.models.refinement import (
    FeatureFeedback,
    NearestNeighbour,
    feed_back,
    keep_channels,
    principal_mask,
)


@pytest.fixture(autouse=True, scope="module")
def one_thread():
    """On a loaded machine, threads that wait for each other take many times as long."""
    with threadpool_limits(1):
        yield


def blobs(sizes, variables, seed=0, apart=1.0):
    random = np.random.default_rng(seed)
    labels = np.repeat(np.arange(len(sizes)), sizes)
    centres = random.normal(0, apart, (len(sizes), variables))
    noise = random.normal(size=(len(labels), variables)) * random.uniform(0.5, 3, variables)
    return centres[labels] + noise, labels


def assert_same_directions(ours, theirs):
    cosines = (ours * theirs).sum(0) / np.linalg.norm(ours, axis=0) / np.linalg.norm(theirs, axis=0)
    np.testing.assert_allclose(np.abs(cosines), 1, atol=1e-6)


def test_lda_has_scikit_learns_axes_and_eigenvalues():
    samples, labels = blobs([30, 50, 20, 40], 6)
    theirs = LinearDiscriminantAnalysis(solver="eigen").fit(samples, labels)
    ours = discriminants(scatter(samples, labels), 0.0)
    np.testing.assert_allclose(np.abs(ours.axes), np.abs(theirs.scalings_[:, :3]), atol=1e-7)
    shares = ours.eigenvalues / ours.eigenvalues.sum()
    np.testing.assert_allclose(shares, theirs.explained_variance_ratio_)


@pytest.mark.parametrize("variables", [6, 150])
def test_shrunk_lda_of_two_classes_is_scikit_learns_at_any_width(variables):
    samples, labels = blobs([15, 20], variables)
    theirs = LinearDiscriminantAnalysis(solver="lsqr", shrinkage=0.2).fit(samples, labels)
    assert_same_directions(fit_lda(samples, labels, 0.2).axes, theirs.coef_.T)


def test_wide_lda_is_pca_to_the_rank_of_the_within_class_scatter_then_lda():
    samples, labels = blobs([10, 10, 10], 200)
    pca = PCA(30 - 3, svd_solver="full").fit(samples)
    lda = LinearDiscriminantAnalysis(solver="eigen").fit(pca.transform(samples), labels)
    assert_same_directions(fit_lda(samples, labels).axes, pca.components_.T @ lda.scalings_[:, :2])


@pytest.mark.parametrize("variables", [5, 90])
def test_step_one_keeps_the_weights_above_the_mean_on_the_first_principal_axis(variables):
    samples, _ = blobs([20, 20], variables)
    theirs = PCA(3, svd_solver="full").fit(samples).components_
    assert_same_directions(principal_axes(samples)[0][:, :3], theirs.T)
    assert (principal_mask(samples) == (abs(theirs[0]) >= abs(theirs[0]).mean())).all()


def test_the_mask_is_the_or_of_the_axes_that_hold_99_percent():
    # At unit length: (0.8, 0.6, 0, 0), (0, 0.6, 0.8, 0) and (0, 0, 0, 1). Mean |w| is 0.35 twice.
    axes = np.array([[4.0, -3, 0, 0], [0, 6, -8, 0], [0, 0, 0, 1]]).T
    excess = excess_weight(Discriminants(axes, np.array([80, 19.5, 0.5])))
    assert (excess >= 0.2).tolist() == [True, True, True, False]
    assert (excess >= 0.3).tolist() == [True, False, True, False]


def test_channels_rank_by_their_count_of_marked_variables():
    excess = np.array([[9.0, -1, -1], [1, 1, 1], [-1, -1, -1], [2, 2, -1]])
    assert rank_channels(excess, 0).tolist() == [1, 3, 0, 2]
    assert keep_channels(excess, 0, 2).sum(1).tolist() == [0, 3, 0, 2]


def test_the_classifier_is_the_nearest_neighbour_in_lda_space():
    samples, labels = blobs([60, 60, 60], 5, apart=0.7)
    steps = StandardScaler(), LinearDiscriminantAnalysis(), KNeighborsClassifier(1)
    theirs = make_pipeline(*steps).fit(samples[::2], labels[::2]).predict(samples[1::2])
    assert (theirs != labels[1::2]).any()  # the classes overlap, so agreement is not trivial
    ours = NearestNeighbour.fit(samples[::2], labels[::2]).predict(samples[1::2])
    assert ours.tolist() == theirs.tolist()


@pytest.mark.parametrize("seed", range(20))
def test_the_toy_example_drops_only_the_ten_black_pixels(seed):
    random = np.random.default_rng(seed)
    owner = random.permutation(np.repeat([0, 1, 2, 3, -1], [3, 2, 2, 3, 10]))
    labels = np.repeat(np.arange(4), 5)
    images = 255 * (owner == labels[:, None]) + random.normal(0, 15, (20, 20))
    excess = feed_back(images, labels, premask=False, shrinkage=0.1)
    for kept in range(20, 9, -2):
        mask = excess >= threshold_for_share(excess, kept / 20)
        assert mask.sum() == kept
        assert mask[owner >= 0].all()


def test_the_papers_size_finds_the_responding_channels_in_under_500_mb():
    random = np.random.default_rng(0)
    labels = np.tile(list("abcdefgh"), 21)
    patterns = np.zeros((8, 16))
    patterns[:, :9] = random.uniform(0, 1, (8, 9)) + np.linspace(0, 4, 8)[:, None]
    exposures = random.normal(size=(168, 16, 2000))
    exposures += np.tile(patterns, (21, 1))[..., None] * np.linspace(0, 3, 2000)
    tracemalloc.start()
    fitted = FeatureFeedback.fit(exposures[:160], labels[:160], channels=9)
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak_bytes < 400e6
    assert sorted(fitted.ranking[:9]) == list(range(9))
    assert fitted.predict(exposures[160:]).tolist() == list("abcdefgh")


def test_a_threshold_that_keeps_nothing_is_refused():
    samples, labels = blobs([10, 10], 12)
    with pytest.raises(ValueError, match="keeps nothing"):
        FeatureFeedback.fit(samples.reshape(20, 3, 4), labels, threshold=1.0)
