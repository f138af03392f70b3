"""What a check of `enose doctor` reports."""

from collections.abc import Iterator
from typing import Literal, NamedTuple


class Finding(NamedTuple):
    level: Literal["ok", "warn", "fail"]
    subject: str
    text: str
    fix: str = ""
    lines: tuple[str, ...] = ()  # evidence, shown as it is


Findings = Iterator[Finding]
