"""One line of text to one sample. Anything doubtful is refused, never guessed at."""

import math
import re
from binascii import crc_hqx
from collections.abc import Sequence

import msgspec

from enose.drivers.config import per_channel
from enose.drivers.device import Sample
from enose.drivers.divider import sensor_ohms
from enose.drivers.lines.config import LinesConfig

MAX_LINE_BYTES = 16384
_SEPARATORS = b",;\t "
_COMMA, _SEMICOLON, _TAB, _COLON, _EQUALS, _UNDERSCORE = b",;\t:=_"
_NO_VALUE = {b"", b"ovf", b"-ovf", b"null"}  # Arduino prints ovf past ±4294967040
_JSON_MARKS = b'{}"'
_PAIR_SEPARATOR = re.compile(rb"[,;\t]")
_KEY_MARK = re.compile(rb"[:=]")
_DIGIT = re.compile(rb"\d")
_decode_numbers = msgspec.json.Decoder(list[float]).decode


class BadLine(Exception):
    """The message says why the line is no sample."""


def checksum(text: bytes) -> bytes:
    """CRC-16/CCITT-FALSE, as four hexadecimal digits."""
    return b"%04X" % crc_hqx(text, 0xFFFF)


class LineParser:
    def __init__(self, config: LinesConfig) -> None:
        self.count = 0  # the counter of the latest line, with `counter`
        self._config = config
        self._prefix = (config.prefix or "").encode()
        self._keys = [key.encode().strip().lower() for key in config.keys or config.channels]
        self._fields = (config.fields or len(config.channels)) + config.counter
        self._columns = [column - 1 for column in config.columns or ()]
        self._scales = per_channel("scale", config.scale, config.channels)
        self._loads_ohms = per_channel("load_ohms", config.load_ohms, config.channels)
        self._across = per_channel("across", config.across, config.channels)
        self._trailing = False
        self._converts = bool(
            config.sentinels or config.range or config.supply or set(self._scales) != {1.0}
        )
        self._plain = not (self._converts or config.keys or config.columns)

    def parse(self, line: bytes) -> tuple[list[float], dict[int, str]]:
        """The values and problems of a Sample, or BadLine."""
        config = self._config
        line = line.strip(b" \r")
        if config.checksum:
            line, _, claimed = line.rpartition(b"*")
            if not line or claimed.upper() != checksum(line):
                raise BadLine("wrong or missing checksum")
        if self._prefix:
            if not line.startswith(self._prefix):
                raise BadLine(f"does not start with {config.prefix}")
            line = line[len(self._prefix) :]
            if line[:1] in _SEPARATORS and self._prefix[-1] not in _SEPARATORS:
                line = line[1:]
        # `in` finds a byte's number several times faster than a string of one byte.
        if self._plain and _COMMA in line and not self._trailing:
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
        keyed = config.keys or (not self._columns and (_COLON in line or _EQUALS in line))
        fields = self._keyed_fields(line) if keyed else self._bare_fields(line)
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

    def _bare_fields(self, line: bytes) -> list[bytes]:
        # One separator a line, commas last, so that a decimal comma is never taken for one.
        if _SEMICOLON in line:
            fields = line.split(b";")
        elif _TAB in line and b",\t" not in line:
            fields = line.split(b"\t")
        else:
            fields = line.split(b"," if _COMMA in line else None)
        # Some boards end each field with a separator. If they lose one, no field is empty.
        trailing = fields[-1:] == [b""] and (self._trailing or len(fields) > self._fields)
        if trailing:
            fields.pop()
        if len(fields) != self._fields or not line:
            raise BadLine(f"{len(fields)} fields where {self._fields} are expected")
        self._trailing = trailing
        return fields

    def _keyed_fields(self, line: bytes) -> list[bytes]:
        pairs: dict[bytes, bytes] = {}
        for part in _PAIR_SEPARATOR.split(line.translate(None, _JSON_MARKS).lower()):
            # Between two marks stand a value, a space and the next key, which may have spaces.
            key, *pieces = _KEY_MARK.split(part)
            for piece in pieces:
                if key.strip() and key.strip() in pairs:
                    raise BadLine("a key comes twice")
                value, _, following = piece.strip().partition(b" ")
                pairs[key.strip()], key = value, following
            # What remains may be a unit, but with a digit it is a piece of a number.
            if _DIGIT.search(key):
                raise BadLine("a number has no key")
        try:
            fields = [pairs[key] for key in self._keys]
        except KeyError as error:
            raise BadLine(f"no key {error.args[0].decode()}") from None
        return [next(iter(pairs.values())), *fields] if self._config.counter else fields

    def _convert(self, index: int, field: bytes) -> float | str:
        config = self._config
        try:
            value = float(field.replace(b"_", b"?"))
        except ValueError:
            if field.strip().lower() in _NO_VALUE:
                return "invalid"
            raise BadLine(f"the field of {config.channels[index]} is no number") from None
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
        value *= self._scales[index]
        return value if math.isfinite(value) else "invalid"


def protocol_line(count: int, values: Sequence[float]) -> bytes:
    """A line of our own protocol, as deploy/arduino sends it."""
    text = b"ENOSE,%d,%b" % (count, b",".join(b"%.2f" % value for value in values))
    return b"%b*%b\r\n" % (text, checksum(text))
