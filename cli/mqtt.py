"""`enose mqtt`: publish readings to a broker."""

import argparse

from enose.cli.bridging import become_service, needs_extra
from enose.cli.broker_flags import add_broker_flags, chosen_broker
from enose.cli.socket_flag import add_socket_flag
from enose.core.errors import UserError
from enose.core.limits import MAX_NAME_LENGTH


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_broker_flags(parser)
    add = parser.add_argument
    add("--name", help="publish under enose/NAME/ (default: the daemon's name)")
    add(
        "--discovery-prefix",
        default="homeassistant",
        metavar="TOPIC",
        help="where Home Assistant listens (default: homeassistant)",
    )
    add("--no-discovery", action="store_true", help="send no discovery messages")
    add_socket_flag(parser)


def run(args: argparse.Namespace) -> None:
    with needs_extra("mqtt"):
        from enose.bridges.mqtt import MqttBridge, daemon_name

    broker = chosen_broker(args)
    for level in args.discovery_prefix.split("/"):
        _check_level(level, "--discovery-prefix")
    if args.name is not None:
        _check_level(args.name, "--name")

    become_service("mqtt")
    name = args.name or _check_level(daemon_name(args.socket), "--name")
    MqttBridge(broker, name, None if args.no_discovery else args.discovery_prefix).run(args.socket)


def _check_level(level: str, flag: str) -> str:
    fits = 0 < len(level) <= MAX_NAME_LENGTH and level.isprintable()
    if not fits or set(level) & set("/+#"):
        raise UserError(
            f"{level!r} cannot be part of an MQTT topic. Give {flag} 1 to {MAX_NAME_LENGTH}"
            " printable characters without /, + or #."
        )
    return level
