"""An evaluation as one self-contained page, or as SVG and CSV files."""

import base64
import math
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from jinja2 import Environment, StrictUndefined

from enose import __version__
from enose.core.atomic import atomic_write
from enose.formats.names import to_cell
from enose.models import Model
from enose.models.evaluation import Evaluation
from enose.workbench.report import plots
from enose.workbench.report import text as report_text
from enose.workbench.report.plots import Plot, Rows
from enose.workbench.report.plots import channels as plots_channels
from enose.workbench.report.plots import frames as plots_frames
from enose.workbench.report.plots import scores as plots_scores

TEMPLATE = Path(__file__).with_name("templates") / "report.html"


class Picture(NamedTuple):
    svg: bytes
    rows: Rows
    wide: bool

    @property
    def address(self) -> str:
        return "data:image/svg+xml;base64," + base64.b64encode(self.svg).decode()


def draw(evaluation: Evaluation, model: Model) -> dict[str, Picture]:
    """By the name of their files. The ranking and the mask are those of `model`."""
    with plots.plain_style():
        return {
            name: Picture(plots.as_svg(figure), rows, figure.get_figwidth() > 7)
            for name, (figure, rows) in _plots(evaluation, model)
        }


def _plots(evaluation: Evaluation, model: Model) -> Iterator[tuple[str, Plot]]:
    figures, excerpts = evaluation.figures, evaluation.excerpts
    labels = [*model.classes, *figures.frames.confusion.labels]
    if len(model.classes) > plots.DISTINCT_COLOURS:  # the timeline needs them most
        labels[:0] = (label for clip in excerpts.clips for label in clip.labels if label)
    colours = plots.colours(labels)
    yield "timeline", plots_frames.timeline(excerpts, model, colours)
    yield "plane", plots_frames.plane(excerpts, colours)
    for prefix, scores, reader in (
        ("", figures.frames, model),
        ("sniff-", figures.sniffs, model.sniff),
    ):
        if scores and reader:
            yield f"{prefix}confusion", plots_scores.confusion(scores.confusion)
            if scores.overall and scores.overall.calibration.bins:
                yield f"{prefix}calibration", plots_scores.calibration(scores.overall.calibration)
            yield f"{prefix}ranking", plots_channels.ranking(reader)
            yield f"{prefix}mask", plots_channels.mask(reader)


def write_page(evaluation: Evaluation, pictures: dict[str, Picture], path: Path) -> None:
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    page = environment.from_string(TEMPLATE.read_text("utf-8")).render(
        figures=evaluation.figures, pictures=pictures, text=report_text, version=__version__
    )
    _write(path, page.encode(errors="replace"))


def export(evaluation: Evaluation, pictures: dict[str, Picture], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, picture in pictures.items():
        _write(folder / f"{name}.svg", picture.svg)
        _write(folder / f"{name}.csv", _csv(picture.rows))
    _write(folder / "exposures.csv", _csv(_exposures(evaluation)))


def _exposures(evaluation: Evaluation) -> Rows:
    def seconds(wait: tuple[float, bool] | None) -> float | None:
        return round(wait[0], 3) if wait and wait[1] else None

    rows = [
        (t.log, t.start_s, t.label, t.sample, t.count, t.hits, seconds(t.detect), seconds(t.clear))
        for t in sorted(evaluation.trials, key=lambda trial: (trial.log, trial.start_s))
    ]
    return [("log", "start", "label", "sample", "frames", "right", "detect_s", "clear_s"), *rows]


def _csv(rows: Rows) -> bytes:
    def cell(value: str | float | None) -> str:
        if isinstance(value, str):
            return to_cell(value)
        return "" if value is None or not math.isfinite(value) else str(value)

    return "".join(",".join(map(cell, row)) + "\n" for row in rows).encode(errors="replace")


def _write(path: Path, content: bytes) -> None:
    with atomic_write(path) as file:
        file.write(content)
