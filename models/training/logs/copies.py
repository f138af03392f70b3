"""Using each row once, when logs copy or overlap each other.

Otherwise one would be trained on while the other is held out, and the accuracy would flatter.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from enose.core.frame import AIR
from enose.formats.recording import UNLABELLED, Recording
from enose.models.training.logs.joining import Link, concatenate, join, take
from enose.models.training.logs.labels import MIN_ROWS_PER_CLASS
from enose.models.weights import Array

# Rows are a copy once they agree through this many changes of a value. Each change carries about
# a bit or more, even from a coarse converter in still air, so chance is ruled out.
TELLING_CHANGES = 64
# Of the rows in which two logs coincide. The rest may have been edited in a spreadsheet.
SAME_RUN_SHARE = 0.9
_ODD = 0x9E3779B97F4A7C15  # any odd number has an inverse modulo 2⁶⁴


def join_copies(recordings: list[Recording]) -> tuple[list[Recording], list[str]]:
    """Keep each row once, whatever its file's name and clock. Also says what was found."""
    # The longest log has the first claim to a row, so that an excerpt never cuts a hole in it.
    order = sorted(range(len(recordings)), key=lambda index: -len(recordings[index].time_s))
    ranked = _unrounded([recordings[index] for index in order])
    edges = np.cumsum([0, *(len(recording.time_s) for recording in ranked)])
    owner = np.repeat(np.arange(len(ranked)), np.diff(edges))
    origin = _origins(ranked, edges, owner)
    copied = origin != np.arange(len(origin))
    if not copied.any():
        return recordings, []

    rows = concatenate(ranked)  # its labels are edited in place
    is_odor = np.array([*(name != AIR for name in rows.label_names), False])
    keep = np.ones(len(origin), bool)
    links: list[Link] = []
    repairs = []
    for copy in np.unique(owner[copied]).tolist():
        start, end = edges[copy : copy + 2]
        shared = start + np.flatnonzero(copied[start:end])
        sources = owner[origin[shared]]
        for source in np.unique(sources).tolist():
            own = shared[sources == source]
            offset_s = rows.time_s[origin[own[0]]] - rows.time_s[own[0]]
            span_s = ranked[source].time_s[[0, -1]] - offset_s + (-1e-6, 1e-6)
            first, last = start + np.searchsorted(ranked[copy].time_s, span_s)
            if copied[first:last].mean() >= SAME_RUN_SHARE:
                keep[own] = keep[first:last] = False
                links.append((order[source], order[copy], offset_s))
            elif len(own := own[is_odor[rows.labels[own]]]) < MIN_ROWS_PER_CLASS:
                continue  # one stretch of air, pasted before each odor, is still their baseline
            repairs.append(_describe_copy(rows, own, origin[own], ranked[copy], ranked[source]))
            _hand_over(rows, own, origin[own])
    parts = list(recordings)
    for index, recording, (start, end) in zip(order, ranked, pairwise(edges), strict=True):
        kept = start + np.flatnonzero(keep[start:end])
        parts[index] = replace(take(rows, kept), name=recording.name)
    return [joined for joined, _ in join(parts, links)], repairs


def _unrounded(recordings: list[Recording]) -> list[Recording]:
    """A whole log that was saved with fewer digits gets the values of its original back."""
    found = list(recordings)
    sizes = [(len(one.time_s), np.nansum(one.values)) for one in found]
    for pair in pairwise(sorted(range(len(found)), key=sizes.__getitem__)):
        for copy, source in (pair, pair[::-1]):
            coarse, fine = found[copy].values, found[source].values
            if len(coarse) == len(fine) and all(map(_is_rounded, coarse.T, fine.T)):
                if np.count_nonzero(np.diff(coarse, axis=0) > 0) >= TELLING_CHANGES / 2:
                    found[copy] = replace(found[copy], values=fine)
                break
    return found


