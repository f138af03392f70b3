"""Fitting the projection: the layers if they help, the LDA, and each class's shape."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from enose.models.kernel.layout import MAX_CENTRES, UNITS
from enose.models.kernel.projection import FAR, NEAR
from enose.models.lda import Scatter, discriminants, scatter
from enose.models.training.network import Layers, fit_layers
from enose.models.training.segments import Corpus
from enose.models.training.selection import Selection
from enose.models.training.settings import SETTINGS
from enose.models.weights import Array, Classifier

CLUSTERING_ROUNDS = 8


class Fit(NamedTuple):
    classifier: Classifier  # not yet calibrated, so nothing is unknown to it
    novelty: Array  # of training rows
    labels: Array
    strength: Array  # against the slowest average


class Fits(NamedTuple):
    final: Fit
    per_fold: list[Classifier]  # each without that fold's rows


def fit(
    selection: Selection,
    corpus: Corpus,
    linear: bool,
    rng: np.random.Generator,
    progress: Callable[[float], None],
) -> Fits:
    """Unless `linear` is asked for, the layers stay if they make fewer held-out mistakes."""
    classes = len(corpus.classes)
    more = SETTINGS.steps_per_class * max(classes - 10, 0)
    per_fold: dict[bool, list[Classifier]] = {False: []} if linear else {False: [], True: []}
    mistakes = dict.fromkeys(per_fold, 0)
    for fold in range(corpus.folds):
        progress(fold / (corpus.folds + 1))
        held = np.flatnonzero(selection.folds == fold)[: SETTINGS.trial_rows]
        rows = np.flatnonzero(selection.folds != fold)
        for layers, classifiers in per_fold.items():
            steps = (SETTINGS.fold_steps + more) * layers
            classifiers.append(tried := _fit(selection, rows, classes, steps, rng).classifier)
            said = tried.owners[_distances(tried, selection.inputs[held]).argmin(1)]
            mistakes[layers] += int((said != selection.labels[held]).sum())
    progress(corpus.folds / (corpus.folds + 1))
    layers = min(mistakes, key=mistakes.__getitem__)
    steps = (SETTINGS.steps + more) * layers
    final = _fit(selection, np.arange(len(selection.labels)), classes, steps, rng)
    return Fits(final, per_fold[layers])


def _distances(classifier: Classifier, inputs: Array) -> Array:
    """From each row to each centre, as the kernel measures them."""
    if classifier.layers:
        layers = Layers(*(getattr(classifier, name) for name in Layers._fields))
        points = layers.hidden(inputs) @ classifier.axes.T
    else:
        points = inputs @ classifier.first_layer
    centres = classifier.centres
    squares = np.square(points).sum(1)[:, None] - 2 * points @ centres.T + np.square(centres).sum(1)
    distances: Array = squares.clip(0) / centres.shape[1]
    return distances


def _fit(
    selection: Selection, rows: Array, classes: int, steps: int, rng: np.random.Generator
) -> Fit:
    """With no steps there are no layers, and each class gets several centres instead."""
    preprocessing = selection.preprocessing
    layers = fit_layers(selection.inputs, selection.labels, rows, steps, rng) if steps else None
    firsts = rows[np.unique(selection.labels[rows], return_index=True)[1]]
    rows = np.union1d(firsts, rows[: SETTINGS.lda_rows])
    inputs, labels = selection.inputs[rows], selection.labels[rows].astype(np.int64)
    features = layers.hidden(inputs) if layers else inputs
    each = 1 if layers else min(SETTINGS.subclasses, MAX_CENTRES // classes)
    groups = labels * each + _subclasses(features, labels, each, rng)
    found = scatter(features, groups)
    if not layers:
        found = found._replace(within=_core_covariance(features, groups, found))
    axes = discriminants(found, SETTINGS.shrinkage).axes.T[:UNITS].astype(np.float32)
    if not len(axes):
        axes = np.zeros((1, features.shape[1]), np.float32)
    absent = np.setdiff1d(np.arange(classes), labels)  # from this fold
    centres = np.vstack([found.means @ axes.T, np.full((len(absent), len(axes)), FAR)])
    hidden = features if layers else features[:, :0]
    hidden_means, whitening, hidden_distance = _shapes(hidden, labels, classes)

    any_faulty = inputs[:, -preprocessing.gases :].any(1)
    strengths = np.column_stack([any_faulty, inputs[:, preprocessing.strength_inputs]])
    strength_range = np.quantile(strengths, [0.005, 0.995], axis=0).astype(np.float64)
    strengths = strengths.clip(*strength_range)
    classifier = Classifier(
        **(
            layers or Layers(axes.T.copy(), np.zeros(len(axes)), np.zeros((0, 0)), np.zeros(0))
        )._asdict(),
        axes=axes[:, : hidden.shape[1]],
        centres=centres.astype(np.float32),
        owners=np.r_[np.unique(groups) // each, absent],
        hidden_means=hidden_means,
        whitening=whitening,
        usual=np.zeros(classes),
        usual_slopes=np.zeros_like(strength_range),
        strength_range=strength_range,
        novelty_limit=np.full(classes, FAR),
        air_strength=np.array(FAR),
        sharpness=np.array(max(2.0, len(axes) / 4)),
        from_baseline=np.array(False),
        spare_recovery=np.array(False),
    )
    own = np.where(classifier.owners == labels[:, None], _distances(classifier, inputs), np.inf)
    remoteness = np.log((own.min(1) + NEAR) * (hidden_distance + NEAR))
    terms = np.hstack([np.eye(classes)[labels], strengths, strengths**2])
    usual = np.linalg.solve(terms.T @ terms + np.eye(terms.shape[1]), terms.T @ remoteness)
    classifier = replace(
        classifier, usual=usual[:classes], usual_slopes=usual[classes:].reshape(2, -1)
    )
    return Fit(classifier, remoteness - terms @ usual, labels, strengths[:, -1])


def _subclasses(features: Array, labels: Array, each: int, rng: np.random.Generator) -> Array:
    """Each row's cluster within its class, by k-means."""
    clusters = np.zeros(len(labels), np.int64)
    for label in np.unique(labels) if each > 1 else ():
        members = features[labels == label]
        centres = members[rng.integers(len(members), size=each)]
        for _ in range(CLUSTERING_ROUNDS):
            nearest = (members @ centres.T - np.square(centres).sum(1) / 2).argmax(1)
            belongs = (nearest == np.arange(each)[:, None]).astype(np.float32)
            centres = belongs @ members / np.maximum(belongs.sum(1, keepdims=True), 1)
        clusters[labels == label] = nearest
    return clusters


