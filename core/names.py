"""Matching channels by name, and naming several things in a message."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple


class ChannelMatch(NamedTuple):
    columns: list[int]  # where each wanted channel is in the source; -1 if it is not
    absent: list[str]  # the needed channels that the source lacks


def match_channels(
    wanted: Sequence[str], source: Sequence[str], needed: Iterable[str] | None = None
) -> ChannelMatch:
    """Find channels in any order and letter case. All are needed unless `needed` names some."""
    index = {name.casefold(): column for column, name in enumerate(source)}
    return ChannelMatch(
        [index.get(name.casefold(), -1) for name in wanted],
        [name for name in (wanted if needed is None else needed) if name.casefold() not in index],
    )


def listed(names: Iterable[str], most: int = 12) -> str:
    """The names as in a sentence: a, b and c. Past `most` of them: a, b and 30 more."""
    items = list(names)
    if len(items) > most:
        items[most - 1 :] = [f"{len(items) - most + 1} more"]
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))
