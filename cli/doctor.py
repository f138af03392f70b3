"""`enose doctor`: what is wrong, and how to mend it."""

import argparse
import json
import shutil
import sys
import textwrap
from pathlib import Path

from enose.client.text import printable
from enose.core.errors import UserError
from enose.workbench.doctor import SERVICE_CONFIG, Doctor
from enose.workbench.doctor.findings import Finding

MAX_SECONDS = 600
INDENT = " " * 16


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--config", type=Path, metavar="FILE", help=f"the file to check (default: {SERVICE_CONFIG})"
    )
    add("--socket", metavar="PATH", help="the daemon's socket (default: the configuration's)")
    add("--seconds", type=float, metavar="N", help="how long to listen (default: a few seconds)")
    add("--json", action="store_true", help="print one JSON object per finding")


def run(args: argparse.Namespace) -> int:
    if args.seconds is not None and not 0 < args.seconds <= MAX_SECONDS:
        raise UserError(f"--seconds must be above 0, and {MAX_SECONDS} at most.")
    levels = []
    for finding in Doctor(args.config, args.socket, args.seconds, _show_progress).examine():
        _show_progress("")
        print(json.dumps(finding._asdict()) if args.json else _describe(finding), flush=True)
        levels.append(finding.level)
    if not args.json:
        counts = (_count(levels.count("fail"), "failure"), _count(levels.count("warn"), "warning"))
        print("\n{}, {}".format(*counts))
    return int("fail" in levels)


def _show_progress(text: str) -> None:
    if sys.stderr.isatty():
        print(f"\r\033[K{text}", end="", file=sys.stderr, flush=True)


def _describe(finding: Finding) -> str:
    level = "FAIL" if finding.level == "fail" else finding.level
    rows = [_wrap(f"{level:<5} {printable(finding.subject):<9} ", finding.text)]
    rows += [f"{INDENT}| {printable(line)}" for line in finding.lines]
    if finding.fix:
        rows.append(_wrap(f"{INDENT}fix: ", finding.fix))
    return "\n".join(rows)


def _wrap(heading: str, text: str) -> str:
    """Paths stay whole, to be copied, and a pipe gets whole lines, to be searched."""
    width = max(40, shutil.get_terminal_size().columns) if sys.stdout.isatty() else sys.maxsize
    return textwrap.fill(
        printable(text),
        width,
        initial_indent=heading,
        subsequent_indent=" " * len(heading),
        break_long_words=False,
        break_on_hyphens=False,
    )


def _count(number: int, noun: str) -> str:
    return f"{number or 'no'} {noun}{'s' * (number != 1)}"
