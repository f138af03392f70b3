"""The cyranose trials at other rates and strengths, beside a second board, and over days."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from enose.core.episodes import EpisodeTracker
from enose.formats.reader import read_logs
from enose.models import Nose
from enose.models.nose import STATES
from enose.models.runs import runs
from enose.models.training import train

SETTLE_S = 10
PERIOD_S = 0.55


def exposure_of(log):
    return next((s for s in log.stretches() if s[2] not in ("", "air")), None)


def wrong(model, log):
    """Per settled row, whether the highest belief is not the label."""
    best = np.array(model.classes)[Nose(model).run(log.time_s, log.values).beliefs.argmax(1)]
    for start, end, label in log.stretches():
        if label:
            settled = log.time_s[start:end] >= log.time_s[start] + SETTLE_S * (start > 0)
            yield from best[start:end][settled] != label


def answers(model, values, period_s=PERIOD_S):
    trace = Nose(model).run(np.arange(len(values)) * period_s, values)
    states = np.array(STATES)[trace.states]
    return np.where(states == "odor", np.array(model.classes)[trace.beliefs.argmax(1)], states)


def at_rate(log, factor):
    times = np.arange(log.time_s[0], log.time_s[-1], PERIOD_S / factor)
    values = np.column_stack([np.interp(times, log.time_s, column) for column in log.values.T])
    labels = log.labels[np.searchsorted(log.time_s, times, "right") - 1]
    return replace(log, time_s=times, values=values, labels=labels)


def at_strength(log, factor):
    rest = np.median(log.values[10:18], 0)
    return replace(log, values=rest * (log.values / rest) ** factor)


def with_second_board(log, strangers, rng):
    other = strangers[rng.integers(len(strangers))]
    values = np.hstack([log.values, other.values[: len(log.values)]])
    return replace(log, channels=log.channels + other.channels, values=values)


def purge_names_another_odor(model, log):
    _, end, odor = exposure_of(log)
    trace = Nose(model).run(log.time_s, log.values)
    found = filter(None, map(EpisodeTracker().extend, runs(trace, log.time_s, model.classes)))
    return any(e.odor not in (None, odor) and e.start >= log.time_s[end - 1] for e in list(found))


def made_of(log, shares, rng):
    """Frames at these shares of the log's response, with the noise of its own air."""
    start, end, _ = exposure_of(log)
    rest = np.median(log.values[10:start], 0)
    response = np.median(log.values[(start + end) // 2 : end], 0) - rest
    noise = np.diff(log.values[10:start], axis=0).std(0) / 2**0.5
    return rest + np.outer(shares, response) + noise * rng.normal(size=(len(shares), len(rest)))


def long_exposure(model, log, rng):
    """Half an hour of air, a build-up of 20 minutes, four hours, and a recovery with τ = 15 s."""
    shares = np.r_[[0] * 1800, np.linspace(0, 1, 1200), [1] * 14400, np.exp(-np.arange(300) / 15)]
    said = answers(model, made_of(log, shares, rng), 1.0)
    return said[3000:17400], said[-200:]


def drifting_week(model, log, rng):
    """A week of air, each channel drifting by 20% up or down, and then the trial itself."""
    values = np.vstack([made_of(log, np.zeros(60480), rng), log.values[10:]])
    slopes = rng.choice([-0.2, 0.2], values.shape[1])
    values *= 1 + np.outer(np.minimum(np.arange(len(values)) / 60480, 1), slopes)
    nose = Nose(model)
    week = nose.run(np.arange(-60480, 0) * 10.0, values[:60480]).states
    readings = nose.readings(log.time_s[10:] - log.time_s[10], values[60480:])
    _, end, odor = exposure_of(log)
    return week, readings[end - 15].odor == odor


def altered(data):
    rng, found = np.random.default_rng(0), defaultdict(list)
    folds = [read_logs([folder]) for folder in sorted((data / "cyranose").glob("fold*"))]
    strangers = [log for log in read_logs([data / "smellnet" / "train"]) if len(log.time_s) > 200]
    paired = [[with_second_board(log, strangers, rng) for log in fold] for fold in folds]
    for held, logs in enumerate(folds):
        model, both = (
            train([log for index, fold in enumerate(sets) if index != held for log in fold])
            for sets in (folds, paired)
        )
        for log, pair in zip(logs, paired[held], strict=True):
            found["Error as recorded"] += wrong(model, log)
            found["Error with six unrelated smellnet channels"] += wrong(both, pair)
            for name, factor in (("half", 0.5), ("double", 2)):
                found[f"Error at {name} the frame rate"] += wrong(model, at_rate(log, factor))
                found[f"Error at {name} the response"] += wrong(model, at_strength(log, factor))
        for log in filter(exposure_of, logs):
            odor = exposure_of(log)[2]
            found["Purges with an episode of another odor"] += [
                purge_names_another_odor(model, log)
            ]
            during, after = long_exposure(model, log, rng)
            found["Four-hour exposures: frames read as air"] += [np.mean(during == "air")]
            found["Four-hour exposures: frames named right"] += [np.mean(during == odor)]
            found["Four-hour exposures: air 100 s after the end"] += [np.mean(after == "air")]
            week, named = drifting_week(model, log, rng)
            found["Drifting weeks: frames not read as air"] += [
                np.mean(week != STATES.index("air"))
            ]
            found["Drifting weeks: trial named right afterwards"] += [named]
    return {name: 100 * np.mean(values) for name, values in found.items()}
