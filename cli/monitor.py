"""`enose monitor`: channels, beliefs, faults and episodes, live in the terminal."""

import argparse

from enose.cli.flag_types import number_in
from enose.cli.socket_flag import add_socket_flag


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--step",
        type=number_in(0.1, 3600),
        metavar="SECONDS",
        help="the time that one character of a trace stands for (default: 2, or a slower frame)",
    )
    parser.add_argument(
        "--once",
        action="store_true",
        help="print one screen and exit, as it does when the output is no terminal",
    )
    add_socket_flag(parser)


def run(args: argparse.Namespace) -> None:
    from enose.workbench.monitor import monitor

    monitor(args.socket, args.step, args.once)
