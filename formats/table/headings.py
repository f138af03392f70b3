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
_CLOCK |= {"uptime", "clock", "millis", "micros", "seconds", "minutes", "hours", "rtc", "runtime"}
_BESIDE_CLOCK = {"t", "ts", "stamp", "utc", "local", "iso", "in", "of", "since", "start", *_UNITS}
_LABEL = {"label", "labels", "class", "odor", "odour", "smell", "substance", "analyte", "target"}
_LABEL |= {"gas type", "gas_type"}
_PHASE = {"flag", "phase", "stage", "state", "mode", "tag", "marker", "event", "category"}
_PHASE |= {"label", "class", "exposure", "alarm", "button"}
_HOUSEKEEPING = {"battery", "batt", "bat", "vbat", "vbatt", "vcc", "vdd", "vsys", "supply", "rssi"}
_HOUSEKEEPING |= {"flags", "status", "counter", "seq", "sequence", "therm", "thermistor", "unnamed"}
_HOUSEKEEPING |= {"valve", "pump", "checksum", "crc", "note", "notes", "comment", "comments"}
_HOUSEKEEPING |= {"fan", "pwm", "duty", "relay", "rpm", "servo", "heap", "linkquality", "wifi"}
_OTHER_QUANTITIES = {
    "a flow rate": {"flow", "flowrate", "airflow", "mfc", "sccm", "slm", "slpm", "lpm"},
    "a position": {
        "position",
        "pos",
        "latitude",
        "longitude",
        "lat",
        "lon",
        "lng",
        "gps",
        "waypoint",
    },
    "a setting": {"set", "setpoint", "nominal", "target", "dose", "dilution"},
    "housekeeping": _HOUSEKEEPING,
}
_PLACE = re.compile(r"([xyz]|alt|altitude|latitude|lat|distance|yaw|heading)( (m|cm|mm|deg))?")
_DOSE = {"conc", "concentration"}
_DOSE_UNITS = {"ppm", "ppb", "ppmv"}
_MEASURED = re.compile(r"voc|co2|mq|tgs|sgp|sensor", re.IGNORECASE)
_HEATER = re.compile(r"heater (volt|temp|power|current).*")
# Home Assistant puts the device's name first, which may be Flow or Clock.
_GAS_ENTITY = re.compile(r"sensor\.\w*_(t?voc|nox|e?co2?|gas|iaq)(_index|_resistance)?(_\d+)?")
_COUNTING = {"n", "i", "no", "nr", "num", "number", "id", "idx", "index", "count", "cnt", "step"}
_COUNTING |= {"sample", "samples", "reading", "measurement", "point", "loop", "iteration", "scan"}
# These count only as a whole heading: voc_index and adc_count are sensors.
_COUNTER = re.compile(
    r"(index|idx|count|cnt|id|row|line|frame|record|packet|step|cycle|run|trial|tick|ticks|number"
    r"|batch|session|experiment|repetition|replicate|sample)"
    r"( (no|nr|num|number|id|index|count))?|(sample|reading|meas) (no|nr|num|number|index|count)"
    r"|.+ id"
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


def is_uptime(heading: str) -> bool:
    return bool({"millis", "micros", "uptime"}.intersection(words(heading)))


def may_be_time(heading: str) -> bool:
    """A name that a thermometer or a sensor could have as well."""
    return heading.casefold() in ("t", "ts", "ms", "sec", "secs")


def is_label(heading: str) -> bool:
    return heading.casefold() in _LABEL


def is_phase(heading: str) -> bool:
    return bool(_PHASE.intersection(words(heading)))


def may_be_counter(heading: str) -> bool:
    """A name that counts rows only if its values rise evenly: NO is also a gas."""
    return heading in ("", "#") or bool(_COUNTING.intersection(words(heading)))


def may_be_position(heading: str) -> bool:
    """Only beside another: a barometer gives an altitude too, and a sensor may be called x."""
    return bool(_PLACE.fullmatch(" ".join(re.findall(r"[^\W_]+", heading.casefold()))))


def may_be_dose(heading: str) -> bool:
    """A concentration, which the values show to be set or measured."""
    return bool((_DOSE | _DOSE_UNITS) & set(words(heading))) and not _MEASURED.search(heading)


def is_dose(heading: str) -> bool:
    found = set(words(heading))
    return bool(found & _DOSE) or found <= _DOSE_UNITS


def why_no_channel(heading: str) -> str | None:
    if _GAS_ENTITY.fullmatch(heading):
        return None
    if is_time(heading) or (_CLOCK - {"seconds", "minutes", "hours"}).intersection(words(heading)):
        return "a clock"
    if is_phase(heading) or is_label(heading):
        return "a flag"
    if _COUNTER.fullmatch(re.sub(r"[\W_]+", " ", heading.casefold()).strip()):
        return "a counter"
    found = words(heading)
    if _HEATER.fullmatch(" ".join(found)):
        return "a setting"
    return next((why for why, told in _OTHER_QUANTITIES.items() if told.intersection(found)), None)
