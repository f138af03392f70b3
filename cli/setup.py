"""`enose setup`: from a plugged board to a configuration that the doctor has checked."""

import argparse
from pathlib import Path

from enose.cli import doctor
from enose.cli.flag_types import number_in
from enose.workbench.setup import Scope, set_up

PATIENCE_S = 15.0  # a board may print a BME68x's scan every 11 s


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("-y", "--yes", action="store_true", help="ask nothing, and take each default")
    add(
        "--config",
        type=Path,
        metavar="FILE",
        help="the file to write (default: the service's, or without one ./enose.yaml)",
    )
    add("--port", action="append", default=[], metavar="PATH", help="look only here; may repeat")
    add("--bus", action="append", default=[], metavar="N|PATH", help="likewise, for an I²C bus")
    add("--baud", type=number_in(50, 12_000_000, int), metavar="N", help="try no other rate")
    add(
        "--seconds",
        type=number_in(0.1, 600),
        default=PATIENCE_S,
        metavar="N",
        help=f"how long a port may be silent (default: {PATIENCE_S:g})",
    )
    add("--socket", metavar="PATH", help="the daemon's socket (default: the configuration's)")


def run(args: argparse.Namespace) -> int:
    scope = Scope(args.port, args.bus, args.baud, args.seconds)
    path = set_up(args.config, args.socket, scope, asking=not args.yes)
    print()
    return doctor.run(argparse.Namespace(config=path, socket=args.socket, seconds=None, json=False))
