"""What a column's heading says about it."""

import re
from functools import lru_cache

_UNITS = {
    word: unit
    for unit, words in {
        "ns": "ns nanos nanoseconds",
        "us": "us μs micros microseconds",
        "ms": "ms msec millis milliseconds",
        "s": "s sec secs second seconds",
        "min": "min mins minute minutes",
        "h": "h hr hrs hour hours",
        "d": "d day days",
    }.items()
    for word in words.split()
}
_CLOCK = {"time", "timestamp", "datetime", "date", "elapsed", "epoch", "unix", "unixtime"}
_CLOCK |= {"uptime", "clock", "millis", "micros", "seconds", "minutes", "hours"}
_BESIDE_CLOCK = {"t", "ts", "stamp", "utc", "local", "iso", "in", "of", "since", "start", *_UNITS}
_LABEL = {"label", "labels", "class", "odor", "odour", "smell", "substance", "analyte", "target"}
_PHASE = {"flag", "phase", "stage", "state", "mode"}
_HOUSEKEEPING = {"battery", "batt", "bat", "vbat", "vbatt", "vcc", "vdd", "vsys", "supply", "rssi"}
_HOUSEKEEPING |= {"flags", "status", "counter", "seq", "sequence", "therm", "thermistor", "unnamed"}
_HOUSEKEEPING |= {"valve", "pump", "checksum", "crc", "note", "notes", "comment", "comments"}
# These count only as a whole heading: voc_index and adc_count are sensors.
_COUNTER = re.compile(
    r"(index|idx|count|cnt|id|row|line|frame|record|packet|step|cycle|run|trial|tick|ticks|number)"
    r"( (no|nr|num|number|id|index|count))?|(sample|reading) (no|nr|num|number|index|count)"
)


@lru_cache(maxsize=4096)
def words(heading: str) -> tuple[str, ...]:
    return tuple(re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading).casefold()))


def time_unit(heading: str) -> str | None:
    return next((_UNITS[word] for word in words(heading) if word in _UNITS), None)


def is_time(heading: str) -> bool:
    found = set(words(heading))
    short = "t" in found and time_unit(heading) is not None
    return (short or bool(found & _CLOCK)) and found <= _CLOCK | _BESIDE_CLOCK


def may_be_time(heading: str) -> bool:
    """A name that a thermometer or a sensor could have as well."""
    return heading.casefold() in ("t", "ts", "ms", "sec", "secs")


def is_label(heading: str) -> bool:
    return heading.casefold() in _LABEL


def is_phase(heading: str) -> bool:
    return bool(_PHASE.intersection(words(heading)))


def may_be_counter(heading: str) -> bool:
    """A name that counts rows only if its values rise evenly: NO is also a gas."""
    return heading.casefold() in ("", "#", "n", "i", "no", "no.", "nr", "nr.", "sample")


def why_no_channel(heading: str) -> str | None:
    if is_time(heading) or {"time", "timestamp", "date"}.intersection(words(heading)):
        return "a clock"
    if is_phase(heading):
        return "a flag"
    if _COUNTER.fullmatch(re.sub(r"[\W_]+", " ", heading.casefold()).strip()):
        return "a counter"
    return "housekeeping" if _HOUSEKEEPING.intersection(words(heading)) else None
