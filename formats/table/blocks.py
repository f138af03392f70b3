"""A log's text, in blocks of whole lines of a bounded size."""

import csv
import gzip
import io
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, TextIO

from enose.formats.faults import BadLog

MAX_LINE_LENGTH = 65_536
MAX_TRAILING_NULS = 64 << 20
BLOCK_LENGTH = 1 << 19

_SAVE_AS_CSV = 'save it as "CSV UTF-8"'


class Row(NamedTuple):
    line: int
    cells: list[str]


class Block(NamedTuple):
    first_line: int
    text: str  # whole lines
    tail: str = ""  # what follows the file's last line end; a run of NULs is cut to one

    def rows(self, delimiter: str, strict: bool = True) -> Iterator[Row]:
        """The rows that are not empty, with their cells stripped."""
        lines = io.StringIO(self.text)
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)
        line = self.first_line
        try:
            for raw in reader:
                cells = [cell.strip() for cell in raw]
                if any(cells):
                    if delimiter == " " and not cells[-1]:
                        cells.pop()
                    yield Row(line, cells)
                line = self.first_line + reader.line_num
        except csv.Error:
            raise BadLog('a quote (") is left open or has text after it; fix it', line) from None


def read_blocks(path: Path) -> Iterator[Block]:
    """Read a file or a pipe once, through gzip if its first bytes say so."""
    with path.open("rb") as file:
        start = file.peek(4)
        if start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
            raise BadLog(f"this is a workbook or a zip archive; {_SAVE_AS_CSV}")
        binary = gzip.GzipFile(fileobj=file) if start.startswith(b"\x1f\x8b") else file
        # Bad bytes pass here, so that their line can be named and a torn last line dropped.
        with io.TextIOWrapper(binary, encoding="utf-8-sig", errors="surrogateescape") as text:
            try:
                yield from _blocks(text)
            except (EOFError, zlib.error, gzip.BadGzipFile):
                raise BadLog("the gzip data is damaged or cut short; copy it again") from None


def _blocks(file: TextIO) -> Iterator[Block]:
    line = 1
    while text := _read_lines(file):
        end = text.rfind("\n") + 1
        text, tail = text[:end], text[end:]
        if tail.endswith("\0") and _only_nuls_follow(file):
            tail = tail.rstrip("\0") + "\0"
        _check_characters(text, line)
        _check_lengths(text + tail, line)
        yield Block(line, text, tail)
        line += text.count("\n")


def _read_lines(file: TextIO) -> str:
    text = file.read(BLOCK_LENGTH) + file.readline(MAX_LINE_LENGTH + 1)
    if '"' in text and text.count('"') % 2:  # a quoted cell may run over several lines
        more = ""
        while len(more) < MAX_LINE_LENGTH and (line := file.readline(MAX_LINE_LENGTH + 1)):
            more += line
            if line.count('"') % 2:
                break
        text += more
    return text


def _only_nuls_follow(file: TextIO) -> bool:
    """After a power cut, a file may end in space that it was given and never filled."""
    for _ in range(MAX_TRAILING_NULS // BLOCK_LENGTH):
        text = file.read(BLOCK_LENGTH)
        if not text or text.strip("\0"):
            return not text
    return False


def _check_characters(text: str, first_line: int) -> None:
    try:
        if not text.isascii():
            text.encode()
    except UnicodeEncodeError as error:
        line = first_line + text.count("\n", 0, error.start)
        raise BadLog(f"this is not UTF-8 text; {_SAVE_AS_CSV}", line) from None
    if (place := text.find("\0")) >= 0:
        raise BadLog(
            f"NUL bytes; if a power cut left them, delete the line, or else {_SAVE_AS_CSV}",
            first_line + text.count("\n", 0, place),
        )


def _check_lengths(text: str, first_line: int) -> None:
    start = 0
    while len(text) - start > MAX_LINE_LENGTH:
        end = text.rfind("\n", start, start + MAX_LINE_LENGTH + 1)
        if end < 0:
            raise BadLog(
                f"the line is over {MAX_LINE_LENGTH:,} characters long; a log has a line per frame",
                first_line + text.count("\n", 0, start),
            )
        start = end + 1
