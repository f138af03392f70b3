"""Cutting a board's lines into the fields of a sample. Anything doubtful is refused."""

import re
from binascii import crc_hqx
from collections import defaultdict, deque
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

NO_VALUE = frozenset([b"", b"ovf", b"-ovf", b"null", b"invalid"])  # Arduino's ovf: past ±2³²
_SEPARATORS = b",;\t "
# `in` finds a byte's number several times faster than a string of one byte.
_COMMA, _SEMICOLON, _TAB, _BAR, _COLON, _EQUALS = b",;\t|:="

# Possessive, or a long run of digits or spaces would take seconds to refuse.
_NUMBER = rb"[-+]?(?:\d++\.?+\d*+|\.\d++)(?:e[-+]?\d++)?|[-+]?(?:nan|inf)"
_UNIT = (
    r"(?:pp[mbt]|[km]?(?:ohms?|Ω|Ω)|m?v|volts?|[hk]?pa|mbar|m?s|m|rh|(?:deg ?|\*)?[cf]"
    r"|(?:%|°|\xb0|º|µ|μ)[^\s\d]*|[a-z]+/[a-z]\S*)"
).encode()
_QUANTITY = re.compile(rb" *+(%b) *+%b? *+" % (_NUMBER, _UNIT), re.IGNORECASE)
_UNIT_BEFORE_KEY = re.compile(rb"%b ++|\S++  ++" % _UNIT, re.IGNORECASE)
_PAIR_SEPARATOR = re.compile(rb"[,;\t|{}]")
_PAIR = re.compile(rb"([^:=]*)[:=] *((?:[-\d]{10}[T ])?\d\d?:\d\d:\d\d\S*|[^ :=]*)|(.+)")
_UNMARKED_KEY = re.compile(rb"(?<![^\s,;|])([A-Za-z][^\s,;|]*+)(?: is)? ++(?=[-+]?\d|invalid|nan)")
# The board's own clock, as in `[1234] LPG: 5`, or Teleplot's `>`.
_BEFORE_KEY = re.compile(rb"^(?:\[[\d. ]++(?:m?s)?\] *+|\d++ ++(?:- )?|>)")
_AFTER_NAME = re.compile(rb" ?\([^()]*+\)$|[ _](?:value|reading|level|raw|concentration|ppm)$")
_TAB_AFTER_KEY = re.compile(rb"(?<=[:=])[ \t]++(?=[-+]?\d)")
_NAME_AND_VALUE = re.compile(rb"^([^,;\t|]++)[,;\t|][ \t]*+(?=[-+]?\d[^,;\t|]*+$)")
_LOOSE_NUMBER = re.compile(rb"(?<![A-Za-z^\d])\d")

# The pause before a sample's first line is the longest. A line of dashes counts as such a pause.
_ASIDE_S = 1.0
_JITTER_S = 0.05
_SAMPLES_TO_REALIGN = 3


class BadLine(Exception):
    """The message says why the line is no sample."""


class PartOfSample(BadLine):
    """The line is kept, and later ones complete its sample."""


class Shape(NamedTuple):
    """What a board's lines look like. With both `keys` and `fields`, either kind is taken."""

    keys: tuple[str, ...] = ()  # of `key: value` pairs, in any letter case
    fields: int = 0  # of a line of bare values, with the counter
    prefix: str = ""
    counter: bool = False  # the first field
    checksum: bool = False
    loose: bool = False  # the keys are only the channels' names, which a board may add to


def checksum(text: bytes) -> bytes:
    """CRC-16/CCITT-FALSE, as four hexadecimal digits."""
    return b"%04X" % crc_hqx(text, 0xFFFF)


def number_in(field: bytes) -> bytes | None:
    """The number without its unit, or None if the field is no quantity."""
    match = _QUANTITY.fullmatch(field)
    return match[1] if match else None


def split_fields(line: bytes) -> list[bytes]:
    if line[:1] + line[-1:] in (b"()", b"[]"):  # as MicroPython prints a tuple or a list
        line = line[1:-1]
    # One separator a line, commas last, so that a decimal comma is never taken for one.
    if _SEMICOLON in line:
        return line.split(b";")
    if _BAR in line:
        return line.strip().removeprefix(b"|").removesuffix(b"|").split(b"|")
    if _TAB in line and b",\t" not in line:
        return line.split(b"\t")
    return line.split(b"," if _COMMA in line else None)


def bare_key(key: bytes) -> bytes:
    return _BEFORE_KEY.sub(b"", key)


def split_pairs(line: bytes) -> list[tuple[bytes, bytes]]:
    """The keys and values of `a: 1 ppm b=2`, `a 1 ppm, b is 2` or a JSON object. Raises BadLine."""
    if _COLON not in line and _EQUALS not in line:
        line = _UNMARKED_KEY.sub(rb"\1:", line)
    elif _TAB in line:
        line = _TAB_AFTER_KEY.sub(b"", line)
    pairs: list[tuple[bytes, bytes]] = []
    for part in _PAIR_SEPARATOR.split(line.replace(b'"', b"")):
        for place, (key, value, rest) in enumerate(_PAIR.findall(part)):
            key = key.strip()
            # Between two values stand the first one's unit and a key, which may have spaces.
            if place and (unit := _UNIT_BEFORE_KEY.match(key)):
                key = key[unit.end() :]
            if key:
                pairs.append((key, value))
            elif place and value and pairs and pairs[-1][1][:1].isalpha():
                pairs[-1] = (pairs[-1][1], value)  # a tag came first, as in `gas: mq2=412`
            elif _LOOSE_NUMBER.search(rest):
                raise BadLine("a number has no key")
            elif place and pairs and pairs[-1][1].isalpha() and not number_in(pairs[-1][1]):
                pairs[-1] = (pairs[-1][0], pairs[-1][1] + rest.rstrip())  # as in `label: green tea`
    return pairs


