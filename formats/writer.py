"""Writing logs in our own form. It needs neither numpy nor pandas."""

import math
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Protocol

import msgspec

from enose.formats.names import to_cell

if TYPE_CHECKING:
    from enose.formats.recording import Recording

_ROWS_PER_WRITE = 512  # more would leave the cache and wake the garbage collector


class TextSink(Protocol):
    def write(self, text: str, /) -> object: ...


class LogWriter:
    """Writes the header at once, then whole lines. Numbers keep every digit."""

    def __init__(
        self,
        text_file: TextSink,
        channels: Sequence[str],
        with_sample: bool = False,
        with_amount: bool = False,
    ) -> None:
        self._file = text_file
        self._with_sample, self._with_amount = with_sample, with_amount
        names = ["time", "label", *["sample"] * with_sample, *["amount"] * with_amount, *channels]
        text_file.write(",".join(map(to_cell, names)) + "\n")

    def write(
        self,
        time_s: float,
        label: str | None,
        values: Iterable[float | None],
        sample: str = "",
        amount: float | None = None,
    ) -> None:
        """Write one row. None, NaN and infinity are missing samples, or an unknown amount."""
        cells = (amount, *values) if self._with_amount else values
        numbers = [math.nan if value is None else float(value) for value in cells]
        self._write_rows([float(time_s)], [to_cell(label or "")], [to_cell(sample)], [numbers])

    def write_recording(self, recording: "Recording") -> None:
        """Write every row of a recording whose channels are in the header's order."""
        # The empty cell comes last, where the index UNLABELLED finds it.
        label_cells = [*map(to_cell, recording.label_names), ""]
        sample_cells = [*map(to_cell, recording.sample_names), ""]
        for start in range(0, len(recording.time_s), _ROWS_PER_WRITE):
            rows = slice(start, start + _ROWS_PER_WRITE)
            labels = [label_cells[index] for index in recording.labels[rows].tolist()]
            samples = [""] * len(labels)
            if recording.samples is not None:
                samples = [sample_cells[index] for index in recording.samples[rows].tolist()]
            numbers = recording.values[rows].tolist()
            if self._with_amount:
                known = recording.amounts
                amounts = [math.nan] * len(labels) if known is None else known[rows].tolist()
                numbers = [[amount, *row] for amount, row in zip(amounts, numbers, strict=True)]
            self._write_rows(recording.time_s[rows].tolist(), labels, samples, numbers)

    def _write_rows(
        self, times: list[float], labels: list[str], samples: list[str], values: list[list[float]]
    ) -> None:
        # The JSON encoder gives the shortest exact digits, several times as fast as repr.
        seconds = msgspec.json.encode(times).decode()[1:-1].split(",")
        text = msgspec.json.encode(values).decode()
        # A search for one character is many times faster than one for a word.
        numbers = (text.replace("null", "") if "n" in text else text)[2:-2].split("],[")
        if self._with_sample:
            labels = [f"{label},{sample}" for label, sample in zip(labels, samples, strict=True)]
        rows = zip(seconds, labels, numbers, strict=True)
        self._file.write("\n".join(map(",".join, rows)) + "\n")
