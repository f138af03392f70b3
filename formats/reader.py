"""Reading logs: ours, other tools', and ours after a spreadsheet has saved them."""

import re
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np

from enose.core.errors import UserError
from enose.core.names import listed, match_channels
from enose.formats.faults import BadLog, EmptyLog
from enose.formats.options import LogOptions
from enose.formats.recording import Recording
from enose.formats.table.blocks import Block, read_blocks
from enose.formats.table.labels import MAX_LABELS, MAX_SAMPLES, Spellings
from enose.formats.table.layout import Layout, find_layout
from enose.formats.table.parser import Parser

MAX_LOADED_BYTES = 1 << 30
MAX_NOTES = 30
MAX_GAP_LENGTH = 32 << 20  # of lines with no data; a spreadsheet may save a million empty rows
_LOG_NAME = re.compile(r".*\.[ct]sv(\.gz)?", re.IGNORECASE)

Notify = Callable[[str], None]
DEFAULTS = LogOptions()


def print_note(text: str) -> None:
    print(f"note: {text}", file=sys.stderr)


def find_logs(paths: Iterable[str | Path]) -> list[Path]:
    """The paths, with each folder replaced by the logs in and under it."""
    logs = []
    for path in map(Path, paths):
        if not path.exists():
            raise UserError(f"{path}: no such file or folder")
        found = list(_logs_under(path, set())) if path.is_dir() else [path]
        if not found:
            raise UserError(f"{path}: holds no .csv, .tsv or .csv.gz file; name the logs instead")
        logs += found
    return logs


def _logs_under(folder: Path, visited: set[Path]) -> Iterator[Path]:
    if folder.resolve() in visited:  # through a link
        return
    visited.add(folder.resolve())
    # run-2 comes before run-10.
    for path in sorted(
        folder.iterdir(), key=lambda p: (re.sub(r"\d+", lambda m: m[0].zfill(20), p.name), p.name)
    ):
        if path.name.startswith((".", "~$")):  # hidden files, and spreadsheets' locks
            continue
        if path.is_dir():
            yield from _logs_under(path, visited)
        elif _LOG_NAME.fullmatch(path.name):
            yield path


def read_chunks(
    path: str | Path, options: LogOptions = DEFAULTS, notify: Notify = print_note
) -> Iterator[Recording]:
    """Stream a log. Each chunk has rows, and its names extend those of the chunk before."""
    path = Path(path)
    told: set[str] = set()

    def note(text: str) -> None:
        if text not in told and len(told) < MAX_NOTES:
            told.add(text)
            notify(f"{path}: {text}")

    layout = None
    empty, gap = True, 0
    try:
        blocks = read_blocks(path)
        first = next(blocks, Block(1, ""))
        # A last line that may be torn helps to find the layout only where little else can.
        lone = first.text.count("\n") < 4 and not first.tail.endswith("\0")
        layout = find_layout(first._replace(text=first.text + first.tail) if lone else first, note)
        if layout:
            parser = Parser(path, layout, options, note)
            for block in _whole_lines(chain([first], blocks), layout, parser, note):
                if chunk := parser.parse(block):
                    empty, gap = False, 0
                    yield chunk
                elif (gap := gap + len(block.text)) > MAX_GAP_LENGTH:
                    raise BadLog("far too many lines with no data; delete them", block.first_line)
            parser.labeller.finish()
    except BadLog as error:
        place = [str(path), *([f"line {error.line}"] if error.line else [])]
        if error.column is not None:
            place.append(layout.describe(error.column) if layout else f"column {error.column + 1}")
        raise UserError(f"{', '.join(place)}: {error}") from None
    except OSError as error:
        raise UserError(f"{path}: {error.strerror or error}") from None
    if empty:
        raise EmptyLog(f"{path}: has no rows of data")


