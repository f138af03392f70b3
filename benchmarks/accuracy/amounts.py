"""The `amount` of readings, on recordings whose names give their strength and their repeat."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from sets import Log, Set
from tool import Tool

NAME = re.compile(r".*-([\d.]+)pct-R(\d+)")  # as in ethanol-2.5pct-R01


def amounts(tool: Tool, data: Set) -> Iterator[dict]:
    matches = [(log, NAME.fullmatch(log.name)) for logs in data.folds.values() for log in logs]
    repeats = {
        replace(log, amount=float(match[1])): int(match[2]) for log, match in matches if match
    }

    def errors(held: list[Log]) -> list[float]:
        """Over the second half of each exposure. A frame with no amount has an infinite error."""
        found = []
        replies = tool.answers([log for log in repeats if log not in held], held)
        for log, readings in zip(held, replies, strict=True):
            rows = np.flatnonzero(np.isin(log.labels, list(log.odors)))
            guesses = (readings[row]["amount"] or np.inf for row in rows[len(rows) // 2 :])
            found += [abs(guess / log.amount - 1) for guess in guesses]
        return found

    def row(case: str, found: list[float]) -> dict:
        figures = {"median error": np.median(found), "no amount": np.isinf(found).mean()}
        return {"held out": case} | {name: 100 * share for name, share in figures.items()}

    if repeats:
        thirds = [[log for log, repeat in repeats.items() if repeat % 3 == n] for n in range(3)]
        yield row("every third repeat, in turn", [x for held in thirds for x in errors(held)])
        yield row("repeats from the eighth on", errors([x for x in repeats if repeats[x] >= 8]))
    for amount in sorted({log.amount for log in repeats})[1:-1]:
        yield row(f"all of {amount:g}%", errors([log for log in repeats if log.amount == amount]))
