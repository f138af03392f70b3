"""The model of `enose sniff` as a scikit-learn estimator."""

import logging
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data
from threadpoolctl import threadpool_limits

from enose.models.lda import Floats
from enose.models.refinement import Labels
from enose.models.sniff.examples import TrainingSet
from enose.models.sniff.search import coarsen
from enose.models.sniff_training import fit_sniff

# An input that only wanders has a ratio near 1, and seldom reaches this.
MIN_VARIANCE_RATIO = 4.0

_log = logging.getLogger(__name__)


class SniffClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Feature feedback, LDA and the nearest exposure, on a row of responses per exposure.

    `channels` keeps only the best so many; None keeps all that respond.
    `points` is the number of neighbouring columns that make one channel, as in `exposures`.
    After `fit`, `ranking_` has each channel's rank from 1, and `support_` whether it is used.
    """

    def __init__(self, channels: int | None = None, points: int = 1) -> None:
        self.channels = channels
        self.points = points

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """With `groups`, the inner cross-validation holds out whole groups too."""
        rows, targets = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(targets)
        check_consistent_length(rows, groups)
        self.classes_, labels, counts = np.unique(targets, return_inverse=True, return_counts=True)
        if len(self.classes_) < 2:
            raise ValueError("y has only one class, and a model needs two")
        # A fold may leave a class one exposure. As two, it can be on both sides of an inner fold.
        chosen = np.r_[: len(rows), np.flatnonzero(counts[labels] == 1)]
        recordings = np.arange(len(chosen)) if groups is None else np.asarray(groups)[chosen]
        response, labels = self._by_channel(rows)[chosen], labels[chosen]
        count = response.shape[1]
        if self.channels is not None and self.channels not in range(1, count + 1):
            raise ValueError(f"choose from 1 to {count} channels, not {self.channels}")

        ratios = _variance_ratios(response, labels)
        order = np.argsort(-ratios, kind="stable")
        responsive = np.count_nonzero(ratios >= min(MIN_VARIANCE_RATIO, ratios.max() / 4))
        candidates, rejected = np.split(order, [max(int(responsive), self.channels or 1)])
        # Each channel counts alike, so that a board with large responses cannot drown another.
        size = np.sqrt((response[:, candidates] ** 2).mean((0, 2)))
        scale, unmeasured = np.where(size > 0, size, 1), np.zeros(len(size))
        found = TrainingSet(
            classes=tuple(map(str, self.classes_)),
            labels=labels,
            recordings=recordings,
            response=response[:, candidates] / scale[:, None],
            candidates=candidates,
            rejected=rejected,
            knee=unmeasured,
            scale=scale,
            noise=unmeasured,
            still_limit_s=unmeasured,
            needs_baseline=False,
        )
        names, kept = tuple(map(str, range(count))), self.channels or len(candidates)
        with threadpool_limits(1):
            # The length only names the mask's columns, and X does not have it.
            self._model = fit_sniff(found, names, 1.0, kept, _log.warning)
        self.ranking_ = np.argsort([int(channel.name) for channel in self._model.ranking]) + 1
        self.support_ = self.ranking_ <= len(self._model.used)
        return self

    def predict_proba(self, X: ArrayLike) -> Floats:
        """The belief in each of `classes_`."""
        check_is_fitted(self)
        response = self._by_channel(validate_data(self, X, dtype=np.float64, reset=False))
        used = coarsen(response[:, self.support_], self._model.mask.shape[1])
        return np.array([[*(self._model.judge(one).belief or {}).values()] for one in used])

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """The class with the highest belief, even where `enose sniff` would say unknown."""
        best = self.predict_proba(X).argmax(1)
        return np.asarray(self.classes_[best])

    def _by_channel(self, rows: Floats) -> Floats:
        if self.points < 1 or rows.shape[1] % self.points:
            raise ValueError(f"{rows.shape[1]} columns are not {self.points} points per channel")
        return rows.reshape(len(rows), -1, self.points)


def _variance_ratios(response: Floats, labels: Labels) -> Floats:
    """Per channel, Fisher's F for "every class's mean response is zero".

    `enose train` sets unconnected inputs aside by their noise from frame to frame, which X lacks.
    """
    means = np.array([response[labels == label].mean(0) for label in np.unique(labels)])
    explained = (means[labels] ** 2).sum((0, 2)) / len(means)
    rest = ((response - means[labels]) ** 2).sum((0, 2)) / (len(labels) - len(means))
    ratios: Floats = explained / np.maximum(rest, 1e-12 * explained + 1e-300)
    return ratios