def _whole_lines(
    blocks: Iterable[Block], layout: Layout, parser: Parser, note: Notify
) -> Iterator[Block]:
    """The lines of data, and a last one with no line end unless it is torn."""
    before = ""
    for block in blocks:
        if (above := layout.first_line - block.first_line) > 0:
            lines = block.text.split("\n", above)
            block = Block(block.first_line + len(lines) - 1, lines[-1], block.tail)
        if block.text:
            before = block.text
            yield block
        if block.tail.strip(" \t\x1a"):  # DOS ends a file with 0x1A
            last = Block(block.first_line + block.text.count("\n"), block.tail + "\n")
            if block.tail == "\0":
                note("ignored the NUL bytes at the end, which a power cut leaves")
            elif "\0" in block.tail or parser.is_torn(last, before):
                note(f"dropped line {last.first_line}, a torn last line; if it is whole, end it")
            else:
                note(f"kept line {last.first_line}, which has no line end but looks whole")
                yield last


def read_log(
    path: str | Path, options: LogOptions = DEFAULTS, notify: Notify = print_note
) -> Recording:
    return _load(read_chunks(path, options, notify), MAX_LOADED_BYTES)


def _load(chunks: Iterator[Recording], room_bytes: int) -> Recording:
    # A bytearray grows in place, where joining the chunks would need twice the memory.
    times, values, labels, samples, amounts = (bytearray() for _ in range(5))
    for chunk in chunks:
        times += chunk.time_s.data
        values += chunk.values.data
        labels += chunk.labels.data
        if chunk.samples is not None:
            samples += chunk.samples.data
        if chunk.amounts is not None:
            amounts += chunk.amounts.data
        if len(times) + len(values) > room_bytes:
            raise UserError(
                f"{chunk.name}: the logs need over {MAX_LOADED_BYTES >> 20:,} MB of memory; "
                "use fewer logs, or fewer channels with --columns"
            )
    return replace(
        chunk,
        time_s=np.frombuffer(times, np.float64),
        values=np.frombuffer(values, np.float64).reshape(-1, len(chunk.channels)),
        labels=np.frombuffer(labels, np.int32),
        samples=np.frombuffer(samples, np.int32) if samples else None,
        amounts=np.frombuffer(amounts, np.float64) if amounts else None,
    )


def read_logs(
    paths: Iterable[str | Path], options: LogOptions = DEFAULTS, notify: Notify = print_note
) -> list[Recording]:
    """Load logs and folders, with the first log's channel order and one spelling per name."""
    logs = find_logs(paths)
    noted: dict[str, list[Path]] = defaultdict(list)

    def note(text: str) -> None:
        noted[text.removeprefix(f"{path}: ")].append(path)

    labels, samples = Spellings("label", MAX_LABELS, note), Spellings("sample", MAX_SAMPLES, note)
    recordings: list[Recording] = []
    room_bytes = MAX_LOADED_BYTES
    try:
        for path in logs:
            try:
                recording = _load(read_chunks(path, options, note), room_bytes)
                recording = replace(
                    in_order_of(recordings[0] if recordings else recording, recording),
                    label_names=labels.respell(recording.label_names),
                    sample_names=samples.respell(recording.sample_names),
                )
            except EmptyLog:
                if not recordings and path is logs[-1]:
                    raise
                note("skipped, as it has no rows of data")
            except ValueError as error:
                raise UserError(f"{path}: {error}") from None
            else:
                recordings.append(recording)
                room_bytes -= recording.time_s.nbytes + recording.values.nbytes
    finally:
        for text, (path, *others) in noted.items():
            notify(f"{path}{f' and {len(others)} more' if others else ''}: {text}")
    return recordings


def in_order_of(first: Recording, recording: Recording) -> Recording:
    if recording.channels == first.channels:
        return recording
    order, absent = match_channels(first.channels, recording.channels)
    extra = match_channels(recording.channels, first.channels).absent
    if absent or extra:
        faults = [f"lacks {listed(absent)}"] * bool(absent) + [f"adds {listed(extra)}"] * bool(
            extra
        )
        raise UserError(
            f"{recording.name}: beside the channels of {first.name}, it {' and '.join(faults)}; "
            "use logs of one device, or name the shared channels with --columns"
        )
    return replace(recording, channels=first.channels, values=recording.values.take(order, axis=1))
