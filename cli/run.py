"""`enose run`: the daemon."""

import argparse
import math
import os
import signal
import socket
import sys
from functools import partial
from pathlib import Path

from enose.cli.loading import loading
from enose.cli.log_flags import add_log_flags, log_options
from enose.client import DEFAULT_SOCKET, default_socket
from enose.core.errors import UserError
from enose.formats.options import LogOptions


def add_arguments(parser: argparse.ArgumentParser) -> None:
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("--config", type=Path, metavar="FILE", help="read the devices in this file")
    source.add_argument(
        "--replay", type=Path, nargs="+", action="extend", metavar="LOG", help="play these logs"
    )
    parser.add_argument("--model", type=Path, help="the model, in place of the configuration's")
    parser.add_argument(
        "--socket",
        type=Path,
        metavar="PATH",
        help=f"where to listen (default: the configuration's, $ENOSE_SOCKET, {DEFAULT_SOCKET})",
    )
    replay = parser.add_argument_group("with --replay").add_argument
    replay("--speed", type=_speed, metavar="N|max", help="a multiple of real time (default: 1)")
    replay("--loop", action="store_true", help="start again after the last log")
    replay("--wait", action="store_true", help="start when a client watches")
    add_log_flags(parser)


def run(args: argparse.Namespace) -> None:
    from enose.daemon.config import load_config
    from enose.daemon.journal import start_logging

    if args.config:
        if args.speed or args.loop or args.wait or log_options(args) != LogOptions():
            raise UserError("--speed, --loop, --wait and the flags for logs need --replay.")
        config = load_config(args.config, socket=args.socket, model=args.model)

    # Importing numba takes seconds on a Pi, and until then there is nothing to clean up.
    signal.signal(signal.SIGTERM, lambda *_: os._exit(0))
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    # The step uses no BLAS, whose idle threads would spin at start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    start_logging()
    with loading():
        from enose.daemon.service import serve

    if args.config:
        from enose.daemon.sources.live import Live

        serve(partial(Live, config), Path(config.socket), config.name)
    else:
        from enose.daemon.sources.replay import Playlist, Replay

        playlist = Playlist(args.replay, log_options(args), args.speed or 1.0, args.loop, args.wait)
        socket_path = args.socket or Path(default_socket())
        serve(partial(Replay, args.model, playlist), socket_path, socket.gethostname())
    # An ordinary exit would join a worker that is stuck on a device or is compiling.
    sys.stderr.flush()
    os._exit(0)


def _speed(text: str) -> float:
    try:
        speed = math.inf if text.lower() == "max" else float(text)
    except ValueError:
        speed = math.nan
    if not speed >= 1e-6:
        raise argparse.ArgumentTypeError(f"give a number above 0, or max, not {text!r}")
    return speed
