"""`enose convert`: any readable log in our own form, with a stretch labelled if asked."""

import argparse
import codecs
import gzip
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from itertools import chain
from pathlib import Path

from enose.cli.loading import loading
from enose.cli.log_flags import add_log_flags, log_options
from enose.core.atomic import atomic_write
from enose.core.errors import UserError
from enose.core.names import listed
from enose.formats.writer import LogWriter, TextSink

_STDOUT = ("-", "/dev/stdout")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("log", type=Path, metavar="LOG", help="the log to read; it is not changed")
    parser.add_argument(
        "-o",
        "--output",
        default="-",
        metavar="OUT.csv",
        help="the log to write, compressed if it ends in .gz (default: standard output)",
    )
    parser.add_argument("--force", action="store_true", help="replace OUT.csv if it exists")
    parser.add_argument(
        "--from",
        dest="start",
        metavar="T",
        help="where --label starts: seconds on the log's clock (90), seconds after its first row "
        "(+90), a time of day (14:05:30) or a date and time ('2027-01-31 14:05')",
    )
    parser.add_argument(
        "--to", dest="end", metavar="T", help="where --label ends; a row at T keeps its label"
    )
    add_log_flags(parser)


def run(args: argparse.Namespace) -> None:
    with loading():
        from enose.formats.reader import find_logs, print_note, read_chunks
        from enose.formats.stretch import label_stretch

    options = log_options(args)
    log, *others = find_logs([args.log], options)
    if others:
        raise UserError(f"{args.log} holds {len(others) + 1} logs; convert them one at a time")
    if args.start is None and args.end is None:
        chunks = read_chunks(log, options)
    elif args.label is None:
        raise UserError("--from and --to need --label NAME (or --label '' to remove labels)")
    else:
        chunks = read_chunks(log, replace(options, label=None))
        chunks = label_stretch(chunks, args.label, args.start, args.end, print_note)
    rows = 0
    with _open_output(args.output, log, args.force) as file:
        first = next(chunks)
        writer = LogWriter(
            file, first.channels, first.samples is not None, first.amounts is not None
        )
        for chunk in chain([first], chunks):
            writer.write_recording(chunk)
            rows += len(chunk.time_s)
    if args.output not in _STDOUT:
        labels = listed(chunk.label_names) or "none"
        summary = f"{rows:,} rows of {len(first.channels)} channels; labels: {labels}"
        print(f"wrote {args.output}: {summary}", file=sys.stderr)


@contextmanager
def _open_output(name: str, log: Path, force: bool) -> Iterator[TextSink]:
    if name in _STDOUT:
        yield codecs.getwriter("utf-8")(sys.stdout.buffer)
        return
    path = Path(name)
    if path.exists() and path.samefile(log):
        raise UserError(f"{path} is the log being read; give -o another name, to keep the original")
    if path.is_file() and path.stat().st_size and not force:
        raise UserError(f"{path} exists; give -o another name, or add --force to replace it")
    with atomic_write(path) as file:
        packed = path.suffix.lower() == ".gz"
        with gzip.GzipFile("", "wb", 4, file, mtime=0) if packed else nullcontext(file) as binary:
            yield codecs.getwriter("utf-8")(binary)
