"""The scorer: each fold of a set is held out in turn, as recorded and as the field alters it."""

from collections import defaultdict
from dataclasses import replace

import numpy as np
from sets import AIR, Log, Set
from tool import Tool

CONDITIONS = ("clean", "shifted", "stream", "dead")
GAIN_SPREAD = 0.05
SURE = 0.9

Figures = dict[str, float]


def shifted(log: Log, rng: np.random.Generator) -> Log:
    gains = np.exp(rng.normal(0, GAIN_SPREAD, len(log.channels)))
    return replace(log, values=log.values * gains)


def dead(log: Log, rng: np.random.Generator) -> Log:
    values = log.values.copy()
    values[10:, rng.integers(len(log.channels))] = np.nan
    return replace(log, values=values)


def stream(logs: list[Log], rng: np.random.Generator, *, continuous: bool) -> Log:
    """Join recordings in random order, so that no exposure gets a fresh start."""
    logs = [logs[index] for index in rng.permutation(len(logs))]
    parts = [logs[0].values]
    for log in logs[1:]:
        end, start = np.median(parts[-1][-5:], 0), np.median(log.values[:5], 0)
        joinable = continuous & (end > 0) & (start > 0)
        parts.append(log.values * np.divide(end, start, out=np.ones_like(end), where=joinable))
    labels = np.concatenate([log.labels for log in logs])
    time_s = np.arange(len(labels)) * logs[0].period_s
    return Log(logs[0].channels, time_s, labels, np.vstack(parts))


def judge(log: Log, readings: list[dict], settle_s: float) -> dict[str, np.ndarray]:
    """What is so of each scored row."""
    beliefs = [reading.get("belief") or {"": 0.0} for reading in readings]
    best = np.array([max(belief, key=belief.get) for belief in beliefs], dtype=object)
    answers = [{"air": AIR, "odor": r.get("odor")}.get(r["state"], "") for r in readings]
    said, scored = np.array(answers, dtype=object), log.scored_rows(settle_s)
    return {
        "label": log.labels[scored],
        "wrong": (best != log.labels)[scored],
        "confidence": np.array([max(belief.values()) for belief in beliefs])[scored],
        "withheld": (said == "")[scored],
        "misnamed": ((said != "") & (said != log.labels))[scored],
        "unknown": np.array([reading["state"] == "unknown" for reading in readings])[scored],
        "flips": (said[1:] != said[:-1]) & scored[1:] & scored[:-1],
        "minutes": np.array([scored.sum() * log.period_s / 60]),
    }


def summarise(judged: list[dict[str, np.ndarray]]) -> Figures:
    rows = {key: np.concatenate([part[key] for part in judged]) for key in judged[0]}
    bins = np.minimum(rows["confidence"] * 10, 9).astype(int)
    excess = np.bincount(bins, rows["confidence"] - ~rows["wrong"])
    return {
        "error": 100 * rows["wrong"].mean(),
        "withheld": 100 * rows["withheld"].mean(),
        "misnamed": 100 * rows["misnamed"].mean(),
        "sure_wrong": 100 * (rows["misnamed"] & (rows["confidence"] >= SURE)).mean(),
        "ece": 100 * np.abs(excess).sum() / len(bins),
        "flips": rows["flips"].sum() / rows["minutes"].sum(),
    }


def few(logs: list[Log], shots: int, seed: int = 0) -> list[Log]:
    """At most so many recordings of each odor."""
    kinds = defaultdict(list)
    for index in np.random.default_rng(seed).permutation(len(logs)):
        kinds[logs[index].odors].append(logs[index])
    return [log for kind in kinds.values() for log in kind[:shots]]


def score(tool: Tool, data: Set, shots: int | None = None) -> dict[str, Figures]:
    """By condition, with their mean as "field". A set with a fold "train" goes by other fold."""
    rng, judged = np.random.default_rng(0), defaultdict(list)

    def test(training: list[Log], cases: list[tuple[str, Log]]) -> None:
        replies = tool.answers(training, [log for _, log in cases])
        for (name, log), readings in zip(cases, replies, strict=True):
            judged[name].append(judge(log, readings, data.settle_s))

    if "train" in data.folds:
        others = [(name, logs) for name, logs in data.folds.items() if name != "train"]
        test(data.folds["train"], [(name, log) for name, logs in others for log in logs])
        return {name: summarise(parts) for name, parts in judged.items()}
    for held, logs in data.folds.items():
        cases = [("clean", log) for log in logs]
        cases += [("shifted", shifted(log, rng)) for log in logs]
        cases += [("stream", stream(logs, rng, continuous=data.continuous))]
        cases += [("dead", dead(log, rng)) for log in logs]
        test(few(data.without(held), shots) if shots else data.without(held), cases)
    table = {condition: summarise(judged[condition]) for condition in CONDITIONS}
    field = {name: np.mean([row[name] for row in table.values()]) for name in table["clean"]}
    return table | {"field": field}


def caught(tool: Tool, data: Set) -> float:
    """The share of an odor's rows that a model without it calls unknown, as a mean over odors."""
    folds = list(data.folds.values())
    training, tests = ([log for logs in folds[half::2] for log in logs] for half in (0, 1))
    shares = []
    for odor in sorted({odor for log in tests for odor in log.odors}):
        known = [replace(x, labels=np.where(x.labels == odor, "", x.labels)) for x in training]
        cases = [log for log in tests if odor in log.odors]
        replies = tool.answers([log for log in known if any(log.labels)], cases)
        parts = [judge(*pair, data.settle_s) for pair in zip(cases, replies, strict=True)]
        shares.append(np.concatenate([p["unknown"][p["label"] == odor] for p in parts]).mean())
    return 100 * np.mean(shares)
