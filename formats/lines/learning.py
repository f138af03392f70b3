"""Finding the shape of a board's lines from some of them. Its samples are what it repeats."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple

from enose.formats.lines.grammar import (
    NO_VALUE,
    BadLine,
    Grammar,
    Shape,
    bare_key,
    checksum,
    number_in,
    split_fields,
    split_pairs,
)

_PREFIX = re.compile(rb"[A-Za-z$][A-Za-z_ ]{0,40}[:=>]|[A-Za-z$]\w{0,40}(?=[,;\t ])")
_KEY = re.compile(r"[^\W\d].{0,99}|\[[^\W\d].{0,98}")
_SENTENCE = re.compile(rb"[.!?]$|:|(^| )[\d.]+ [a-z]")
_COUNTDOWN_LINES = 10  # for fewer, a sensor too may fall by one each time
_LINES_PER_SAMPLE_LINE = 4  # at most: dashes, a title and an empty line may come with each


class Printout(NamedTuple):
    shape: Shape
    names: tuple[str, ...]  # per field after the counter: its key or heading, or ""
    numeric: tuple[bool, ...]  # likewise
    clocked: bool  # the first of them rises evenly, as millis() does


def learn_printout(lines: Sequence[bytes], times_s: Sequence[float] = ()) -> Printout | None:
    """None if no kind of line with numbers repeats, as at a wrong baud rate."""
    stripped = [line.strip(b" \r\n") for line in lines]
    summed = [line[:-5] for line in stripped if line[-5:].upper() == b"*" + checksum(line[:-5])]
    bodies = summed if len(summed) > 1 else [line for line in stripped if line]
    paired, bare = [], []
    for line in bodies:
        if pairs := _pairs(line):
            paired.append(pairs)
        else:
            bare.append(line)
    keys, keyed_lines = _repeated_keys(_without_countdowns(paired))
    shape, bare_lines = _usual_fields(bare)
    shape = Shape(keys) if keyed_lines > bare_lines else shape
    if not (shape.keys or shape.fields):
        return None
    shape = shape._replace(checksum=len(summed) > 1)
    grammar, samples = Grammar(shape), {}
    for place, line in enumerate(stripped):
        with suppress(BadLine):
            fields = grammar.fields(grammar.unwrap(line), times_s[place] if times_s else 0.0)
            if any(map(_is_value, fields)):
                samples[place] = fields
    since_first = sum(map(bool, stripped[min(samples, default=0) :]))
    if len(samples) < 2 or max(keyed_lines, bare_lines) * _LINES_PER_SAMPLE_LINE < since_first:
        return None
    columns = list(zip(*samples.values(), strict=True))
    if shape.keys:
        # The lines may have begun in the middle of a sample.
        turn = list(grammar.block.keys).index(grammar.block.first)
        names, columns = keys[turn:] + keys[:turn], columns[turn:] + columns[:turn]
        shape = shape._replace(keys=names)
    else:
        shape = shape._replace(counter=bool(shape.prefix) and _counts(columns[0]))
        names = _headings(stripped, min(samples), shape)[shape.counter :]
    numeric = tuple(map(_holds_numbers, columns[shape.counter :]))
    return Printout(shape, names, numeric, _ticks(columns[shape.counter])) if any(numeric) else None


def _is_value(field: bytes) -> bool:
    return number_in(field.replace(b",", b".")) is not None


def _holds_numbers(column: Sequence[bytes]) -> bool:
    filled = [field for field in column if field.strip().lower() not in NO_VALUE]
    return 10 * sum(map(_is_value, filled)) >= 7 * len(filled)


def _steps(column: Sequence[bytes]) -> list[int]:
    counts = [int(field) for field in column if field.strip().isdigit() and len(field) < 20]
    return [after - before for before, after in pairwise(counts)]


def _counts(column: Sequence[bytes]) -> bool:
    return 10 * _steps(column).count(1) >= 8 * (len(column) - 1)


def _counts_down(column: Sequence[bytes]) -> bool:
    return len(column) >= _COUNTDOWN_LINES and _counts(column[::-1])


def _ticks(column: Sequence[bytes]) -> bool:
    steps = _steps(column)
    return len(steps) >= 3 and 0 < max(steps) <= 1.1 * min(steps)


def _pairs(line: bytes) -> dict[str, bytes]:
    """A line's pairs, less those whose key could not be a name."""
    try:
        found = ((bare_key(key), value) for key, value in split_pairs(line))
        pairs = {key.decode(): value for key, value in found if value or key.lower() == b"label"}
    except (BadLine, UnicodeDecodeError):
        return {}
    return {key: value for key, value in pairs.items() if _KEY.fullmatch(key) and key.isprintable()}


