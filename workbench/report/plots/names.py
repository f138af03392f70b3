"""Names that are short enough for a plot, and still tell their owners apart."""

import re
from collections.abc import Iterable

from enose.client.text import printable

LONGEST = 24  # letters: beside more, a phone has no room for the plot
_START = 7  # letters: names that agree this far are taken for a series


def shortened(names: Iterable[str]) -> dict[str, str]:
    """A long name loses what it shares with those that start alike, and then its middle."""
    texts = {name: printable(name) for name in names}
    short: dict[str, str] = {}
    # Those that fit go first, so that none of them gets a number.
    for name, text in sorted(texts.items(), key=lambda item: len(item[1]) > LONGEST):
        if len(text) > LONGEST:
            alike = [t for t in texts.values() if t[:_START] == text[:_START] and len(t) > LONGEST]
            text = _without_shared_words(text, alike) if len(alike) > 1 else text
        if len(text) > LONGEST:
            text = f"{text[: LONGEST - 9]}…{text[-8:]}"
        short[name] = f"{text} ({len(short) + 1})" if text in short.values() else text
    return short


def _without_shared_words(text: str, alike: list[str]) -> str:
    words = re.compile(r"[^\s_/-]+[\s_/-]*").findall
    shared = set.intersection(*(set(words(other)) for other in alike))
    first, *rest = words(text) or [text]
    return re.sub(r"\s*…+", "…", first + "".join("…" if word in shared else word for word in rest))
