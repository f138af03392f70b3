"""`enose calibrate`, with one recording of each odor."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from score import few, judge, summarise
from sets import Log, Set
from tool import Tool

DRAWS = 3  # of the recordings to calibrate with
FACTOR = 1.5


def next_unit(tool: Tool, data: Set) -> Iterator[dict]:
    """Each fold is a unit. Its model is moved to the next, and tested on the rest of that one."""
    units, rows = list(data.folds), []
    for old, new in zip(units, [*units[1:], units[0]], strict=True):
        with tool.model("train", data.folds[old]) as model:
            rows.append(_before_and_after(tool, model, data.folds[new], data.settle_s))
        yield {"case": f"{old} to {new}"} | rows[-1]
    yield {"case": "mean"} | {name: np.mean([row[name] for row in rows]) for name in rows[0]}


def replaced_sensor(tool: Tool, data: Set) -> Iterator[dict]:
    """Every other fold is held out, with each channel in turn multiplied."""
    folds = list(data.folds.values())
    training, tests = ([log for logs in folds[half::2] for log in logs] for half in (0, 1))
    with tool.model("train", training) as model:
        yield {"case": "unchanged"} | _before_and_after(tool, model, tests, data.settle_s)
        for channel in tests[0].channels:
            gains = np.where(np.array(tests[0].channels) == channel, FACTOR, 1)
            changed = [replace(log, values=log.values * gains) for log in tests]
            errors = _before_and_after(tool, model, changed, data.settle_s)
            yield {"case": f"`{channel}` × {FACTOR}"} | errors


def _before_and_after(tool: Tool, model: str, logs: list[Log], settle_s: float) -> dict:
    def error(model: str, logs: list[Log]) -> float:
        pairs = zip(logs, tool.classify(logs, model), strict=True)
        return summarise([judge(log, readings, settle_s) for log, readings in pairs])["error"]

    after = []
    for seed in range(DRAWS):
        chosen = few(logs, 1, seed)
        with tool.model("calibrate", chosen, "--model", model) as calibrated:
            after.append(error(calibrated, [log for log in logs if log not in chosen]))
    return {"uncalibrated": error(model, logs), "calibrated": np.mean(after), "worst": max(after)}
