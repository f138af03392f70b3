"""A board's lines to samples, as its configuration says. Anything doubtful is refused."""

import math
from collections.abc import Sequence
from typing import Any

import msgspec

from enose.core.frame import LOG_COLUMNS
from enose.drivers.config import per_channel
from enose.drivers.device import Sample
from enose.drivers.divider import sensor_ohms
from enose.drivers.lines.config import LinesConfig
from enose.formats.lines.grammar import NO_VALUE, BadLine, Grammar, Shape, checksum, number_in
from enose.formats.lines.learning import learn_printout
from enose.formats.table import headings

MAX_LINE_BYTES = 16384
_COMMA, _UNDERSCORE = b",_"
_decode_numbers = msgspec.json.Decoder(list[float]).decode


class LineParser:
    def __init__(self, config: LinesConfig) -> None:
        self.count = 0  # the counter of the latest line, with `counter`
        self._config = config
        self._fields = (config.fields or len(config.channels)) + config.counter
        keys = () if config.columns else config.keys or config.channels
        fields = 0 if config.keys else self._fields
        shape = Shape(keys, fields, config.prefix or "", config.counter, config.checksum)
        self.grammar = Grammar(shape._replace(loose=not config.keys))
        self._columns = [column - 1 for column in config.columns or ()]
        self._scales = per_channel("scale", config.scale, config.channels)
        self._loads_ohms = per_channel("load_ohms", config.load_ohms, config.channels)
        self._across = per_channel("across", config.across, config.channels)
        self._converts = bool(
            config.sentinels or config.range or config.supply or set(self._scales) != {1.0}
        )
        self._plain = not (self._converts or config.keys or config.columns)

    def parse(self, line: bytes, now_s: float = 0.0) -> tuple[list[float], dict[int, str]]:
        """The values and problems of a Sample, or BadLine."""
        config = self._config
        line = self.grammar.unwrap(line)
        # `in` finds a byte's number several times faster than a string of one byte.
        if self._plain and _COMMA in line and not self.grammar.trailing:
            try:  # the usual line is a JSON list but for its brackets, and that is twice as fast
                values = _decode_numbers(b"[%b]" % line)
            except msgspec.DecodeError:
                pass
            else:
                if len(values) == self._fields and not config.counter:
                    return values, {}
                if len(values) == self._fields and values[0].is_integer():
                    self.count = int(values.pop(0))
                    return values, {}
        fields = self.grammar.fields(line, now_s)
        if config.counter:
            counter = fields.pop(0).strip()
            if not counter.removeprefix(b"-").isdigit() or len(counter) > 20:
                raise BadLine("the first field is no counter")
            self.count = int(counter)
        if self._columns:
            fields = [fields[column] for column in self._columns]
        if not self._converts and _UNDERSCORE not in line:  # float() would take "1_0"
            try:
                values = list(map(float, fields))
                if math.isfinite(sum(values)):
                    return values, {}
            except ValueError:
                pass
        return Sample.of(map(self._convert, range(len(fields)), fields))

    def _convert(self, index: int, field: bytes) -> float | str:
        config = self._config
        try:
            value = float(field.replace(b"_", b"?"))
        except ValueError:
            if field.strip().lower() in NO_VALUE:
                return "invalid"
            if (number := number_in(field)) is None:
                raise BadLine(f"the field of {config.channels[index]} is no number") from None
            value = float(number)
        if value in config.sentinels or not math.isfinite(value):
            return "invalid"
        if config.range and not config.range[0] <= value <= config.range[1]:
            return "out of range"
        load_ohms = self._loads_ohms[index]
        if load_ohms and config.supply:
            ohms = sensor_ohms(value, config.supply, load_ohms, self._across[index])
            if isinstance(ohms, str):
                return ohms
            value = ohms
        return value * self._scales[index]


def learn(lines: Sequence[bytes]) -> dict[str, Any] | None:
    """The keys of a LinesConfig that reads such lines. None if they hold no samples."""
    printout = learn_printout(lines)
    if printout is None:
        return None
    shape, names, numeric, clocked = printout
    places = [
        place
        for place, name in enumerate(names)
        if numeric[place]
        and (place or name or not clocked)
        and not headings.why_no_channel(name)
        and name.casefold() not in LOG_COLUMNS
    ]
    found = {
        "channels": [names[place] or f"column{place + 1}" for place in places],
        "prefix": shape.prefix,
        "counter": shape.counter,
        "checksum": shape.checksum,
    }
    if not shape.keys and len(places) < len(names):
        found |= {"columns": [place + 1 for place in places], "fields": len(names)}
    return {key: value for key, value in found.items() if value} if places else None


def protocol_line(count: int, values: Sequence[float]) -> bytes:
    """A line of our own protocol, as deploy/arduino sends it."""
    text = b"ENOSE,%d,%b" % (count, b",".join(b"%.2f" % value for value in values))
    return b"%b*%b\r\n" % (text, checksum(text))
