"""Intervals and medians that claim no more than the exposures can show."""

import math
from collections.abc import Hashable, Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from enose.models.evaluation.figures import Delay, Share

Z = 1.959964  # 95%, two-sided


def share(hits: ArrayLike, counts: ArrayLike, groupings: Iterable[Sequence[Hashable]]) -> Share:
    """Wilson's interval for Σhits / Σcounts, given per exposure.

    The frames of an exposure may all be right or all be wrong, so it is one trial at most:
    n = (Σcounts)² / Σcounts². Where a grouping (logs, days) differs more than n independent
    trials would, n falls to p (1 − p) / the variance between its groups.
    """
    hits, counts = np.asarray(hits, float), np.asarray(counts, float)
    p = float(hits.sum() / counts.sum())
    n = float(counts.sum() ** 2 / (counts**2).sum())
    for grouping in groupings:
        groups = {group: index for index, group in enumerate(set(grouping))}
        excess = np.bincount([groups[group] for group in grouping], hits - p * counts)
        if len(groups) > 1 and (squares := math.fsum(excess**2)):
            variance = squares / counts.sum() ** 2 * len(groups) / (len(groups) - 1)
            n = min(n, max(float(p * (1 - p) / variance), 1.0))
    centre = (p + Z**2 / (2 * n)) / (1 + Z**2 / n)
    reach = Z * math.sqrt(p * (1 - p) / n + Z**2 / (4 * n**2)) / (1 + Z**2 / n)
    return Share(p, max(min(centre - reach, p), 0.0), min(max(centre + reach, p), 1.0))


def delay(waits: Iterable[tuple[float, bool] | None]) -> Delay | None:
    """Kaplan and Meier's median of (seconds, whether it happened then or the watch ended)."""
    ordered = sorted(filter(None, waits), key=lambda wait: (wait[0], not wait[1]))
    if not ordered:
        return None
    waiting, median_s = 1.0, None
    for done, (seconds, happened) in enumerate(ordered):
        waiting *= 1 - happened / (len(ordered) - done)
        if waiting < 0.5 + 1e-9:
            median_s = round(seconds, 3)
            break
    return Delay(median_s, sum(happened for _, happened in ordered), len(ordered))


def most_events(count: int) -> float:
    """The top of the 95% interval of a Poisson mean, by Wilson and Hilferty's formula."""
    k = count + 1
    return k * (1 - 1 / (9 * k) + Z / (3 * math.sqrt(k))) ** 3
