"""One sample of every channel."""

import re
from collections.abc import Sequence
from typing import NamedTuple

AIR = "air"
LOG_COLUMNS = ("time", "label", "sample", "amount")  # so no channel has such a name

_CONTEXT_WORD = re.compile(
    r"(?<![a-z])(temp[cf]?|temperature|hum|humd|humid|humidity|rh|dew ?point"
    r"|press?|pressure|altitude)(?![a-z])"
)
_CAMEL_JOINT = re.compile(r"(?<=[a-z])(?=[A-Z])")


class Frame(NamedTuple):
    time_s: float  # monotonic when live, the log's own in replay
    values: Sequence[float]  # in the source's channel order; NaN is a missing sample


def is_context(channel: str) -> bool:
    """Whether the name says that a channel measures the weather and not a gas."""
    return _CONTEXT_WORD.search(_CAMEL_JOINT.sub(" ", channel).casefold()) is not None


def is_date(time_s: float) -> bool:
    """Whether a time is UNIX time, and does not count from the start of a log."""
    return 1e9 < time_s < 1e10


def scan_channels(steps: int = 10) -> tuple[str, ...]:
    """A BME68x's gas resistance at each step of its heater profile, live or from Bosch's files."""
    return tuple(f"gas{step}" for step in range(steps))
