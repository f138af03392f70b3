"""`enose record`: guided, by key, under one label, or all the time."""

import argparse
import math
import os
import shlex
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from enose.cli.bridging import needs_extra
from enose.cli.flag_types import number_in
from enose.cli.socket_flag import add_socket_flag
from enose.client.text import printable
from enose.core.errors import UserError
from enose.core.frame import AIR
from enose.core.limits import MAX_CLASSES
from enose.core.names import listed

DAY_S = 86400


def add_arguments(parser: argparse.ArgumentParser) -> None:
    seconds: dict[str, Any] = {"type": number_in(0.1, 365 * DAY_S), "metavar": "SECONDS"}
    add = parser.add_argument
    add("odors", nargs="*", metavar="ODOR", help="the odors to be guided through")
    add(
        "-o",
        "--output",
        type=Path,
        metavar="PATH",
        help="a folder, or a new .csv file (default: the folder `logs` beside the daemon's model"
        " if there is one, or else here)",
    )
    add("--sample", default="1", metavar="NAME", help="the bottle or batch (default: 1)")
    add(
        "--amount",
        type=number_in(1e-12, 10**12),
        metavar="NUMBER",
        help="how much of the odor the samples have, in a unit of your own",
    )
    add("--seconds", **seconds, help="stop after recording this long")
    add(
        "--patience",
        **seconds,
        default=900.0,
        help="the longest wait for recovery, or for the end of a fault (default: 900)",
    )
    add_socket_flag(parser)
    add = parser.add_argument_group("guided, with a list of odors").add_argument
    rounds = number_in(1, 1000, int)
    add("--rounds", type=rounds, metavar="N", help="how often each odor comes (default: 3)")
    add("--air", **seconds, help="clean air before each exposure (default: 20)")
    add("--exposure", **seconds, help="how long each sample is presented (default: 30)")
    add("--seed", type=int, metavar="N", help="makes the shuffled order repeatable")
    add(
        "--switch",
        metavar="COMMAND",
        help="a shell command that presents $ENOSE_ODOR, which is an odor or air",
    )
    add("--sampler", type=Path, metavar="FILE", help="run the cycle of this `enose sampler` file")
    add(
        "--calibration",
        action="store_true",
        help="one round of the model's odors, in the folder `calibration`, for `enose calibrate`",
    )
    add = parser.add_argument_group("without the guide").add_argument
    add("--keys", action="store_true", help="choose the label by key (the default with no odors)")
    add("--label", metavar="NAME", help="give every row this label; '' gives none")
    add("--daily", action="store_true", help="record with no labels and no end, in daily files")
    add("--events", action="store_true", help="keep a log of each detection, for `enose teach`")
    add(
        "--max-mb",
        type=number_in(0.1, 10**7),
        metavar="MB",
        help="delete the oldest files to stay under this (default: 2000 daily, 200 of events)",
    )


def run(args: argparse.Namespace) -> int:
    from enose.client.follow import Follower
    from enose.workbench.record.daily import DailyLogs
    from enose.workbench.record.guide import Guide, Plan
    from enose.workbench.record.labels import KeyLabels, Labels
    from enose.workbench.record.log import Logs
    from enose.workbench.record.run import Notes, record
    from enose.workbench.record.session import Recorder
    from enose.workbench.record.switch import Switch

    with_screen = not args.daily and _has_screen()
    if args.calibration:
        _plan_calibration(args)
    odors, label, sample = _names(args)
    _check_mode(args, odors, with_screen)
    notes = Notes()
    if args.events:
        from enose.workbench.events import record_events

        record_events(args.socket, args.output, args.max_mb, args.seconds, notes.say)
        return 0
    with Follower(args.socket, ("frames", "watch")) as follower, ExitStack() as stack:
        first = follower.receive() or {}
        if first["type"] == "gone" and not args.daily:
            raise UserError(first["message"])
        logs: Logs
        if args.daily:
            logs = DailyLogs(args.output, round((args.max_mb or 2000) * 1e6), notes.say)
        else:
            logs = Logs(args.output or _default_folder(first.get("model_path")), args.amount)
        labels = Labels(label)
        if odors and not args.keys:
            given = {"rounds": args.rounds, "air_s": args.air, "exposure_s": args.exposure}
            chosen = {name: value for name, value in given.items() if value}
            plan = Plan(odors, patience_s=args.patience, seed=args.seed, **chosen)
            if args.sampler:
                with needs_extra("sampler"):
                    from enose.workbench.sampler.labels import sampled_labels
                labels = stack.enter_context(sampled_labels(args.sampler, plan, logs, notes.say))
            else:
                labels = Guide(plan, logs, Switch(args.switch), notes.say)
        elif args.keys or (with_screen and args.label is None):
            labels = KeyLabels(odors, notes.say)
        has_end = args.seconds or (odors and not args.keys)
        recorder = Recorder(
            logs,
            labels,
            notes.say,
            sample=sample,
            seconds=args.seconds or math.inf,
            patience_s=args.patience if has_end else math.inf,
        )
        try:
            record(follower, first, recorder, labels, logs, notes, with_screen)
        finally:
            for path in filter(Path.exists, logs.paths):
                print(printable(str(path)))
    notes.say(
        f"Recorded {recorder.rows:,} frames in {recorder.recorded_s:.0f} s,"
        f" and lost {recorder.lost or 'none'}."
    )
    if labels.failed:
        raise UserError("a sample gave no response, and is missing from the logs. Record it again.")
    if args.calibration and logs.paths:
        notes.say(f"Next: enose calibrate {shlex.join(map(str, logs.paths))} --activate")
    return 0


