"""Finding the logs that are slices of one recording, and so no repeats of each other."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from enose.core.frame import AIR
from enose.core.names import listed
from enose.formats.recording import Recording
from enose.models.training.logs.joining import Link, join, take

# A logger loses a few rows, or a few seconds, while it opens its next file.
SEAM_ROWS, SEAM_S = 3, 5.0
# Of the channels, those that must run on at a seam. Two boards may share a clock.
SEAMLESS_SHARE = 0.75
# How many logs that end at about the right time are tried, and how many rows they may overlap.
SEAM_SEARCH = 64
# With no clock to go by: the rows that show how fast a signal moves at a log's end, how much
# closer than to the typical log a seam must be, and the most logs of one odor that are compared.
EDGE_ROWS, CLOSER, MAX_COMPARED = 8, 5.0, 1000


def join_slices(recordings: list[Recording]) -> tuple[list[Recording], list[str]]:
    """Join the logs that continue each other in time. Also says what was found."""
    parts = list(recordings)
    links: list[Link] = []
    by_end = sorted(range(len(parts)), key=lambda index: parts[index].time_s[-1])
    ends_s = [parts[index].time_s[-1] for index in by_end]
    continued, whole = set(), list(map(_holds_whole_exposures, recordings))
    for index, recording in enumerate(recordings):
        time_s = recording.time_s[:SEAM_SEARCH]
        slack_s = max(SEAM_S, SEAM_ROWS * (time_s[-1] - time_s[0]) / max(len(time_s) - 1, 1))
        nearest = bisect_left(ends_s, time_s[0] - slack_s)
        seams = [
            (_label(recordings[before], -1) != _label(recording, 0), *seam, before)
            for before in by_end[nearest : nearest + SEAM_SEARCH]
            if before not in continued
            and not (whole[before] and whole[index])
            and (seam := _seam(recordings[before], recording))
        ]
        if seams:
            *_, repeated, before = min(seams)
            parts[index] = take(recording, slice(repeated, None))
            links.append((before, index, 0.0))
            continued.add(before)
    links += _seams_without_clock(recordings, {index for link in links for index in link[:2]})
    groups = list(join(parts, links))
    return [joined for joined, _ in groups], [
        f"{listed(names, 3)} continue each other in time, so they count as one recording. "
        "Only a new exposure, after clean air, counts as a repeat."
        for _, names in groups
        if len(names) > 1
    ]


def _holds_whole_exposures(recording: Recording) -> bool:
    """As a round of `enose record` does. Two of those are repeats, even back to back."""
    labels = [label for *_, label in recording.stretches()]
    named = list(filter(None, labels))
    return named[:1] == [AIR] and len(set(named)) > 1 and labels[-1] in ("", AIR)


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


def _seams_without_clock(recordings: list[Recording], linked: set[int]) -> Iterator[Link]:
    """Slices whose times were restarted: inside an odor, one begins just where another ends.

    Among many logs some do so by chance, so it counts only if most of that odor's logs do.
    """
    starting, ending = defaultdict(list), defaultdict(list)
    for index, recording in enumerate(recordings):
        if index not in linked and len(recording.time_s) >= EDGE_ROWS:
            starting[_label(recording, 0)].append(index)
            ending[_label(recording, -1)].append(index)
    for odor in sorted(ending.keys() & starting.keys() - {"", AIR}):
        afters, befores = starting[odor][:MAX_COMPARED], ending[odor][:MAX_COMPARED]
        heads = np.array([recordings[index].values[:EDGE_ROWS] for index in afters])
        head_steps = np.fmax.reduce(np.abs(np.diff(heads, axis=1)), 1)
        jumps = np.empty((len(befores), len(afters)))  # in steps, over the channels that move
        for row, index in enumerate(befores):
            tail = recordings[index].values[-EDGE_ROWS:]
            steps = np.fmax(head_steps, np.fmax.reduce(np.abs(np.diff(tail, axis=0))))
            moving = (steps > 0) & np.isfinite(jump := np.abs(heads[:, 0] - tail[-1]))
            total = np.divide(jump, steps, out=np.zeros_like(jump), where=moving).sum(1)
            jumps[row] = np.where(moving.sum(1) > 1, total / moving.sum(1).clip(1), np.inf)
        limit = min(1.0, np.median(jumps) / CLOSER)
        jumps[np.equal.outer(befores, afters)] = np.inf
        seams = [
            (befores[row], afters[column])
            for row, column in enumerate(jumps.argmin(1))
            if jumps[row, column] < limit and jumps[:, column].argmin() == row
        ]
        if len(seams) >= max(2, len(afters) / 2):
            for before, after in seams:
                time_s = recordings[before].time_s
                yield before, after, 2 * time_s[-1] - time_s[-2] - recordings[after].time_s[0]
