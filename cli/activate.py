"""`enose activate`: put a model into the running daemon, or go back to the previous one."""

import argparse
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from enose.cli.socket_flag import add_socket_flag
from enose.client.text import printable
from enose.core.errors import UserError
from enose.core.replacing import check_model_output

if TYPE_CHECKING:
    from enose.models import Model
    from enose.workbench.activation import ModelSlot


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", nargs="?", type=Path, metavar="MODEL", help="from `enose train`")
    parser.add_argument(
        "--previous", action="store_true", help="go back to the model that the last one replaced"
    )
    add_socket_flag(parser)


def run(args: argparse.Namespace) -> None:
    if bool(args.model) == args.previous:
        raise UserError("give either a MODEL or --previous.")
    from enose.models import Model
    from enose.workbench.activation import ModelSlot

    slot = ModelSlot(args.socket)
    if args.previous:
        model, kept = slot.go_back()
    else:
        model = Model.load(args.model)
        kept = slot.activate(model)
    announce(slot, model, kept)


def add_destination_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-o", "--output", type=Path, metavar="MODEL", help="the file to write")
    parser.add_argument(
        "--activate",
        action="store_true",
        help="put the model into the running daemon, keeping the previous one; -o is then optional",
    )
    add_socket_flag(parser)


class Destination:
    """Where a new model goes. Making one checks it, before the wait for the model."""

    def __init__(self, args: argparse.Namespace) -> None:
        from enose.workbench.activation import ModelSlot

        if not args.output and not args.activate:
            raise UserError("say where the model goes: -o MODEL, --activate, or both.")
        self.slot = ModelSlot(args.socket) if args.activate else None
        self._path: Path | None = args.output
        if self.slot and self._path and self._path.resolve() == self.slot.path.resolve():
            self._path = None  # activation writes it, once it has kept the one before
        if self._path:
            check_model_output(self._path)

    def deliver(self, model: "Model", summary: Iterable[str]) -> None:
        """Saves it first, so that a closed pipe cannot cost the model."""
        if self._path:
            check_model_output(self._path)
            model.save(self._path)
        for line in summary:
            print(printable(line))
        if self._path:
            print(printable(f"Wrote {self._path}"))
        if self.slot:
            announce(self.slot, model, self.slot.activate(model))


def announce(slot: "ModelSlot", model: "Model", kept: Path | None) -> None:
    print(printable(f"Running model {model.digest}: {', '.join(model.classes)}"))
    if kept == slot.previous:
        print("`enose activate --previous` goes back to the one before.")
    elif kept:
        print(printable(f"The file that was there would not load. It is now {kept}"))
    if model.air >= 0:
        print("If the air is not clean now, air the sensors and run `enose rebaseline`.")
