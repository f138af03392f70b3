"""Making one recording of several logs."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise

import numpy as np

from enose.formats.recording import UNLABELLED, Recording
from enose.models.weights import Array

Link = tuple[int, int, float]  # two logs, and what to add to the second's clock to get the first's


def join(parts: list[Recording], links: list[Link]) -> Iterator[tuple[Recording, list[str]]]:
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
            part = concatenate(
                [replace(parts[at], time_s=parts[at].time_s + offsets_s[at]) for at in members]
            )
            part = take(part, np.argsort(part.time_s, kind="stable"))
        yield part, [parts[member].name for member in sorted(members)]


def take(recording: Recording, rows: Array | slice) -> Recording:
    columns = vars(recording).items()
    return replace(recording, **{n: c[rows] for n, c in columns if isinstance(c, np.ndarray)})  # type: ignore[arg-type]


def concatenate(parts: Sequence[Recording]) -> Recording:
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
