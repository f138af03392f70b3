"""`enose sampler`: a hand-held nose's button, pump, valve and LEDs."""

import argparse
from pathlib import Path

from enose.cli.bridging import become_service, needs_extra
from enose.cli.socket_flag import add_socket_flag

SERVICE_SETTINGS = Path("/etc/enose/sampler.yaml")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--config",
        type=Path,
        default=SERVICE_SETTINGS,
        metavar="FILE",
        help=f"the pins and the cycle's times (default: {SERVICE_SETTINGS})",
    )
    parser.add_argument("--off", action="store_true", help="switch every output off, and end")
    add_socket_flag(parser)


def run(args: argparse.Namespace) -> None:
    from enose.client.follow import Follower
    from enose.workbench.sampler.settings import load_settings

    with needs_extra("sampler"):
        from enose.workbench.sampler.cycle import Cycle
        from enose.workbench.sampler.lines import guarded_lines, request_lines
        from enose.workbench.sampler.sniffer import Sniffer

    settings = load_settings(args.config)
    if args.off:
        request_lines(settings).release()
        return
    become_service("sampler")
    with guarded_lines(settings) as lines, Follower(args.socket, streams=()) as follower:
        Sniffer(Cycle(settings, lines), follower).run()
