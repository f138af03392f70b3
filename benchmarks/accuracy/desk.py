"""The detector with no model, on days of one sensor on a real desk."""

from pathlib import Path

import numpy as np
from sets import read_log
from tool import Tool

# Model-labelled, from plots: the seconds of each sharp dip, and the hours in which there is none.
MARKS = {
    "20200504-1138": ((6570, 15724), (7, 22)),
    "20200506-1752": ((63600,), (3, 12)),
    "20200507-1251": ((12033,), (0, 0)),
}
NEAR_S = 30


def desk(tool: Tool, folder: Path) -> dict[str, float | str]:
    logs = [read_log(folder / f"{name}.csv") for name in MARKS]
    seen, quiet, onsets = [], [], 0
    for log, readings in zip(logs, tool.classify(logs, None), strict=True):
        dips_s, (first_h, last_h) = MARKS[log.name]
        detected = np.array([reading["detected"] is True for reading in readings])
        seen += [detected[np.abs(log.time_s - dip_s) <= NEAR_S].any() for dip_s in dips_s]
        quiet += [*detected[(first_h * 3600 <= log.time_s) & (log.time_s < last_h * 3600)]]
        onsets += (detected[1:] > detected[:-1]).sum()
    return {
        "dips seen": f"{sum(seen)} of {len(seen)}",
        "% of quiet hours detected": 100 * np.mean(quiet),
        "events a day": onsets / sum(np.ptp(log.time_s) for log in logs) * 86400,
    }
