"""The recipes that a user would otherwise pick, behind enose's `train` and `classify`.

Each is written on scikit-learn after a published recipe. None is a peer's own code.
"""

import argparse
import json
import pickle
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.signal import lfilter
from sets import AIR, Log, read_log
from sklearn.ensemble import RandomForestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

MAX_ROWS = 20_000
COPIES = 8  # of a recording, each with its own random gains
STAY, VOTERS, SURE = 0.99, 10, 0.7


def held(log: Log) -> np.ndarray:
    """The values, with a dead channel's last one held."""
    rows = np.where(np.isnan(log.values), 0, np.arange(len(log.values))[:, None])
    return np.nan_to_num(np.take_along_axis(log.values, np.maximum.accumulate(rows), 0))


def raw(x, period_s):
    return x


def subtracted(x, period_s):
    return x - np.median(x[:3], 0)


def relative(x, period_s):
    return x / np.maximum(np.median(x[:3], 0), 1e-3) - 1


def window(base):
    def features(x, period_s):
        values, rows = base(x, period_s), np.arange(len(x))
        lags = (int(lag_s / period_s) for lag_s in (0, 1, 2, 4, 7, 10))
        return np.hstack([values[np.maximum(rows - lag, 0)] for lag in lags])

    return features


def moving_averages(x, period_s):
    """The log level, and exponential averages of its increments, after Vergara et al. 2012."""
    padded = np.vstack([x[:1], x[:1], x])
    despiked = np.median([padded[:-2], padded[1:-1], padded[2:]], 0)
    despiked[:3] = np.median(x[:3], 0)  # looks two frames ahead, which enose may not
    level = np.log(np.maximum(despiked, 1e-3))
    steps = np.diff(level, axis=0, prepend=level[:1])
    rates = [1 - np.exp(-period_s / tau_s) for tau_s in (1, 10, 100)]
    return np.hstack([level, *(lfilter([rate], [1, rate - 1], steps, axis=0) for rate in rates)])


def bayes_filter(model, features):
    beliefs = model.predict_proba(features) / model.class_prior_
    classes = beliefs.shape[1]
    belief = np.full(classes, 1 / classes)
    for row, likelihood in enumerate(beliefs):
        belief = (likelihood + 1e-300) * (STAY * belief + (1 - STAY) / (classes - 1) * (1 - belief))
        beliefs[row] = belief = belief / belief.sum()
    return beliefs


def vote(model, features):
    shares = model.predict_proba(features)
    winners = np.eye(shares.shape[1])[shares.argmax(1)]
    votes = lfilter(np.ones(VOTERS), 1, winners, axis=0) + 1e-3 * shares
    return votes / votes.sum(1, keepdims=True)


def forest():
    return RandomForestClassifier(60, n_jobs=2, random_state=0)


def network():
    return make_pipeline(StandardScaler(), MLPClassifier((32, 16), max_iter=80, random_state=0))


class Recipe(NamedTuple):
    features: Callable
    classifier: Callable
    smooth: Callable = vote
    gain_spread: float = 0.0


RECIPES = {
    "paper": Recipe(subtracted, GaussianNB, bayes_filter),
    "forest": Recipe(raw, forest),
    "forest-relative": Recipe(relative, forest),
    "net": Recipe(window(raw), network),
    "net-relative": Recipe(window(relative), network),
    "net-augmented": Recipe(window(raw), network, gain_spread=0.05),
    "net-averages": Recipe(moving_averages, network, gain_spread=0.05),
}


def train(recipe: Recipe, logs: list[Log], path: Path) -> None:
    rng, copies = np.random.default_rng(0), COPIES if recipe.gain_spread else 1
    features, labels = [], []
    for log in logs:
        for copy in range(copies):
            gains = np.exp(rng.normal(0, recipe.gain_spread, len(log.channels)))
            rows = np.flatnonzero(log.labels != "")[copy::copies]
            features.append(recipe.features(held(log) * gains, log.period_s)[rows])
            labels.append(log.labels[rows].astype(str))
    features, labels = np.vstack(features), np.concatenate(labels)
    rows = rng.permutation(len(labels))[:MAX_ROWS]
    path.write_bytes(pickle.dumps(recipe.classifier().fit(features[rows], labels[rows])))


def classify(recipe: Recipe, logs: list[Log], path: Path) -> None:
    model = pickle.loads(path.read_bytes())
    names = model.classes_.tolist()
    for log in logs:
        for row in recipe.smooth(model, recipe.features(held(log), log.period_s)):
            best, belief = names[row.argmax()], dict(zip(names, row.tolist(), strict=True))
            state = "unknown" if row.max() < SURE else "air" if best == AIR else "odor"
            print(json.dumps({"state": state, "odor": best, "belief": belief}))


if __name__ == "__main__":
    verbs = {"train": train, "classify": classify}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recipe", choices=RECIPES)
    parser.add_argument("verb", choices=verbs)
    parser.add_argument("logs", nargs="+", type=Path)
    parser.add_argument("-o", "--model", type=Path, required=True)
    parser.add_argument("--json", action="store_true", help="the only form")
    args = parser.parse_args()
    with warnings.catch_warnings(action="ignore"):  # the networks stop early on purpose
        verbs[args.verb](RECIPES[args.recipe], list(map(read_log, args.logs)), args.model)
