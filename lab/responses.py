"""A row of responses per exposure, as scikit-learn takes them."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from enose.core.errors import UserError
from enose.core.frame import AIR, is_context
from enose.core.names import listed
from enose.lab.tables import Tables, as_recordings, print_warning
from enose.models.lda import Floats
from enose.models.sniff.classifier import responses
from enose.models.sniff.examples import cut_all, report_refused, still_limits_s
from enose.models.sniff.model import time_spans
from enose.models.training.logs import distinct, standardise


class Exposures(NamedTuple):
    X: Floats | pd.DataFrame  # exposures × (gas channels × points)
    y: NDArray[Any]  # the labels
    groups: NDArray[np.intp]  # the number of each exposure's recording


def exposures(
    tables: Tables, seconds: float = 30, *, points: int = 1, air: str = AIR, as_frame: bool = False
) -> Exposures:
    """The exposures and blanks that `enose train --sniff SECONDS` cuts.

    A response is asinh(R) − asinh(R₀), averaged over each of `points` equal parts of the time:
    ln(R/R₀) for values well above 1, and R − R₀ near zero. It depends on no other exposure, so
    nothing leaks between folds, and the rows of separate calls can be compared.
    With `as_frame`, X is a DataFrame whose columns name the channels.
    """
    if points < 1:
        raise UserError(f"an exposure needs 1 time point or more, not {points}")
    recordings, repairs = distinct(standardise(as_recordings(tables), air))
    for repair in repairs:
        print_warning(repair)
    channels = np.array(recordings[0].channels)
    gases = np.array([not is_context(name) for name in channels])
    usable, refused = cut_all(recordings, seconds, points)
    limits_s = still_limits_s(recordings, seconds)
    rows, labels, groups = [], [], []
    for number, stretch, exposure in usable:
        if (broken := gases & ~(exposure.still_s <= limits_s)).any():
            refused.append((stretch, f"missing or stuck: {listed(channels[broken].tolist())}"))
            continue
        rows.append(responses(exposure.points, exposure.baseline, np.ones(len(gases)))[gases])
        labels.append(stretch.label)
        groups.append(number)
    if not rows:
        cause = "{}: {}".format(*refused[0]) if refused else "No label marks one"
        raise UserError(f"the tables have no usable exposure of {seconds:g} s. {cause}")
    report_refused(refused, print_warning)
    X = np.reshape(rows, (len(rows), -1))
    spans = [f" {span}" for span in time_spans(seconds, points)] if points > 1 else [""]
    titles = [f"{name}{span}" for name in channels[gases] for span in spans]
    return Exposures(
        pd.DataFrame(X, columns=titles) if as_frame else X, np.array(labels), np.array(groups)
    )
