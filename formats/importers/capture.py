"""What a serial monitor saved of a board's output. The live driver's grammar reads it."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

from enose.formats.faults import shown
from enose.formats.importers.table import Table, named_table, numbered_lines
from enose.formats.lines.grammar import NO_VALUE, BadLine, Grammar, PartOfSample, Shape, number_in
from enose.formats.lines.learning import Printout, learn_printout
from enose.formats.source import Source
from enose.formats.table import headings
from enose.formats.table.blocks import Block, Row
from enose.formats.table.layout import Layout, count_data
from enose.formats.table.numerals import MISSING, is_number

HEAD_LINES = 600
# The Arduino IDE writes `T -> `, PlatformIO `T > `, Tera Term and minicom `[T] `, and some just T.
_STAMP = re.compile(
    r"\[?(?P<time>(?:\d{4}-\d\d-\d\d[ T])?\d\d?:\d\d:\d\d)(?:[.:](?P<fraction>\d+))?"
    r"(?:(?P<mark>\]| -?>|: | - (?=\w)) ?|[ \t](?P<list>(?=[-\d]+(?:\.\d+,|, |,[-\d.]+,)))?)"
)
_COLOURS = re.compile(r"\x1b\[[\d;]*m")
_WORDED_LINE = re.compile(r"\n([^\d\s#+\-.,;|\"][^\n]*)")
_WORD = re.compile(r"[^\W_]")


def read(source: Source, table: Layout | None) -> Table | None:
    """`table` is what the text would be as a table, in which a bad row is an error."""
    if table and table.is_own_form and not source.head.startswith("=~"):
        return None
    lines = source.head.split("\n", HEAD_LINES)[:HEAD_LINES]
    stamps = [stamp for stamp in map(_STAMP.match, lines) if stamp]
    stamped = 2 * len(stamps) > sum(map(bool, lines))
    marked = stamped and 2 * sum(map(_is_a_monitors, stamps)) > len(stamps)
    from_monitor = marked or "PuTTY log" in lines[0]
    may_be_bare = from_monitor or not table or _may_be_bare(source, table)
    if table and not may_be_bare and _is_all_numbers(table):
        return None
    times, bodies = zip(*(_unstamped(line, stamped) for line in lines), strict=True)
    printout = learn_printout(bodies, list(map(_seconds, times)))
    if printout is None:
        return None
    shape, names = printout.shape, list(printout.names)
    from_board = shape.keys or shape.checksum or shape.prefix.endswith((":", "=", ">"))
    if not (from_monitor or from_board) and (
        stamped or not may_be_bare or (table and _is_cut_otherwise(table, shape, lines))
    ):
        return None
    if table and _is_timed(table) and not (from_board or stamped):  # its header may be over units
        names = list(table.names) if len(table.names) == len(names) else names
    if stamped:
        names = [*("board's time" if name.casefold() == "time" else name for name in names), "time"]
    return named_table(names, _rows(source, printout, stamped), decimal=None, restarts=True)


def _is_a_monitors(stamp: re.Match[str]) -> bool:
    """A table may start its rows with a time too, but goes on with the same delimiter."""
    return bool(stamp["mark"]) or stamp["list"] is not None


def _is_timed(table: Layout) -> bool:
    return any(map(headings.is_time, table.names))


def _is_all_numbers(table: Layout) -> bool:
    row = table.rows[-1]
    return bool(table.header) and 2 * count_data(row) > sum(map(bool, row.cells))


def _is_cut_otherwise(table: Layout, shape: Shape, lines: list[str]) -> bool:
    """Whether a table's rules find decimal commas, or that the prefix is one label of several."""
    last = table.rows[-1]
    if shape.prefix:
        alike = (row for row in table.ahead() if len(row.cells) == len(last.cells))
        words = Counter(row.cells[0] for row in alike if row.cells[0][:1].isalpha())
        return sum(count > 2 for count in words.values()) > 1
    commas = table.delimiter == " " and re.search(r"\d,\d", lines[last.line - 1])
    return bool(commas) or count_data(last) > shape.fields


def _may_be_bare(source: Source, table: Layout) -> bool:
    """Whether rows of bare numbers have a board's messages among them, or nothing of a table."""
    if any(map(headings.is_label, table.names)):
        return False
    named_as_table = re.search(r"\.[ct]sv(\.gz)?$", source.path.name.lower())
    if not (named_as_table or _is_timed(table) or table.units):
        return True
    if count_data(table.rows[-1]) > len(table.names) and not _is_timed(table):
        return True  # its header is a line of a banner
    below = "\n" + source.head.split("\n", table.rows[0].line - 1)[-1]
    worded = Block(1, "\n".join(_WORDED_LINE.findall(below)[:HEAD_LINES]))
    rows = table.data_rows(worded, strict=False)
    return any(not count_data(row) and not MISSING.issuperset(row.cells) for row in rows)


def _unstamped(line: str, stamped: bool) -> tuple[str, bytes]:
    stamp = _STAMP.match(line) if stamped else None
    body = _COLOURS.sub("", line[stamp.end() :] if stamp else line)
    time = f"{stamp['time']}.{stamp['fraction'] or 0}" if stamp else ""
    return time, body.encode(errors="surrogateescape")


def _seconds(time: str) -> float:
    """Within the hour, which is enough to see the pauses between lines."""
    return sum(float(part) * 60**power for power, part in enumerate(time.split(":")[:0:-1]))


def _rows(source: Source, printout: Printout, stamped: bool) -> Iterator[Row]:
    shape = printout.shape
    grammar = Grammar(shape)
    # A status of 80 may be followed by one of B0.
    numeric = [
        is_numeric and headings.why_no_channel(name) != "a flag" and name.casefold() != "status"
        for name, is_numeric in zip(printout.names, printout.numeric, strict=True)
    ]
    skipped, first_skipped, started = 0, 0, False
    for number, line in numbered_lines(source):
        time, body = _unstamped(line, stamped)
        try:
            fields = grammar.fields(grammar.unwrap(body), _seconds(time) if shape.keys else 0.0)
            cells = list(map(_cell, fields[shape.counter :], numeric))
            if (stamped and not time) or not any(map(all, zip(cells, numeric, strict=True))):
                raise BadLine("no time or no number")
        except BadLine as error:
            if _WORD.search(body.decode(errors="ignore")):
                skipped += 1
                if not isinstance(error, PartOfSample) and started:
                    first_skipped = first_skipped or number
        else:
            started = True
            for key in sorted(grammar.pairs.keys() - grammar.block.keys):
                if number_in(grammar.pairs[key]):
                    name = shown(key.decode(errors="replace"))
                    source.note(f"left out the key {name}, as the first samples do not all have it")
            source.found_data()
            yield Row(number, [*cells, time] if stamped else cells)
    if skipped := skipped - grammar.block.used_parts:
        where = f", such as line {first_skipped}" if first_skipped else ""
        source.note(f"read as a serial capture; lines with no sample: {skipped:,}{where}")


def _cell(field: bytes, numeric: bool) -> str:
    if not numeric:
        return field.decode(errors="surrogateescape").strip()
    if number := number_in(field):
        return "" if number[-1:] in b"nN" else number.decode()
    if field.strip().lower() in NO_VALUE:
        return ""
    with suppress(UnicodeError):
        if (text := field.decode().strip()) in MISSING or is_number(text):
            return text
    raise BadLine("a field is no number")
