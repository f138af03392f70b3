"""`enose teach`: name events, and correct the names."""

import argparse
import json
import os
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from enose.cli.loading import loading
from enose.cli.socket_flag import add_socket_flag
from enose.cli.train import show_progress, warn
from enose.client.text import printable
from enose.core.errors import UserError

if TYPE_CHECKING:
    from enose.models.training import Progress
    from enose.workbench.teach import Result

NICENESS = 10  # the daemon goes first


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("ids", nargs="*", metavar="ID", help="events, as `enose events` lists them")
    add("--as", dest="name", metavar="NAME", help="their odor, or air for a false alarm")
    add("--rename", "--merge", metavar="ODOR", help="with --as: a new name, or another odor's")
    add("--forget", metavar="ODOR", action="append", help="drop an odor, and keep its logs")
    add("--undo", action="store_true", help="take back the last change")
    add("--retrain", action="store_true", help="only train again, as after a new recording")
    add("--events", type=Path, metavar="FOLDER", help="(default: `events` beside the model)")
    add("--json", action="store_true", help="print progress and the result as JSON lines")
    add_socket_flag(parser)


def run(args: argparse.Namespace) -> None:
    if args.json:
        _run_for_a_program(args)
        return
    with show_progress() as progress:
        result = _teach(args, progress)
    for warning in result.warnings:
        warn(warning)
    for line in (f"{result.change[0].upper()}{result.change[1:]}.", *result.summary):
        print(printable(line))


def _run_for_a_program(args: argparse.Namespace) -> None:
    import msgspec

    def tell(message: object) -> None:
        print(json.dumps(msgspec.to_builtins(message)), flush=True)

    try:
        tell(
            _teach(
                args, lambda stage, done: tell({"type": "progress", "stage": stage, "done": done})
            )
        )
    except (UserError, OSError) as error:
        tell({"type": "error", "message": str(error)})
        raise


def _teach(args: argparse.Namespace, progress: "Progress") -> "Result":
    if sum(map(bool, (args.ids, args.rename, args.forget, args.undo, args.retrain))) != 1:
        raise UserError(
            "give one of: ID... --as NAME, --rename ODOR --as NAME, --forget, --undo, --retrain."
        )
    if bool(args.ids or args.rename) != (args.name is not None):
        raise UserError("events and --rename need --as NAME, and nothing else takes it.")
    name, old = _name(args.name), _name(args.rename)
    forgotten = [*map(_name, args.forget or ())]
    with suppress(PermissionError):  # a service may forbid it
        os.nice(NICENESS)
    progress("Starting", 0.0)
    with loading():
        from enose.workbench.teach import changes, teach

    change: changes.Change = changes.Undo() if args.undo else changes.Retrain()
    if args.ids:
        ids = [id for text in args.ids for id in text.replace(",", " ").split()]
        change = changes.Teach(list(dict.fromkeys(ids or args.ids)), name)
    elif old or forgotten:
        change = changes.Rename(forgotten or [old], name)
    return teach(change, args.events, args.socket, progress)


def _name(text: str | None) -> str:
    from enose.workbench.record.labels import label_of

    try:
        name = label_of(text or "")
    except ValueError as error:
        raise UserError(str(error)) from None
    if text is not None and not name:
        raise UserError("a name cannot be empty.")
    return name
