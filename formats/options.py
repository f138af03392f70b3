"""What the user says about a log that the log does not say itself."""

from dataclasses import dataclass

SECONDS_PER_UNIT = {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1, "min": 60, "h": 3600, "d": 86400}
RATES_HZ = (1e-6, 1e6)
CHOICES = {
    "time_unit": tuple(SECONDS_PER_UNIT),
    "date_order": ("dmy", "mdy"),
    "decimal": (".", ","),
    "label_from": ("file", "folder", "none"),
}


@dataclass(frozen=True)
class LogOptions:
    """A column is given by its name, in any case, or by its number from 1."""

    rate_hz: float | None = None  # supplies missing times
    time_column: str | None = None  # "none" leaves the log's times out
    time_unit: str | None = None  # a key of SECONDS_PER_UNIT
    date_order: str | None = None  # "dmy" or "mdy"
    decimal: str | None = None  # "." or ","
    columns: tuple[str, ...] = ()  # the channels; "FIRST..LAST" is a range
    label: str | None = None  # of every row
    label_from: str | None = None  # "file", "folder" or "none", where a log has no label column
    label_column: str | None = None
    label_map: tuple[tuple[str, str], ...] = ()  # (cell, label); other cells give no label
    sheet: str | None = None  # of a workbook, by its name or its number from 1
    chip: int | None = None  # of a board with several BME68x, by the log's own index
