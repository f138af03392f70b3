"""`enose events`: what the nose has noticed."""

import argparse
import sys
from collections import Counter
from contextlib import suppress
from pathlib import Path

import msgspec

from enose.cli.socket_flag import add_socket_flag
from enose.client import Client, DaemonGone
from enose.client.events import Event, default_folder, read_events
from enose.client.text import clock, duration, printable
from enose.core.errors import UserError

HEADINGS = ("id", "when", "lasted", "peak", "kind", "model said", "taught as", "")
CUTS = {"fault": "cut by a fault", "stopped": "cut by a stop"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", nargs="?", type=Path, help="(default: `events` beside the daemon's model)")
    add("--json", action="store_true", help="print one object a line, oldest first")
    add_socket_flag(parser)


def run(args: argparse.Namespace) -> None:
    folder = args.folder or _daemons_folder(args.socket)
    if not folder.is_dir():
        raise UserError(f"there is no folder {folder}. `enose record --events` makes one.")
    events = read_events(folder)
    if args.json:
        sys.stdout.buffer.write(msgspec.json.Encoder().encode_lines(events))
    elif events:
        kinds = Counter(event.kind for event in events)
        _print_table([HEADINGS, *(_row(event, kinds[event.kind]) for event in events)])
    else:
        print(printable(f"No events in {folder} yet."))


def _daemons_folder(socket_path: str) -> Path:
    with suppress(DaemonGone), Client(socket_path) as client:
        return default_folder(client.status()["model_path"])
    return default_folder(None)


def _row(event: Event, alike: int) -> tuple[str, ...]:
    notes = [
        "going on" if event.ongoing else CUTS.get(event.cut or ""),
        None if event.air_s else "start not seen",
    ]
    return (
        event.id,
        clock(event.start, with_day=True),
        duration(event.duration_s),
        f"{event.peak:.1f}",
        f"{event.kind} ({alike} times)" if event.kind and alike > 1 else event.kind,
        event.said or "",
        event.label or "",
        ", ".join(filter(None, notes)),
    )


def _print_table(rows: list[tuple[str, ...]]) -> None:
    cells = [[*map(printable, row)] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    line = "{:>%d}  {:%d}  {:>%d}  {:>%d}  {:%d}  {:%d}  {:%d}  {}" % tuple(widths[:-1])  # noqa: UP031
    print("\n".join(line.format(*row).rstrip() for row in cells))