def _plan_calibration(args: argparse.Namespace) -> None:
    """Its logs stay apart from those of the old sensors, which must not be trained on with them."""
    from enose.client import Client

    with Client(args.socket) as client:
        model = client.status()["model"]
    if not model:
        raise UserError("the daemon has no model to calibrate. `enose activate` gives it one.")
    known = {name.casefold() for name in model["classes"]}
    if strangers := [name for name in args.odors if not known >= {*name.casefold().split(",")}]:
        raise UserError(f"the model has no {strangers[0]}. It has {listed(model['classes'])}.")
    args.odors = args.odors or [name for name in model["classes"] if name != AIR]
    args.rounds, args.output = args.rounds or 1, args.output or Path("calibration")


def _has_screen() -> bool:
    """A job in the background would be stopped as soon as it touched the terminal."""
    try:
        in_front = os.tcgetpgrp(sys.stdin.fileno()) == os.getpgrp()
    except (OSError, AttributeError):
        return False
    return in_front and sys.stderr.isatty() and os.environ.get("TERM") != "dumb"


def _names(args: argparse.Namespace) -> tuple[list[str], str, str]:
    from enose.formats.names import checked
    from enose.workbench.record.labels import label_of

    try:
        typed = [label_of(name) for text in args.odors for name in text.split(",")]
        label, sample = label_of(args.label or ""), checked(args.sample)
    except ValueError as error:
        raise UserError(str(error)) from None
    odors: dict[str, str] = {}
    for name in typed:
        if name not in ("", AIR):
            odors.setdefault(name.casefold(), name)
    if args.odors and not odors:
        raise UserError("name an odor: air comes with each. For air alone, use --label air.")
    if len(odors) >= MAX_CLASSES:
        raise UserError(f"a model can have {MAX_CLASSES - 1} odors at most.")
    return list(odors.values()), label, sample


def _check_mode(args: argparse.Namespace, odors: list[str], with_screen: bool) -> None:
    from enose.workbench.record.labels import MAX_KEYS

    if bool(odors or args.keys) + (args.label is not None) + args.daily + args.events > 1:
        raise UserError("give only one of: odors or --keys, --label, --daily, --events.")
    for flag in ("rounds", "air", "exposure", "seed", "switch", "sampler"):
        if getattr(args, flag) is not None and (args.keys or not odors):
            raise UserError(f"--{flag} is for the guide, as in `enose record coffee tea`.")
    if args.sampler and (args.air or args.exposure or args.switch):
        raise UserError("--sampler's file takes the place of --air, --exposure and --switch.")
    if args.keys and not with_screen:
        raise UserError("--keys needs a terminal. In a script, use --switch or --label.")
    if args.keys and len(odors) > MAX_KEYS:
        raise UserError(f"there are keys for {MAX_KEYS} odors. Record the rest in a second run.")
    if args.amount and not (odors or args.keys or (args.label or AIR).casefold() != AIR):
        raise UserError("--amount needs an odor, as in `enose record ethanol --amount 5`.")
    if args.max_mb and not (args.daily or args.events):
        raise UserError("--max-mb goes with --daily or --events.")
    if args.daily and (not args.output or args.output.suffix.casefold() == ".csv"):
        raise UserError("--daily needs a folder of its own: -o FOLDER.")


def _default_folder(model_path: str | None) -> Path:
    beside = Path(model_path).parent / "logs" if model_path else None
    return beside if beside and os.access(beside, os.W_OK) else Path("logs")
