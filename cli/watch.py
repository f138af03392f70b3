"""`enose watch`: each reading, or each episode."""

import argparse
import json
from collections.abc import Iterator
from typing import Any

from enose.cli.socket_flag import add_socket_flag
from enose.client import Client
from enose.client.changes import changes, presence
from enose.client.text import clock, describe_reading, printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_socket_flag(parser)
    parser.add_argument("--json", action="store_true", help="print readings as JSON")
    only = parser.add_mutually_exclusive_group()
    only.add_argument(
        "--detected",
        action="store_true",
        help="print `detected`, `clear`, `warming_up` or `fault` at each change; needs no model",
    )
    only.add_argument(
        "--changes",
        action="store_true",
        help="print one line per episode, for `while read -r state odor`",
    )


def run(args: argparse.Namespace) -> None:
    brief = args.changes or args.detected
    for reading in changes(args.socket, args.detected) if brief else _readings(args.socket):
        if args.json:
            line = json.dumps(reading)
        elif args.detected:
            line = presence(reading)
        elif args.changes:
            line = printable(f"{reading['state']} {reading['odor'] or ''}".rstrip())
        else:
            line = f"{clock(reading['time'], tenths=True):>10}  {describe_reading(reading)}"
        print(line, flush=True)


def _readings(path: str) -> Iterator[dict[str, Any]]:
    with Client(path) as client:
        yield from client.watch()
