"""An open log, read once from start to end, as a pipe must be."""

import gzip
import io
import json
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

import numpy as np

from enose.formats.faults import BadLog
from enose.formats.options import LogOptions
from enose.formats.table.blocks import Block

MAX_LINE_LENGTH = 65_536
MAX_GAP_LENGTH = 32 << 20  # of lines with no data; a spreadsheet may save a million empty rows
BLOCK_LENGTH = 1 << 18  # its numbers still fit the processor's cache

Notify = Callable[[str], None]


class Source:
    def __init__(self, path: Path, text: TextIO, options: LogOptions, note: Notify) -> None:
        self.path, self.options, self.note = path, options, note
        self._text = text
        self._unread = ""
        self._gap = 0
        # Importers know their form by this. Reading still starts at the first character.
        self.head = self._unread = self._whole_lines()

    def found_data(self) -> None:
        self._gap = 0

    def read(self) -> str:
        """The next piece of text, or "" at the end."""
        text, self._unread = self._unread or self._whole_lines(), ""
        if self._gap > MAX_GAP_LENGTH:
            raise BadLog("far too many lines with no data; delete them")
        self._gap += len(text)
        return text

    def blocks(self) -> Iterator[Block]:
        line = 1
        while text := self.read():
            end = text.rfind("\n") + 1
            text, tail = text[:end], text[end:]
            if tail.endswith("\0") and self._only_nuls_follow():
                tail = tail.rstrip("\0") + "\0"
            check_lengths(text + tail, line)
            yield Block(line, text, tail)
            line += _count_lines(text)

    def _whole_lines(self) -> str:
        file = self._text
        text = file.read(BLOCK_LENGTH) + file.readline(MAX_LINE_LENGTH + 1)
        if '"' in text and text.count('"') % 2:  # a quoted cell may run over several lines
            more = ""
            while len(more) < MAX_LINE_LENGTH and (line := file.readline(MAX_LINE_LENGTH + 1)):
                more += line
                if line.count('"') % 2:
                    break
            text += more
        return text

    def _only_nuls_follow(self) -> bool:
        """After a power cut, a file may end in space that it was given and never filled."""
        for _ in range(2 * MAX_GAP_LENGTH // BLOCK_LENGTH):
            text = self._text.read(BLOCK_LENGTH)
            if not text or text.strip("\0"):
                return not text
        return False


@contextmanager
def as_text(file: io.BufferedReader) -> Iterator[TextIO]:
    """UTF-8, or what a byte-order mark names, through gzip if the first bytes say so."""
    binary = gzip.GzipFile(fileobj=file) if file.peek(2).startswith(b"\x1f\x8b") else file
    try:
        encoding = json.detect_encoding(binary.peek(3)[:3])
        # Bad bytes pass here: they do no harm in a banner or a comment, and a name refuses them.
        with io.TextIOWrapper(binary, encoding, "surrogateescape") as text:
            yield text
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise BadLog("the gzip data is damaged or cut short; copy it again") from None
    except UnicodeError:
        raise BadLog("the UTF-16 text is damaged or cut short; copy it again") from None


def _count_lines(text: str) -> int:
    """Several times as fast as str.count."""
    chars = np.frombuffer(text.encode(errors="surrogateescape"), np.uint8)
    return int(np.count_nonzero(chars == ord("\n")))


def check_lengths(text: str, first_line: int) -> None:
    start = 0
    while len(text) - start > MAX_LINE_LENGTH:
        end = text.rfind("\n", start, start + MAX_LINE_LENGTH + 1)
        if end < 0:
            raise BadLog(
                f"the line is over {MAX_LINE_LENGTH:,} characters long; a log has a line per frame",
                first_line + text.count("\n", 0, start),
            )
        start = end + 1
