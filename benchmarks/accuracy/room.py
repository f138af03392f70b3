"""The room: hours and days, made up from a held-out trial's own air, response and noise."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from sets import AIR, Log, Set
from tool import Tool

PERIOD_S = 5.0
MINUTE, HOUR, DAY = 60.0, 3600.0, 86400.0
TRIALS = 12
GAS, BROKEN, TRIAL, ANY = "gas", "broken", "trial", ""
UNTRAINED_SCENES = ("calm", "daily", "drift", "long")  # the rest need to know how large an odor is

# Seconds, what is there, and the offset from rest by time, or None while no frame comes.
Stretch = tuple[float, str, Callable[[np.ndarray], np.ndarray] | None]


@dataclass(frozen=True)
class Trial:
    """Air and then one odor. Levels are logarithms."""

    log: Log
    odor: str
    scored: np.ndarray
    rest: np.ndarray
    response: np.ndarray
    noise: np.ndarray


def trials_in(log: Log, settle_s: float) -> Iterator[Trial]:
    scored = log.scored_rows(settle_s)
    edges = np.flatnonzero(np.r_[True, log.labels[1:] != log.labels[:-1], True])
    runs = [(start, end) for start, end in pairwise(edges) if log.labels[start]]
    for (air_start, air_end), (start, end) in pairwise(runs):
        odor = log.labels[start]
        if log.labels[air_start] != AIR or odor == AIR:
            continue
        recovered = air_start == 0 or log.time_s[air_end] - log.time_s[air_start] >= 2 * MINUTE
        if not recovered or min(scored[air_start:air_end].sum(), scored[start:end].sum()) < 8:
            continue
        rows = slice(max(air_start + 2, air_end - 20), end)
        levels = np.log(np.maximum(log.values[rows], 1e-3))
        air = levels[: air_end - rows.start]
        rest = np.median(air, 0)
        yield Trial(
            Log(log.channels, log.time_s[rows], log.labels[rows], log.values[rows]),
            odor,
            scored[rows] & (log.labels[rows] == odor),
            rest,
            np.median(levels[-max((end - start) // 4, 3) :], 0) - rest,
            np.maximum(np.median(np.abs(np.diff(air, axis=0)), 0), 1e-5),
        )


def scenes(trial: Trial, typical: float, rng: np.random.Generator) -> dict[str, list[Stretch]]:
    width, full, cold = len(trial.rest), trial.response, np.log(8)
    none = np.zeros(width)

    def held(offset):
        return lambda t: np.zeros((len(t), width)) + offset

    def toward(start, end, tau_s):
        return lambda t: end + (start - end) * np.exp(-t / tau_s)[:, None]

    def ramp(end, seconds):
        return lambda t: end * (t / seconds)[:, None]

    air = (30 * MINUTE, AIR, held(0.0))
    arrive = (5 * MINUTE, ANY, toward(none, full, 10))
    leave = (10 * MINUTE, ANY, toward(full, none, 30))
    swing = typical / 4 * rng.uniform(0.7, 1.3, width)
    drift = rng.normal(0, 0.03, width)
    step = min(typical, 0.3) * rng.normal(0, 1, width)
    return {
        "calm": [air],
        "daily": [(DAY, AIR, lambda t: swing * np.sin(2 * np.pi * t / DAY)[:, None])],
        "drift": [(DAY, AIR, ramp(drift, DAY))],
        "step": [air, (30 * MINUTE, AIR, held(step))],
        "slow": [air, (6 * HOUR, ANY, ramp(full, 6 * HOUR)), (HOUR, GAS, held(full)), leave, air],
        "long": [air, arrive, (8 * HOUR, GAS, held(full)), leave, air],
        "gap": [air, arrive, (20 * MINUTE, ANY, None), (30 * MINUTE, GAS, held(full)), leave, air],
        "gassed": [(30 * MINUTE, ANY, held(full)), leave, air],
        "floating": [(8 * HOUR, BROKEN, held(np.median(trial.rest) - trial.rest))],
        "cold": [air, (10 * MINUTE, ANY, toward(none, cold, 60)), (8 * HOUR, BROKEN, held(cold))],
    }


def stage(trial: Trial, stretches: list[Stretch], rng: np.random.Generator) -> Log:
    """A scene, labelled with what is there. Unless the array broke, the real trial ends it."""
    times, labels, values, now_s = [], [], [], 0.0
    for seconds, what, offset in stretches:
        if offset:
            t = np.arange(0, seconds, PERIOD_S)
            offsets = offset(t)
            times.append(now_s + t)
            labels.append(np.full(len(t), what, dtype=object))
            values.append(np.exp(trial.rest + offsets + rng.normal(0, trial.noise, offsets.shape)))
        now_s += seconds
    if what != BROKEN:
        times.append(now_s + trial.log.time_s - trial.log.time_s[0])
        labels.append(np.where(trial.scored, TRIAL, ANY).astype(object))
        values.append(trial.log.values * np.exp(offsets[-1]))
    return Log(trial.log.channels, *map(np.concatenate, (times, labels, values)))


def judge(odor: str, labels: np.ndarray, readings: list[dict]) -> dict[str, np.ndarray]:
    states = np.array([reading["state"] for reading in readings])
    named = (states == "odor") & np.array([reading.get("odor") == odor for reading in readings])
    return {
        "false": states[labels == AIR] == "odor",
        "not_air": states[labels == AIR] != "air",
        "missed": states[labels == GAS] == "air",
        "named": named[labels == GAS],
        "answered": np.isin(states[labels == BROKEN], ["air", "odor"]),
        "after": named[labels == TRIAL],
    }


def judge_untrained(_: str, labels: np.ndarray, readings: list[dict]) -> dict[str, np.ndarray]:
    detected = np.array([reading.get("detected") is True for reading in readings])
    truths = {"alarm": AIR, "seen": GAS, "after": TRIAL}
    return {figure: detected[labels == truth] for figure, truth in truths.items()}


def room(tool: Tool, data: Set, seed: int = 0, *, trained: bool = True) -> dict[str, dict]:
    """Figures by scene; none for a set with no trial that starts in air."""
    found = [
        (fold, trial)
        for fold, logs in data.folds.items()
        for log in logs
        for trial in trials_in(log, data.settle_s)
    ]
    if not found:
        return {}
    rng = np.random.default_rng(seed)
    typical = np.median([np.sqrt(np.mean(trial.response**2)) for _, trial in found])
    by_odor, cases = defaultdict(list), defaultdict(list)
    for index in rng.permutation(len(found)):
        by_odor[found[index][1].odor].append(found[index])
    for trials in by_odor.values():
        for fold, trial in trials[: max(TRIALS // len(by_odor), 1)]:
            for name, stretches in scenes(trial, typical, rng).items():
                if trained or name in UNTRAINED_SCENES:
                    cases[fold].append((name, trial.odor, stage(trial, stretches, rng)))

    shares = defaultdict(lambda: defaultdict(list))
    for held, staged in cases.items():
        replies = tool.answers(data.without(held) if trained else [], [log for *_, log in staged])
        for (name, odor, log), readings in zip(staged, replies, strict=True):
            figures = (judge if trained else judge_untrained)(odor, log.labels, readings)
            for figure, rows in figures.items():
                if len(rows):
                    shares[name][figure].append(100 * rows.mean())
    return {
        name: {figure: np.mean(each) for figure, each in figures.items()}
        for name, figures in shares.items()
    }
