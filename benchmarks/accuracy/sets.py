"""Sets of recordings, laid out as in ../README.md, and read without the enose on trial."""

import csv
import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np

AIR = "air"


@dataclass(frozen=True, eq=False)
class Log:
    channels: list[str]
    time_s: np.ndarray
    labels: np.ndarray  # per row; "" for none
    values: np.ndarray
    name: str = ""
    amount: float | None = None  # of its odor

    @property
    def odors(self) -> frozenset[str]:
        return frozenset(self.labels) - {"", AIR}

    @property
    def period_s(self) -> float:
        return np.median(np.diff(self.time_s))

    def scored_rows(self, settle_s: float) -> np.ndarray:
        """Labelled rows, less those in which the gas of a new label is still on its way."""
        changed = np.r_[False, self.labels[1:] != self.labels[:-1]]
        changed_s = np.maximum.accumulate(np.where(changed, self.time_s, -np.inf))
        return (self.labels != "") & (self.time_s - changed_s >= settle_s)


@dataclass(frozen=True)
class Set:
    folds: dict[str, list[Log]]
    settle_s: float
    continuous: bool

    def without(self, held: str) -> list[Log]:
        return [log for name, logs in self.folds.items() if name != held for log in logs]


def read_set(folder: Path) -> Set:
    settings = json.loads((folder / "set.json").read_text())
    folds = {
        fold.name: [read_log(path) for path in sorted(fold.glob("*.csv"))]
        for fold in sorted(folder.glob("*/"))
    }
    return Set(folds, settings["settle"], settings["continuous"])


def read_log(path: Path) -> Log:
    with path.open(newline="", encoding="utf-8") as file:
        header, *rows = csv.reader(file)
    return Log(
        channels=header[2:],
        time_s=np.array([float(row[0]) for row in rows]),
        labels=np.array([row[1] for row in rows], dtype=object),
        values=np.array([[float(cell or "nan") for cell in row[2:]] for row in rows]),
        name=path.stem,
    )


def write_log(log: Log, path: Path, *, labelled: bool) -> None:
    """Without its labels, it has no amount either."""
    amounts = [log.amount] if labelled and log.amount else []
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["time", "label", *["amount"] * len(amounts), *log.channels])
        for time_s, label, row in zip(log.time_s, log.labels, log.values.tolist(), strict=True):
            cells = ["" if value != value else f"{value:.8g}" for value in row]
            known = [amount if label not in ("", AIR) else "" for amount in amounts]
            writer.writerow([f"{time_s:.2f}", label if labelled else "", *known, *cells])
