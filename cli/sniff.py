"""`enose sniff`: one verdict on a whole exposure, live or in logs."""

import argparse
import json
import math
import sys
from pathlib import Path
from typing import Any

from enose.cli.log_flags import add_log_flags, log_options
from enose.cli.socket_flag import add_socket_flag
from enose.client import Client
from enose.client.text import describe_verdict, printable
from enose.core.errors import UserError
from enose.core.frame import AIR

BAR_WIDTH = 20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("logs", nargs="*", metavar="LOG", help="logs or folders; with none, the daemon sniffs live")
    add("--model", type=Path, help="for logs: a model trained with --sniff")
    add(
        "--at",
        type=float,
        metavar="SECONDS",
        help="where the exposure starts, on the log's own clock (default: at each label)",
    )
    add("--air", default=AIR, metavar="NAME", help="the label of clean air in the logs")
    add("--json", action="store_true", help="print each verdict as JSON")
    add_socket_flag(parser)
    add_log_flags(parser)


def run(args: argparse.Namespace) -> int:
    if args.logs:
        return _sniff_logs(args)
    if args.model or args.at is not None:
        raise UserError("--model and --at go with a LOG. A live sniff uses the daemon's model")
    verdict = _sniff_live(args.socket)
    print(json.dumps(verdict) if args.json else printable(describe_verdict(verdict)))
    return 0


def _sniff_live(socket_path: str) -> dict[str, Any]:
    terminal = sys.stderr.isatty()
    wipe = "\r\x1b[K" if terminal else ""
    started = False
    try:
        with Client(socket_path) as client:
            for message in client.sniff():
                phase = message.get("phase")
                if phase == "baseline" and not started:
                    started = True
                    _say("Taking the baseline. Keep the sensors in clean air.\n")
                elif phase == "present":
                    _say(f"{wipe}Present the sample now, and hold it for {message['seconds']:g} s.")
                    _say("\a\n" if terminal else "\n")
                elif phase and terminal:
                    _say(wipe + _bar(message["elapsed_s"], message["seconds"]))
    finally:
        _say(wipe)
    _say("Take the sample away.\n")
    return message


def _say(text: str) -> None:
    print(text, end="", file=sys.stderr, flush=True)


def _bar(elapsed_s: float, seconds: float) -> str:
    filled = "#" * round(BAR_WIDTH * elapsed_s / seconds)
    return f"[{filled:<{BAR_WIDTH}}] {math.ceil(seconds - elapsed_s)} s left"


def _sniff_logs(args: argparse.Namespace) -> int:
    import msgspec

    from enose.formats.reader import find_logs, read_log
    from enose.models import Model
    from enose.models.sniff.logs import verdicts

    if not args.model:
        raise UserError("name the model to judge the logs with: --model MODEL")
    model = Model.load(args.model).sniff
    if model is None:
        raise UserError(f"{args.model} cannot sniff. Train it again with --sniff SECONDS")
    status = 0
    for path in find_logs(args.logs, log_options(args)):
        recording = read_log(path, log_options(args))
        for stretch, verdict in verdicts(model, recording, args.at, args.air):
            fields = msgspec.to_builtins(verdict)
            if verdict.state == "fault":
                status = 1
                _say(printable(f"enose sniff: {stretch}: no verdict: {verdict.note}") + "\n")
            if args.json:
                place = {"log": str(path), "label": stretch.label or None, "time": stretch.start_s}
                print(json.dumps(fields | place))
            elif verdict.state != "fault":
                print(printable(f"{stretch}: {describe_verdict(fields)}"))
    return status
