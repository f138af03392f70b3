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
    from enose.formats.recording import Recording
    from enose.models import Model
    from enose.models.transfer import Transfer

# Errors on a few recordings: a rise that is more than their luck, and a level that is no use.
WORSE, POOR = 0.15, 0.5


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
    old, logs = Model.load(path), standardise(load_logs(args), args.air)
    new, transfer = calibrate(old, logs, warn)
    before, after = _error(old, logs), _error(new, logs)
    if after > min(before + WORSE, POOR):
        warn(
            f"The new model misreads {after:.0%} of these recordings. Check their labels. If they "
            "are right, the units differ too much: record each odor three times, and train."
        )
    if after > before + WORSE and destination.slot:
        raise UserError("the old model does better on them, so nothing has changed.")
    summary = [
        *_changes(new, transfer),
        f"Error on these recordings: {before:.1%} before, {after:.1%} after.",
        "That flatters, as they set the calibration. `enose evaluate --model` tests on others.",
    ]
    destination.deliver(new, summary)


def _error(model: "Model", logs: list["Recording"]) -> float:
    """The share of frames whose reading is not their label."""
    from enose.models.evaluation import score_model
    from enose.models.evaluation.windows import in_chunks

    overall = score_model(model, map(in_chunks, logs)).figures.frames.overall
    return 1 - overall.accuracy.value if overall else 1.0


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
