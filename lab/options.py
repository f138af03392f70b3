"""A log's options, as people type them in a notebook."""

from dataclasses import fields
from typing import Any

from enose.core.errors import UserError
from enose.core.names import listed
from enose.formats.options import CHOICES, RATES_HZ, LogOptions


def log_options(given: dict[str, Any]) -> LogOptions:
    """A column, sheet or label may be a number, `columns` one text and `label_map` a dict."""
    names = [field.name for field in fields(LogOptions)]
    plain: dict[str, Any] = {}
    for name, value in given.items():
        if name not in names:
            raise UserError(f"there is no option {name!r}; choose from {listed(names, len(names))}")
        if value is None:
            continue
        if name in CHOICES and value not in CHOICES[name]:
            raise UserError(f"{name} must be one of {listed(map(repr, CHOICES[name]), 9)}")
        if name == "rate_hz" and not RATES_HZ[0] <= value <= RATES_HZ[1]:
            raise UserError(f"rate_hz is rows a second, such as 10 or 0.5, not {value}")
        if name == "columns":
            plain[name] = tuple(map(str, value.split(",") if isinstance(value, str) else value))
        elif name == "label_map":
            plain[name] = tuple((str(cell), str(label)) for cell, label in dict(value).items())
        else:
            plain[name] = value if name in ("rate_hz", "chip") else str(value)
    return LogOptions(**plain)
