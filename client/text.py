"""Messages as text for a terminal."""

from __future__ import annotations

import time

TYPE_CHECKING = False  # see connection.py
if TYPE_CHECKING:
    from typing import Any

LISTED_NAMES = 6


def printable(text: str) -> str:
    """A name from a log must not move the cursor, or start a new line or field."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def clock(time_s: float, *, with_day: bool = False, tenths: bool = False, unit: str = " s") -> str:
    """The local time, or the seconds since the start of a log that has no dates."""
    from enose.core.frame import is_date  # it imports `typing`, which `enose query` does without

    if not is_date(time_s):
        return f"{time_s:.1f}{unit}"
    text = time.strftime("%Y-%m-%d %H:%M:%S" if with_day else "%H:%M:%S", time.localtime(time_s))
    return f"{text}.{int(time_s % 1 * 10)}" if tenths else text


def duration(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    if minutes >= 60:
        return f"{minutes // 60} h {minutes % 60:02} min"
    return f"{minutes} min {rest:02} s" if minutes else f"{rest} s"


def describe_faults(faults: dict[str, str]) -> str:
    """Such as `mox: absent; p3, p7: stuck`."""
    by_reason: dict[str, list[str]] = {}
    for name, reason in faults.items():
        by_reason.setdefault(reason, []).append(name)
    for names in by_reason.values():
        if len(names) > LISTED_NAMES:
            names[LISTED_NAMES - 1 :] = [f"{len(names) - LISTED_NAMES + 1} more"]
    return "; ".join(f"{', '.join(names)}: {reason}" for reason, names in by_reason.items())


def describe_reading(reading: dict[str, Any]) -> str:
    """The odor or else the state, then the confidence, the intensity, faults and any note."""
    text = reading["odor"] or reading["state"]
    if reading["state"] in ("air", "odor"):
        text += f" {reading['confidence']:.0%}{_amount(reading)}"
    if reading.get("detected") is not None:
        text += f"  intensity {reading['intensity']:.1f}" + ", detected" * reading["detected"]
    if reading["faults"]:
        text += f"  ({describe_faults(reading['faults'])})"
    if reading.get("note"):
        text += f"  {reading['note']}"
    return printable(text)


def describe_verdict(verdict: dict[str, Any]) -> str:
    if verdict["state"] == "unknown":
        return f"unknown ({verdict['note']})"
    # Rounding must not claim certainty.
    confidence = min(verdict["confidence"], 0.99)
    return f"{verdict['odor'] or verdict['state']} {confidence:.0%}{_amount(verdict)}"


def _amount(message: dict[str, Any]) -> str:
    """Two digits, as it is an estimate."""
    amount = message.get("amount")
    return "" if amount is None else f"  amount {float(f'{amount:.2g}'):g}"
