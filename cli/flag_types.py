"""Reading the values of flags, for argparse's `type`."""

import argparse
from collections.abc import Callable
from contextlib import suppress

from enose.formats.names import checked


def number_in(low: float, high: float, kind: type[float] = float) -> Callable[[str], float]:
    def parse(text: str) -> float:
        with suppress(ValueError):
            if low <= kind(text) <= high:
                return kind(text)
        whole = "whole " if kind is int else ""
        raise argparse.ArgumentTypeError(
            f"{text!r} is not a {whole}number from {low:,} to {high:,}"
        )

    return parse


def comma_list(text: str) -> list[str]:
    return [part.strip() for part in text.split(",") if part.strip()]


def label_name(text: str) -> str:
    try:
        return checked(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None