def _without_countdowns(lines: list[dict[str, bytes]]) -> list[dict[str, bytes]]:
    """A sketch may count the seconds of its warm-up, for longer than it then measures."""
    alone = defaultdict(list)
    for pairs in lines:
        if len(pairs) == 1:
            ((key, value),) = pairs.items()
            alone[key].append(number_in(value) or b"")
    counted = {key for key, column in alone.items() if _counts_down(column)}
    return [pairs for pairs in lines if not counted.issuperset(pairs)]


def _repeated_keys(lines: list[dict[str, bytes]]) -> tuple[tuple[str, ...], int]:
    """The keys that come about equally often and give the most values, and their lines' count."""
    counts = Counter(key for pairs in lines for key in pairs)
    numeric = {key for pairs in lines for key, value in pairs.items() if _is_value(value)}
    groups = [
        [key for key, count in counts.items() if max(2, 0.8 * most - 1) <= count <= most]
        for most in set(counts.values())
    ]
    keys = max(
        groups,
        key=lambda group: (sum(counts[key] for key in numeric.intersection(group)), len(group)),
        default=[],
    )
    if not numeric.intersection(keys) or len({key.lower() for key in keys}) < len(keys):
        return (), 0
    whole = next((pairs for pairs in lines if pairs.keys() >= set(keys)), keys)
    chosen = set(keys)
    return tuple(key for key in whole if key in chosen), sum(bool(chosen & p.keys()) for p in lines)


def _usual_fields(lines: list[bytes]) -> tuple[Shape, int]:
    """The commonest shape of the lines of bare numbers, and their count."""
    prefixes: dict[int, Counter[bytes]] = defaultdict(Counter)  # by the number of fields
    for line in lines:
        word = _PREFIX.match(line)
        prefix = word[0] if word and not _is_value(word[0]) and word[0] not in NO_VALUE else b""
        fields = split_fields(line[len(prefix) :].lstrip(b",;\t ") if prefix else line)
        if fields[-1:] == [b""]:
            fields.pop()
        if 2 * sum(map(_is_value, fields)) >= max(1, len(fields)):
            prefixes[len(fields)][prefix] += 1
    if not prefixes:
        return Shape(), 0
    width = max(prefixes, key=lambda width: (prefixes[width].total(), width))
    (prefix, count), *others = prefixes[width].most_common()
    if prefix and others and others[0][0] and others[0][1] > 1:  # words that vary are labels
        return Shape(fields=width + 1), prefixes[width].total()
    if prefix and any(_is_header(split_fields(line), width + 1) for line in lines[:1]):
        return Shape(fields=width + 1), count
    return Shape(fields=width, prefix=prefix.decode()), count


def _is_header(cells: list[bytes], width: int) -> bool:
    names = {cell.strip().lower() for cell in cells[:width]}
    worded = all(name and not _is_value(name) and not _SENTENCE.search(name) for name in names)
    return worded and len(names) == width and not b"".join(cells[width:]).strip()


def _headings(lines: list[bytes], first_sample: int, shape: Shape) -> tuple[str, ...]:
    """The header nearest above the first sample, or else the first one below it."""
    marks = [mark for mark in b";|\t," if mark in lines[first_sample]][:1]
    for line in [*reversed(lines[:first_sample]), *lines[first_sample:]]:
        cells = split_fields(line.removeprefix(shape.prefix.encode()).lstrip(b"#, "))
        if shape.fields > 1 and all(mark in line for mark in marks):
            names = tuple(cell.strip().decode(errors="replace") for cell in cells[: shape.fields])
            if _is_header(cells, shape.fields) and all(map(str.isprintable, names)):
                return names
    return ("",) * shape.fields
