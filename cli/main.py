"""The `enose` command. Each module named here has `add_arguments(parser)` and `run(args)`."""

import argparse
import os
import sys

from enose import __version__
from enose.core.errors import UserError

COMMANDS = {
    "demo": "watch a simulated nose work, with no hardware",
    "setup": "find the boards, show their values, and write the configuration",
    "run": "run the daemon on devices or on replayed logs",
    "doctor": "check the configuration, the devices and the service",
    "query": "print the current reading",
    "watch": "print each reading, or each episode",
    "status": "describe the running daemon",
    "monitor": "show channels and beliefs live in the terminal",
    "events": "list what the nose has noticed",
    "teach": "name events, train on them and activate the model",
    "record": "record labelled logs from the running daemon",
    "convert": "rewrite a log in enose's own form, or label a stretch of it",
    "simulate": "write simulated logs",
    "train": "fit a model to labelled logs",
    "evaluate": "measure accuracy on recordings that the model has not seen",
    "inspect": "describe a model and rank its channels",
    "classify": "run logs through a model",
    "calibrate": "move a model to a new unit, or to replaced or aged sensors",
    "activate": "put a model into the running daemon, or go back to the previous one",
    "reload": "make the daemon read its model again",
    "rebaseline": "declare that the sensors are in clean air now",
    "sniff": "give one verdict on a whole exposure",
    "sampler": "sniff at the press of a button, with a pump, a valve and LEDs",
    "mqtt": "publish readings to an MQTT broker and Home Assistant",
    "feed": "bring sensors' values from an MQTT broker to the daemon",
    "web": "serve a live page and Prometheus metrics",
}


def overview() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="enose", description="Make an array of gas sensors say what it smells."
    )
    parser.add_argument("--version", action="version", version=f"enose {__version__}")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        commands.add_parser(name, help=summary)
    return parser


def main(argv: list[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    if not argv or argv[0] not in COMMANDS:
        overview().parse_args(argv or ["--help"])
    name = argv[0]
    # Only the chosen command is imported and given a parser, so that `query` starts fast.
    command = __import__(f"enose.cli.{name}", fromlist=["run"])
    parser = argparse.ArgumentParser(prog=f"enose {name}", description=COMMANDS[name])
    command.add_arguments(parser)
    parser.set_defaults(words=argv[1:])
    try:
        status: int | None = command.run(parser.parse_intermixed_args(argv[1:]))
        sys.stdout.flush()
    except UserError as error:
        print(f"enose {name}: {error}", file=sys.stderr)
        return error.exit_status
    except BrokenPipeError:
        # The reader has left, as `head` does. Keep the flush at exit from failing again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        print(f"enose {name}: {place}{error.strerror or error}", file=sys.stderr)
        return 1
    except MemoryError:
        print(f"enose {name}: out of memory. Give it fewer or shorter logs.", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return status or 0
