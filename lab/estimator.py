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
from enose.models.sniff.examples import SniffSet
from enose.models.sniff.search import coarsen
from enose.models.sniff_training import fit_sniff

_log = logging.getLogger(__name__)


class SniffClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Feature feedback, LDA and the nearest exposure, on a row of responses per exposure.

    `channels` keeps only the best so many; None lets cross-validation inside `fit` choose.
    `points` is the number of neighbouring columns that make one channel, as in `exposures`.
    After `fit`, `ranking_` has each channel's rank from 1, and `support_` whether it is used.
    """

    def __init__(self, channels: int | None = None, points: int = 1) -> None:
        self.channels = channels
        self.points = points

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """With `groups`, the inner cross-validation holds out whole groups too."""
        rows, targets = validate_data(self, X, y, dtype=np.float64, ensure_min_samples=4)
        check_classification_targets(targets)
        check_consistent_length(rows, groups)
        self.classes_, labels, counts = np.unique(targets, return_inverse=True, return_counts=True)
        if len(counts) < 2:
            raise ValueError("y has one class, and a sniff model needs two or more")
        if counts.min() < 2:
            rare = self.classes_[counts.argmin()]
            raise ValueError(f"each class needs two exposures to train on, and {rare} has one")
        response = self._by_channel(rows)
        count = response.shape[1]
        if self.channels is not None and self.channels not in range(1, count + 1):
            raise ValueError(f"choose from 1 to {count} channels, not {self.channels}")

        # Each channel counts alike, so that a board with large responses cannot drown another.
        size = np.sqrt((response**2).mean((0, 2)))
        scale, unknown = np.where(size > 0, size, 1), np.zeros(count)
        found = SniffSet(
            classes=tuple(map(str, self.classes_)),
            labels=labels,
            recordings=np.arange(len(rows)) if groups is None else np.asarray(groups),
            response=response / scale[:, None],
            candidates=np.arange(count),
            rejected=np.arange(0),
            floor=unknown,
            scale=scale,
            noise=unknown,
            still_limit_s=unknown,
            needs_baseline=False,
        )
        names = tuple(map(str, range(count)))
        with threadpool_limits(1):
            self.model_ = fit_sniff(found, names, 1.0, self.channels, _log.warning)
        self.ranking_ = np.argsort([int(channel.name) for channel in self.model_.ranking]) + 1
        self.support_ = self.ranking_ <= len(self.model_.used)
        return self

    def predict_proba(self, X: ArrayLike) -> Floats:
        """The belief in each of `classes_`."""
        check_is_fitted(self)
        response = self._by_channel(validate_data(self, X, dtype=np.float64, reset=False))
        used = coarsen(response[:, self.support_], self.model_.mask.shape[1])
        return np.array([[*(self.model_.judge(one).belief or {}).values()] for one in used])

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """The class with the highest belief, even where `enose sniff` would say unknown."""
        best = self.predict_proba(X).argmax(1)
        return np.asarray(self.classes_[best])

    def _by_channel(self, rows: Floats) -> Floats:
        if self.points < 1 or rows.shape[1] % self.points:
            raise ValueError(f"{rows.shape[1]} columns are not {self.points} points per channel")
        return rows.reshape(len(rows), -1, self.points)
