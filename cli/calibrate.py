"""`enose calibrate`"""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from enose.cli.activate import Destination, add_destination_flags
from enose.cli.loading import loading
from enose.cli.log_flags import add_log_flags
from enose.cli.train import add_label_flags, load_logs, warn
from enose.core.errors import UserError

if TYPE_CHECKING:
    from enose.models import Model
    from enose.models.transfer import Transfer


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("logs", nargs="+", type=Path, metavar="LOG", help="a labelled log from the new unit")
    add("--model", type=Path, metavar="OLD", help="with --activate, the daemon's by default")
    add_destination_flags(parser)
    add_label_flags(parser)
    add_log_flags(parser)


def run(args: argparse.Namespace) -> None:
    with loading():
        from enose.models import Model
        from enose.models.training.logs import standardise
        from enose.models.transfer import calibrate

    destination = Destination(args)
    if not (path := args.model or (destination.slot and destination.slot.path)):
        raise UserError("name the model to calibrate: --model OLD")
    new, transfer, before, after = calibrate(
        Model.load(path), standardise(load_logs(args), args.air), warn
    )
    summary = [
        *_changes(new, transfer),
        f"Error on these recordings: {before:.1%} before, {after:.1%} after.",
        "That flatters, as they set the calibration. `enose evaluate --model` tests on others.",
    ]
    destination.deliver(new, summary)


def _changes(model: "Model", transfer: "Transfer") -> Iterator[str]:
    from enose.core.frame import is_context

    names = [name for name in model.used if not is_context(name)]
    width = max(map(len, ["channel", *names]))
    yield f"{'channel':{width}}  {'level':>9}  {'response':>9}"
    for name in names:
        _, old, new, ratio, sensitivity = (x[model.channels.index(name)] for x in transfer)
        level = "same" if new == old else f"{new - old:+.3g}" if ratio == 1 else f"×{new / old:.3g}"
        response = "same" if sensitivity == 1 else f"×{sensitivity:.2f}"
        yield f"{name:{width}}  {level:>9}  {response:>9}"
