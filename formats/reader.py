"""Reading logs: ours, other tools', and ours after a spreadsheet has saved them."""

import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from enose.core.errors import UserError
from enose.core.names import listed, match_channels
from enose.formats.faults import BadLog, EmptyLog
from enose.formats.folders import logs_in
from enose.formats.opening import open_table
from enose.formats.options import LogOptions
from enose.formats.recording import Recording
from enose.formats.source import Notify as Notify
from enose.formats.table.labels import MAX_LABELS, MAX_SAMPLES, Spellings
from enose.formats.table.parser import Parser

MAX_LOADED_BYTES = 1 << 30
MAX_NOTES_OF_A_KIND = 20
DEFAULTS = LogOptions()


def print_note(text: str) -> None:
    print(f"note: {text}", file=sys.stderr)


def _print_warning(text: str) -> None:
    print("warning:", "".join(c if c.isprintable() else "?" for c in text), file=sys.stderr)


def find_logs(
    paths: Iterable[str | Path], options: LogOptions = DEFAULTS, warn: Notify = _print_warning
) -> list[Path]:
    """The paths, with each folder replaced by the logs in and under it."""

    def channels_of(path: Path) -> tuple[str, ...]:
        return next(read_chunks(path, options, lambda _: None)).channels

    logs = []
    for path in map(Path, paths):
        if not path.exists():
            raise UserError(f"{path}: no such file or folder")
        found = logs_in(path, channels_of, warn) if path.is_dir() else [path]
        if not found:
            raise UserError(f"{path}: holds no log that can be read")
        logs += found
    return logs


def read_chunks(
    path: str | Path, options: LogOptions = DEFAULTS, notify: Notify = print_note
) -> Iterator[Recording]:
    """Stream a log. Each chunk has rows, and its names extend those of the chunk before."""
    path = Path(path)
    told: set[str] = set()
    kinds: Counter[str] = Counter()  # by how a note starts, so that one kind hides no other

    def note(text: str) -> None:
        if text not in told and kinds[text[:12]] < MAX_NOTES_OF_A_KIND:
            told.add(text)
            kinds[text[:12]] += 1
            notify(f"{path}: {text}")

    layout, empty = None, True
    try:
        with open_table(path, options, note) as table:
            if table:
                layout, batches = table
                parser = Parser(path, layout, options, note)
                for chunk in filter(None, map(parser.parse, batches)):
                    empty = False
                    yield chunk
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
    logs = find_logs(paths, options)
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