def _core_covariance(features: Array, groups: Array, found: Scatter) -> Array:
    """Of the rows nearest their centres. Noise in the others would hide what tells odors apart."""
    axes = discriminants(found, SETTINGS.shrinkage).axes[:, :UNITS].astype(np.float32)
    centres = (found.means @ axes)[np.unique(groups, return_inverse=True)[1]]
    distances = np.square(features @ axes - centres).sum(1)
    core = distances <= np.quantile(distances, SETTINGS.core_share)
    return scatter(features[core], groups[core]).within


def _shapes(features: Array, labels: Array, classes: int) -> tuple[Array, Array, Array]:
    """Each class's mean and whitening, and each row's distance under them, with a median of 1."""
    width = features.shape[1]
    means, whitening = np.zeros((classes, width), "f4"), np.zeros((classes, width, width), "f4")
    distances = np.zeros(len(labels))
    if not width:
        return means, whitening, distances
    spread = np.trace(scatter(features, labels).within) / width
    floor = (SETTINGS.shape_floor * spread + 1e-9) * np.eye(width)
    for label in np.unique(labels):
        members = features[labels == label]
        means[label] = members.mean(0)
        offsets = (members - means[label]).astype(np.float64)
        root = np.linalg.inv(np.linalg.cholesky(offsets.T @ offsets / len(offsets) + floor)).T
        own = np.square(offsets @ root).sum(1)
        median = max(np.median(own), 1e-3)
        whitening[label], distances[labels == label] = root / median**0.5, own / median
    return means, whitening, distances
