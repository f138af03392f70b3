"""The tables of docs/accuracy.md. Each function gives the rows of one set, if it suits."""

import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from altered import altered
from amounts import amounts
from desk import desk
from peers import RECIPES
from room import room
from score import CONDITIONS, caught, score
from sets import Set, read_set
from tool import Tool
from transfer import next_unit, replaced_sensor

from enose.formats.reader import read_logs
from enose.models.evaluation import score_split
from enose.models.training.folds import Split

SHOTS = 3

Rows = Iterator[dict[str, float | str]]


@dataclass(frozen=True)
class Job:
    folder: Path
    tool: Tool
    seed: int

    def sets(self, *, folded: bool = False) -> list[Set]:
        """The folder's set, if it is one. A `folded` one has no fixed split."""
        if not (self.folder / "set.json").exists() or (folded and (self.folder / "train").exists()):
            return []
        return [read_set(self.folder)]


def scores(job: Job) -> Rows:
    for data in job.sets():
        table = score(job.tool, data)
        if "field" in table:
            errors = {condition: table[condition]["error"] for condition in CONDITIONS}
            yield errors | table["field"] | {"caught": caught(job.tool, data)}
        else:
            yield from ({"set": f"{job.folder.name} `{part}`"} | table[part] for part in table)


def shots(job: Job) -> Rows:
    for data in job.sets(folded=True):
        yield {f"error with {SHOTS} recordings": _error(job.tool, data, SHOTS)}


def linear(job: Job) -> Rows:
    for data in job.sets():
        yield {"error with `--linear`": _error(replace(job.tool, train_flags=["--linear"]), data)}


def peers(job: Job) -> Rows:
    command = sys.executable, str(Path(__file__).with_name("peers.py"))
    tools = {name: Tool([*command, name]) for name in RECIPES}
    for data in job.sets():
        row = {name: _error(tool, data) for name, tool in tools.items()}
        if "train" not in data.folds:
            row[f"best with {SHOTS} recordings"] = min(
                _error(t, data, SHOTS) for t in tools.values()
            )
        yield row


def _error(tool: Tool, data: Set, shots: int | None = None) -> float:
    table = score(tool, data, shots)
    return table.get("field", table.get("test", {})).get("error", np.nan)


def delays(job: Job) -> Rows:
    """The median times of `enose evaluate`, with every fold of the set held out in turn."""
    for data in job.sets(folded=True):
        folds = list(data.folds)
        logs = read_logs(sorted(job.folder.glob("*/*.csv")))
        rows = [np.full(len(log.time_s), folds.index(Path(log.name).parent.name)) for log in logs]
        figures = score_split(Split("folder", len(folds), logs, rows)).figures
        yield {
            f"seconds to {name}": delay.median_s
            if delay.median_s is not None
            else f"only {delay.happened} of {delay.exposures}"
            for name in ("detect", "clear")
            if (delay := getattr(figures, name))
        }


def days_in_a_room(job: Job) -> Rows:
    for data in job.sets():
        for scene, figures in room(job.tool, data, job.seed).items():
            yield {"scene": f"`{scene}`"} | figures


def untrained(job: Job) -> Rows:
    """The worst scene for each figure."""
    for data in job.sets():
        if scenes := room(job.tool, data, job.seed, trained=False).values():
            worst = {"alarm": max, "seen": min, "after": min}
            yield {name: of(s[name] for s in scenes if name in s) for name, of in worst.items()}


def on_a_desk(job: Job) -> Rows:
    if job.folder.name == "desk":
        yield desk(job.tool, job.folder)


def alterations(job: Job) -> Rows:
    if job.folder.name == "cyranose" and (job.folder.parent / "smellnet").is_dir():
        yield from ({"case": name, "%": x} for name, x in altered(job.folder.parent).items())


def transfer(job: Job) -> Rows:
    if trial := {"twin": next_unit, "uma": replaced_sensor}.get(job.folder.name):
        yield from trial(job.tool, read_set(job.folder))


def how_much(job: Job) -> Rows:
    for data in job.sets():
        yield from amounts(job.tool, data)


TABLES = {
    "scores": scores,
    "shots": shots,
    "linear": linear,
    "delays": delays,
    "peers": peers,
    "room": days_in_a_room,
    "untrained": untrained,
    "desk": on_a_desk,
    "altered": alterations,
    "transfer": transfer,
    "amounts": how_much,
}
