"""What a model says about each row of a table, as columns."""

from os import PathLike

import numpy as np
import pandas as pd

from enose.client.text import describe_faults
from enose.core.errors import UserError
from enose.core.reading import Reading
from enose.lab.tables import as_recordings
from enose.models import Model, Nose

CHUNK_ROWS = 20_000  # a Reading takes several times the memory of its row in a table


def classify(model: Model | str | PathLike[str] | None, table: pd.DataFrame) -> pd.DataFrame:
    """The readings of `enose classify --json`, on the table's index. Null is a missing value.

    `belief` becomes a column per class, such as `belief.air`, and `faults` is text.
    With None for the model, it only detects.
    """
    if not isinstance(table, pd.DataFrame):
        raise UserError(f"give a model and then one DataFrame, not {type(table).__name__}")
    (recording,) = as_recordings(table)
    if not isinstance(model, Model):
        model = Model.untrained(recording.channels) if model is None else Model.load(model)
    nose, times, values = Nose(model), recording.time_s, model.align(recording)
    chunks = (slice(first, first + CHUNK_ROWS) for first in range(0, len(times), CHUNK_ROWS))
    parts = [_table(nose.readings(times[rows], values[rows]), model.classes) for rows in chunks]
    return pd.concat(parts).set_axis(table.index)


def _table(readings: list[Reading], classes: tuple[str, ...]) -> pd.DataFrame:
    def column(field: str, dtype: str) -> "pd.Series[float]":
        return pd.Series([getattr(reading, field) for reading in readings], dtype=dtype)

    blank = [np.nan] * len(classes)
    beliefs = np.array([[*r.belief.values()] if r.belief else blank for r in readings])
    faults = [describe_faults(r.faults) if r.faults else None for r in readings]
    return pd.DataFrame(
        {
            "seq": column("seq", "int64"),
            "time": column("time", "float64"),
            "state": column("state", "object"),
            "odor": column("odor", "object"),
            "confidence": column("confidence", "float64"),
            **{f"belief.{name}": beliefs[:, at] for at, name in enumerate(classes)},
            "faults": pd.Series(faults, dtype=object),
            "detected": column("detected", "boolean"),
            "intensity": column("intensity", "float64"),
            "amount": column("amount", "float64"),
            "note": pd.Series([reading.note or None for reading in readings], dtype=object),
        }
    )
