"""Making one recording of the logs that hold copies or slices of it.

Otherwise one would be trained on while the other is held out, and the accuracy would flatter.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise

import numpy as np

from enose.core.frame import AIR
from enose.core.names import listed
from enose.formats.recording import UNLABELLED, Recording
from enose.models.training.logs.labels import MIN_ROWS_PER_CLASS
from enose.models.weights import Array

# Rows are a copy once they agree through this many changes of a value. Each change carries about
# a bit or more, even from a coarse converter in still air, so chance is ruled out.
TELLING_CHANGES = 64
# Of the rows in which two logs coincide. The rest may have been edited in a spreadsheet.
SAME_RUN_SHARE = 0.9
# A logger loses a few rows, or a few seconds, while it opens its next file.
SEAM_ROWS, SEAM_S = 3, 5.0
# Of the channels, those that must run on at a seam. Two boards may share a clock.
SEAMLESS_SHARE = 0.75
# How many logs that end at about the right time are tried, and how many rows they may overlap.
SEAM_SEARCH = 64
_ODD = 0x9E3779B97F4A7C15  # any odd number has an inverse modulo 2⁶⁴

Link = tuple[int, int, float]  # two logs, and what to add to the second's clock to get the first's


def join_copies(recordings: list[Recording]) -> tuple[list[Recording], list[str]]:
    """Keep each row once, whatever its file's name and clock. Also says what was found."""
    # The longest log has the first claim to a row, so that an excerpt never cuts a hole in it.
    order = sorted(range(len(recordings)), key=lambda index: -len(recordings[index].time_s))
    ranked = [recordings[index] for index in order]
    edges = np.cumsum([0, *(len(recording.time_s) for recording in ranked)])
    owner = np.repeat(np.arange(len(ranked)), np.diff(edges))
    origin = _origins(ranked, edges, owner)
    copied = origin != np.arange(len(origin))
    if not copied.any():
        return recordings, []

    rows = _concatenate(ranked)  # its labels are edited in place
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
        parts[index] = replace(_take(rows, kept), name=recording.name)
    return [joined for joined, _ in _join(parts, links)], repairs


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


def join_slices(recordings: list[Recording]) -> tuple[list[Recording], list[str]]:
    """Join the logs that continue each other in time. Also says what was found."""
    parts = list(recordings)
    links: list[Link] = []
    by_end = sorted(range(len(parts)), key=lambda index: parts[index].time_s[-1])
    ends_s = [parts[index].time_s[-1] for index in by_end]
    continued = set()
    for index, recording in enumerate(recordings):
        time_s = recording.time_s[:SEAM_SEARCH]
        slack_s = max(SEAM_S, SEAM_ROWS * (time_s[-1] - time_s[0]) / max(len(time_s) - 1, 1))
        nearest = bisect_left(ends_s, time_s[0] - slack_s)
        seams = [
            (_label(recordings[before], -1) != _label(recording, 0), *seam, before)
            for before in by_end[nearest : nearest + SEAM_SEARCH]
            if before not in continued and (seam := _seam(recordings[before], recording))
        ]
        if seams:
            *_, repeated, before = min(seams)
            parts[index] = _take(recording, slice(repeated, None))
            links.append((before, index, 0.0))
            continued.add(before)
    groups = list(_join(parts, links))
    return [joined for joined, _ in groups], [
        f"{listed(names, 3)} continue each other in time, so they count as one recording. "
        "Only a new exposure, after clean air, counts as a repeat."
        for _, names in groups
        if len(names) > 1
    ]


def _label(recording: Recording, row: int) -> str:
    return (*recording.label_names, "")[int(recording.labels[row])]


def _seam(before: Recording, after: Recording) -> tuple[float, int] | None:
    """If the signal runs on from one into the other: its jump, and the rows that both have."""
    time_s, end_s = after.time_s[:SEAM_SEARCH], before.time_s[-1]
    if not before.time_s[0] < time_s[0] or not end_s < time_s[-1]:
        return None
    tail, head = before.values[-SEAM_SEARCH:], after.values[:SEAM_SEARCH]
    if end_s >= time_s[0]:
        same = (time_s == end_s) & ((head == tail[-1]) | np.isnan(head)).all(1)
        if same.any() or end_s > time_s[0]:
            return (0.0, int(same.argmax()) + 1) if same.any() else None
    steps = np.abs(np.vstack([np.diff(tail, axis=0), np.diff(head, axis=0)]))
    jump = np.abs(head[0] - tail[-1])
    if (jump > SEAM_ROWS * np.fmax.reduce(steps)).mean() > 1 - SEAMLESS_SHARE:
        return None
    return float(np.nansum(jump / (np.abs(head[0]) + np.abs(tail[-1]) + 1e-30))), 0


def _join(parts: list[Recording], links: list[Link]) -> Iterator[tuple[Recording, list[str]]]:
    """Each set of linked logs as one recording, and their names."""
    neighbours = defaultdict(list)
    for first, second, offset_s in links:
        neighbours[first].append((second, offset_s))
        neighbours[second].append((first, -offset_s))
    offsets_s: dict[int, float] = {}
    for root, part in enumerate(parts):
        if root in offsets_s or not len(part.time_s):
            continue
        members, offsets_s[root] = [root], 0.0
        for member in members:  # grows as it is walked
            for other, offset_s in neighbours[member]:
                if other not in offsets_s:
                    offsets_s[other] = offsets_s[member] + offset_s
                    members.append(other)
        if len(members) > 1:
            part = _concatenate(
                [replace(parts[at], time_s=parts[at].time_s + offsets_s[at]) for at in members]
            )
            part = _take(part, np.argsort(part.time_s, kind="stable"))
        yield part, [parts[member].name for member in sorted(members)]


def _take(recording: Recording, rows: Array | slice) -> Recording:
    columns = vars(recording).items()
    return replace(recording, **{n: c[rows] for n, c in columns if isinstance(c, np.ndarray)})  # type: ignore[arg-type]


def _concatenate(parts: Sequence[Recording]) -> Recording:
    """The rows of all, under the first one's name."""
    edges = [0, *accumulate(len(part.time_s) for part in parts)]
    labels, samples = np.full((2, edges[-1]), UNLABELLED, np.int32)
    amounts = np.full(edges[-1], np.nan)
    label_codes: dict[str, int] = {}
    sample_codes: dict[str, int] = {}

    def recode(names: Sequence[str], codes: dict[str, int]) -> Array:
        return np.array([*(codes.setdefault(name, len(codes)) for name in names), UNLABELLED])

    for part, (start, end) in zip(parts, pairwise(edges), strict=True):
        labels[start:end] = recode(part.label_names, label_codes)[part.labels]
        if part.samples is not None:
            samples[start:end] = recode(part.sample_names, sample_codes)[part.samples]
        if part.amounts is not None:
            amounts[start:end] = part.amounts
    return replace(
        parts[0],
        time_s=np.concatenate([part.time_s for part in parts]),
        values=np.concatenate([part.values for part in parts]),
        labels=labels,
        label_names=tuple(label_codes),
        samples=samples if sample_codes else None,
        sample_names=tuple(sample_codes),
        amounts=None if np.isnan(amounts).all() else amounts,
    )
