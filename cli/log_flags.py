"""The flags of every command that takes a log."""

import argparse
import math

from enose.cli.flag_types import comma_list, label_name
from enose.formats.options import CHOICES, RATES_HZ, LogOptions


def add_log_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group(
        "logs from other tools", "Give a COLUMN by its name or by its number from 1."
    ).add_argument
    add("--rate", type=_rate, metavar="HZ", help="rows a second, for rows that have no time")
    add("--time-column", metavar="COLUMN", help="the column of times, or 'none' to use --rate")
    add("--time-unit", choices=CHOICES["time_unit"], help="the unit of the times")
    add("--date-order", choices=CHOICES["date_order"], help="how to read a date such as 01/02/2027")
    add("--decimal", choices=["point", "comma"], help="the decimal mark of the numbers")
    add(
        "--columns",
        action="extend",
        type=comma_list,
        metavar="COLUMN,...",
        help="the columns that are channels; S1..S32 or 4..13 is a range",
    )
    add("--label", type=label_name, metavar="NAME", help="give the rows this label")
    add(
        "--label-from",
        choices=CHOICES["label_from"],
        help="which name labels a log that has no label column",
    )
    add("--label-column", metavar="COLUMN", help="the column of labels or phases")
    add(
        "--label-map",
        action="extend",
        type=_pairs,
        metavar="VALUE=LABEL,...",
        help="labels for that column's values, such as 1=air,3=mint; others get none, "
        "and the label * is the one from --label or --label-from",
    )
    add("--sheet", metavar="NAME", help="the sheet of a workbook (default: the longest table)")
    add("--chip", type=int, metavar="N", help="the chip of a Bosch kit's log (default: the first)")


def log_options(args: argparse.Namespace) -> LogOptions:
    return LogOptions(
        rate_hz=args.rate,
        time_column=args.time_column,
        time_unit=args.time_unit,
        date_order=args.date_order,
        decimal={"point": ".", "comma": ","}.get(args.decimal),
        columns=tuple(args.columns or ()),
        label=args.label,
        label_from=args.label_from,
        label_column=args.label_column,
        label_map=tuple(args.label_map or ()),
        sheet=args.sheet,
        chip=args.chip,
    )


def _rate(text: str) -> float:
    try:
        rate_hz = float(text)
    except ValueError:
        rate_hz = math.nan
    if not RATES_HZ[0] <= rate_hz <= RATES_HZ[1]:
        raise argparse.ArgumentTypeError(f"give rows a second, such as 10 or 0.5, not {text!r}")
    return rate_hz


def _pairs(text: str) -> list[tuple[str, str]]:
    parts = [part.partition("=") for part in comma_list(text)]
    if not parts or not all(equals for _, equals, _ in parts):
        raise argparse.ArgumentTypeError(f"write pairs such as 1=air,3=mint, not {text!r}")
    return [(value, label_name(label)) for value, _, label in parts]
