"""`enose train`"""

import argparse
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from enose.cli.activate import Destination, add_destination_flags
from enose.cli.flag_types import comma_list, label_name, number_in
from enose.cli.loading import loading
from enose.cli.log_flags import add_log_flags, log_options
from enose.client.text import printable
from enose.core.frame import AIR, is_context
from enose.core.names import listed

if TYPE_CHECKING:
    from enose.formats.recording import Recording
    from enose.models import Model
    from enose.models.training import Progress


def add_training_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--channels",
        type=int,
        metavar="N",
        help="use only the N best channels (default: chosen by cross-validation)",
    )
    parser.add_argument(
        "--linear",
        action="store_true",
        help="use no layers in front of the LDA (default: layers, if they cross-validate better)",
    )
    parser.add_argument(
        "--sniff",
        type=number_in(0.001, 86_400),
        metavar="SECONDS",
        help="add a model for `enose sniff`, from this much of each exposure",
    )
    parser.add_argument(
        "--hold-out",
        choices=["folder", "day", "sample", "recording"],
        help="what to test on, whole (default: the first of the last three that the logs allow)",
    )
    add_label_flags(parser)


def add_label_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--air", default=AIR, metavar="NAME", help="the label of clean air (default: air)"
    )
    parser.add_argument(
        "--merge",
        action="extend",
        default=[],
        type=_merger,
        metavar="NEW=LABEL,...",
        help="make one class of several labels, such as spoiled=sour,mouldy; may be repeated",
    )
    parser.add_argument(
        "--drop",
        action="extend",
        default=[],
        type=comma_list,
        metavar="LABEL,...",
        help="treat the rows with these labels as unlabelled",
    )


def _merger(text: str) -> list[tuple[str, str]]:
    new, _, olds = text.partition("=")
    if not label_name(new) or not comma_list(olds):
        raise argparse.ArgumentTypeError(f"write it as in spoiled=sour,mouldy, not {text!r}")
    return [(old, label_name(new)) for old in comma_list(olds)]


def warn(finding: str) -> None:
    print(f"warning: {printable(finding)}", file=sys.stderr)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("logs", nargs="+", type=Path, metavar="LOG", help="a log, or a folder")
    add_destination_flags(parser)
    add_training_flags(parser)
    add_log_flags(parser)


@contextmanager
def show_progress() -> Iterator["Progress"]:
    """A bar on a terminal, and a line per stage elsewhere."""
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import Progress as Bar

        with Bar(console=Console(stderr=True), transient=True) as bar:
            task = bar.add_task("Starting", total=1)
            yield lambda stage, done: bar.update(task, description=stage, completed=done)
        return
    seen: set[str] = set()

    def name_stage(stage: str, _: float) -> None:
        if stage not in seen:
            print(f"{stage} ...", file=sys.stderr)
        seen.add(stage)

    yield name_stage


def load_logs(args: argparse.Namespace) -> list["Recording"]:
    """The logs, with the labels that the training flags ask for."""
    from enose.formats.reader import print_note, read_logs
    from enose.models.training.logs import relabel

    logs = relabel(read_logs(args.logs, log_options(args)), dict(args.merge), args.drop)
    if 0 < len(idle := [log.name for log in logs if log.labels.max() < 0]) < len(logs):
        print_note(
            printable(f"{listed(idle, 5)}: no row has a label, so there is nothing to learn")
        )
    return logs


def run(args: argparse.Namespace) -> None:
    with loading():
        from enose.models.training import train

    destination = Destination(args)
    with show_progress() as progress:
        progress("Reading logs", 0)
        model = train(
            load_logs(args),
            air=args.air,
            channels=args.channels,
            sniff_s=args.sniff,
            hold_out=args.hold_out,
            linear=args.linear,
            progress=progress,
            warn=warn,
        )
    destination.deliver(model, _summary(model, args.linear))


def _summary(model: "Model", linear: bool) -> Iterator[str]:
    facts, logs = model.facts, len(model.facts.logs)
    yield f"Trained on {facts.frames:,} labelled frames from {logs} log{'s' * (logs != 1)}"
    yield f"Classes:  {', '.join(model.classes)}"
    yield f"Channels: {', '.join(name for name in model.channels if not is_context(name))}"
    if context := [name for name in model.channels if is_context(name)]:
        yield f"Context:  {', '.join(context)}"
    yield f"In use:   {', '.join(model.used)} ({len(model.used)} of {len(model.channels)})"
    for odor, (least, most) in (
        model.weights.curves.ranges() if model.weights.curves else {}
    ).items():
        yield f"Amounts:  {model.classes[odor]}, from {least:.6g} to {most:.6g}"
    why = "as asked" if linear else "since layers did no better on held-out frames"
    layered = "layers, since they beat a linear projection on held-out frames"
    yield f"Projection: {layered if model.projection == 'layers' else f'linear, {why}'}"
    held = "parts of exposures" if facts.held_out_by == "stretch" else f"whole {facts.held_out_by}s"
    if facts.doubts:
        yield f"Held-out accuracy: not to be trusted; see the warnings ({held} were held out)"
    else:
        yield f"Held-out accuracy: {facts.accuracy:.1%} of frames, with {held} held out"
        if sniff := model.sniff:
            yield f"Sniffs of {sniff.seconds:g} s: {sniff.accuracy:.1%} of held-out exposures"
    if model.air < 0:
        yield "No class is clean air, so this model can never report air. --air NAME names one."