class Grammar:
    """Reads the lines of one board, in the order in which it printed them."""

    def __init__(self, shape: Shape) -> None:
        self.trailing = False  # the board ends each field with a separator
        self.block = Block([key.encode().strip().lower() for key in shape.keys])
        self.pairs: dict[bytes, bytes] = {}  # all of the latest sample, whether asked for or not
        self._shape = shape
        self._spellings: dict[bytes, set[bytes]] = defaultdict(set)
        self._prefix = shape.prefix.encode()

    def unwrap(self, line: bytes) -> bytes:
        """The line without its end, its checksum and its prefix."""
        line = line.strip(b" \r")
        if self._shape.checksum:
            line, _, claimed = line.rpartition(b"*")
            if not line or claimed.upper() != checksum(line):
                raise BadLine("wrong or missing checksum")
        if self._prefix:
            if not line.startswith(self._prefix):
                raise BadLine(f"does not start with {self._shape.prefix}")
            line = line[len(self._prefix) :]
            if line[:1] in _SEPARATORS and self._prefix[-1] not in _SEPARATORS:
                line = line[1:]
        return line

    def fields(self, line: bytes, now_s: float = 0.0) -> list[bytes]:
        """The sample that an unwrapped line gives or completes, with any counter first."""
        shape = self._shape
        if shape.keys and (not shape.fields or _COLON in line or _EQUALS in line):
            return self._keyed(split_pairs(line), now_s)
        if shape.keys and line[:1].isalpha():
            pairs = []
            with suppress(BadLine):  # as for `nan 1 2`
                pairs = split_pairs(_NAME_AND_VALUE.sub(rb"\1:", line))
            if any(key.lower() in self.block.keys for key, _ in pairs):
                return self._keyed(pairs, now_s)
        self.block.pass_aside()
        return self._bare(line)

    def _bare(self, line: bytes) -> list[bytes]:
        fields, expected = split_fields(line), self._shape.fields
        # If a board that ends each field with a separator loses one, no field is empty.
        trailing = fields[-1:] == [b""] and (self.trailing or len(fields) > expected)
        if trailing:
            fields.pop()
        if len(fields) != expected or not line:
            raise BadLine(f"{len(fields)} fields where {expected} are expected")
        self.trailing = trailing
        return fields

    def _keyed(self, pairs: list[tuple[bytes, bytes]], now_s: float) -> list[bytes]:
        values = {self._own_key(key.lower()): value for key, value in pairs}
        if len(values) < len(pairs):
            raise BadLine("a key comes twice")
        values = self.pairs = self.block.add(values, now_s)
        fields = [values[key] for key in self.block.keys]
        return [next(iter(values.values())), *fields] if self._shape.counter else fields

    def _own_key(self, key: bytes) -> bytes:
        """`LPG (ppm)` or `LPG value` stands for `LPG`, once it has come again with no rival."""
        own = self.block.keys
        key = key if key in own else bare_key(key)
        name = key if key in own else _AFTER_NAME.sub(b"", key)
        if not self._shape.loose or name not in own:
            return key
        seen = self._spellings[name]
        alone = seen == {key}
        if len(seen) < 2:
            seen.add(key)
        return name if alone else key


class Block:
    """Gathers a sample that is printed over several lines, as with one sensor a line."""

    def __init__(self, keys: Sequence[bytes]) -> None:
        self.keys = dict.fromkeys(keys)
        self.first = keys[0] if keys else b""  # starts a sample, until the pauses show another
        self.used_parts = 0  # lines that raised PartOfSample, and did end in a sample
        self._lines = 0
        self._values: dict[bytes, bytes] = {}
        self._pauses_s: dict[bytes, float] = {}  # before each key's line
        self._latest_s = -float("inf")
        self._likely_firsts: deque[bytes] = deque(maxlen=_SAMPLES_TO_REALIGN)
        self._one_line = False  # a whole sample came on one line, so parts are torn lines

    def forget(self) -> None:
        """After a silence or a reset, the next lines owe nothing to the last ones."""
        self._values, self._one_line = {}, False

    def pass_aside(self) -> None:
        self._latest_s -= _ASIDE_S

    def add(self, values: dict[bytes, bytes], now_s: float) -> dict[bytes, bytes]:
        """The whole sample. Raises PartOfSample until then, and BadLine if a key stays away."""
        own = [key for key in values if key in self.keys]
        if len(own) == len(self.keys):
            self._one_line = True
            return values
        if not own or self._one_line:
            self.pass_aside()
            raise self._lack(values)
        self._pauses_s[own[0]], self._latest_s = now_s - self._latest_s, now_s
        before = self._values
        repeated = any(key in before for key in own)
        fresh = repeated or self.first in own or not before
        self._values, self._lines = (values, 1) if fresh else (before | values, self._lines + 1)
        if repeated:
            raise self._lack(before)
        whole = self._values
        if not self.keys.keys() <= whole.keys():
            raise PartOfSample("the sample goes on in the next lines")
        self.used_parts += self._lines - 1
        self._values = {}
        self._realign()
        return whole

    def _realign(self) -> None:
        pauses_s = self._pauses_s
        longest = max(pauses_s, key=pauses_s.__getitem__)
        clear = pauses_s[longest] > 2 * pauses_s.get(self.first, 0.0) + _JITTER_S
        self._likely_firsts.append(longest if clear else self.first)
        if self._likely_firsts.count(longest) == _SAMPLES_TO_REALIGN:
            self.first = longest

    def _lack(self, values: dict[bytes, bytes]) -> BadLine:
        return BadLine(f"no key {next(key for key in self.keys if key not in values).decode()}")