def _is_rounded(coarse: Array, fine: Array) -> bool:
    """Whether each value is the other to some number of decimals."""
    fits = np.isnan(coarse) & np.isnan(fine)
    with np.errstate(over="ignore", invalid="ignore"):
        for scale in 10.0 ** np.arange(-4, 10):
            ends_here = np.abs(coarse * scale - np.round(coarse * scale)) < 1e-6
            fits |= ends_here & (np.abs(fine - coarse) * scale < 0.501)
    return bool((fits | (coarse == fine)).all())


def _origins(recordings: Sequence[Recording], edges: Array, owner: Array) -> Array:
    """For each row of all the logs, the row of an earlier log that it copies, or else itself."""
    every = np.arange(len(owner))
    hashes, changes = (np.concatenate(x) for x in zip(*map(_hash_rows, recordings), strict=True))
    changes = changes.cumsum()
    # Each row starts a window that ends with the telling change. A log too short for one is one.
    ends = np.searchsorted(changes, changes + TELLING_CHANGES) + 1
    starts = np.flatnonzero((ends <= edges[owner + 1]) | (every == edges[owner]))
    ends = np.minimum(ends[starts], edges[owner[starts] + 1])
    powers, inverses = (
        np.full(len(every), base, np.uint64).cumprod() for base in (_ODD, pow(_ODD, -1, 2**64))
    )
    sums = np.concatenate([np.zeros(1, np.uint64), (hashes * powers).cumsum()])
    windows = (sums[ends] - sums[starts]) * inverses[starts]

    _, first, kind = np.unique(windows, return_index=True, return_inverse=True)
    earlier = starts[first[kind]]
    # Noise never repeats itself, so what recurs within one log is a pattern and proves nothing.
    recurs = (earlier != starts) & (owner[earlier] == owner[starts])
    matched = (earlier != starts) & ~np.isin(kind, kind[recurs])
    shift = np.zeros(len(every), np.int64)
    shift[starts[matched]] = (earlier - starts)[matched]
    # A match runs on for as long as the rows agree and neither log ends.
    since = np.maximum.accumulate(np.where(shift != 0, every, edges[owner]))
    origin = every + shift[since]
    agrees = (hashes[origin] == hashes) & (owner[origin] == owner[origin[since]])
    return np.where(agrees, origin, every)


def _hash_rows(recording: Recording) -> tuple[Array, Array]:
    """Each row's hash, and how many of its values changed. A spreadsheet keeps seven digits."""
    with np.errstate(over="ignore"):
        cells = np.nan_to_num(recording.values.astype(np.float32), copy=False).view(np.uint32)
    changes = np.zeros(len(cells), np.int64)
    changes[1:] = (cells[1:] != cells[:-1]).sum(1)
    weights = np.full(cells.shape[1], _ODD, np.uint64).cumprod()
    hashes = np.einsum("rc,c->r", cells, weights) + np.uint64(_ODD)
    return (hashes ^ hashes >> np.uint64(32)) * np.uint64(_ODD), changes


def _describe_copy(
    rows: Recording, own: Array, originals: Array, copy: Recording, source: Recording
) -> str:
    extent = "is a copy of" if len(own) == len(source.time_s) else f"repeats {len(own):,} rows of"
    text = f"{copy.name} {extent} {source.name}. Those rows are used once"
    ours, theirs = rows.labels[own], rows.labels[originals]
    if (clashes := np.flatnonzero((ours != theirs) & (ours >= 0) & (theirs >= 0))).size:
        lost, used = (rows.label_names[labels[clashes[0]]] for labels in (ours, theirs))
        return f"{text}, as {used} and not as {lost}. Remove the log whose label is wrong."
    return f"{text}. Give each recording only once."


def _hand_over(rows: Recording, own: Array, originals: Array) -> None:
    """The originals take what only the copy knows, as when a daily log was labelled in a copy."""
    news = (rows.labels[originals] == UNLABELLED) & (rows.labels[own] != UNLABELLED)
    for column in (rows.labels, rows.samples, rows.amounts):
        if column is not None:
            column[originals[news]] = column[own[news]]
    rows.labels[own] = UNLABELLED
