"""`enose feed`: pass sensors' values from a broker to the daemon's pipe."""

import argparse
from pathlib import Path

from enose.cli.bridging import become_service
from enose.cli.broker_flags import add_broker_flags, chosen_broker
from enose.core.errors import UserError
from enose.core.limits import MAX_CHANNELS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "sources",
        nargs="+",
        metavar="CHANNEL=TOPIC[#json.path]",
        help="in the order of the device's `channels`; the first sets the pace",
    )
    add("--pipe", required=True, type=Path, metavar="PATH", help="the `path` of a `pipe` device")
    add(
        "--max-age",
        type=float,
        metavar="SECONDS",
        help="how long a value may stand in for the next (default: 2.5 of its topic's periods)",
    )
    add(
        "--availability",
        action="append",
        default=[],
        metavar="TOPIC",
        help="where the board says online or offline, if that is not its usual topic",
    )
    add_broker_flags(parser)


def run(args: argparse.Namespace) -> None:
    broker = chosen_broker(args)

    from enose.bridges.feed import feed
    from enose.bridges.feed.joiner import Joiner
    from enose.bridges.feed.pipe import Pipe
    from enose.bridges.feed.sources import Source, checked_topic

    if len(args.sources) > MAX_CHANNELS:
        raise UserError(f"there may be {MAX_CHANNELS} channels at most.")
    sources = [Source.parse(text) for text in args.sources]
    names = [source.channel.casefold() for source in sources]
    if twice := next((name for name in names if names.count(name) > 1), None):
        raise UserError(f"the channel {twice!r} comes twice. Give each its own name.")
    if args.max_age is not None and not 1 <= args.max_age <= 3600:
        raise UserError("--max-age must be between 1 and 3600 seconds.")
    joiner = Joiner(sources, list(map(checked_topic, args.availability)), args.max_age)
    pipe = Pipe(args.pipe)
    become_service("feed")
    feed(broker, joiner, pipe)
