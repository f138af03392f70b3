"""An evaluation as one self-contained page, or as SVG and CSV files."""

import base64
import math
import re
from collections.abc import Callable, Iterator
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import NamedTuple

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup, escape

from enose import __version__
from enose.core.atomic import atomic_write
from enose.formats.names import to_cell
from enose.models import Model
from enose.models.evaluation import Evaluation
from enose.models.evaluation.tally import WITHHELD
from enose.workbench.report import plots, text
from enose.workbench.report.plots import COLUMN, Look, Plot, Rows, channels, frames, scores
from enose.workbench.report.plots.names import shortened
from enose.workbench.report.plots.responses import ResponsePlots

TEMPLATE = Path(__file__).with_name("templates") / "report.html"


class Picture(NamedTuple):
    svg: bytes
    rows: Rows
    narrow: bytes | None  # for a phone, if `svg` is wider than a column
    scrolls: bool  # even that is wider


def draw(evaluation: Evaluation, model: Model) -> dict[str, Picture]:
    """By the name of their files. The ranking and the mask are those of `model`."""
    labels = [*model.classes, *evaluation.figures.frames.confusion.labels]
    seen = [label for clip in evaluation.excerpts.clips for label in clip.labels if label]
    # Where colours must repeat, the timeline needs the distinct ones most.
    labels = seen + labels if len(model.classes) > plots.DISTINCT_COLOURS + 1 else labels + seen
    labels += (trial.label for trial in evaluation.responses.curves)
    look = Look(shortened([*labels, *WITHHELD, *model.channels]), plots.colours(labels))
    with plots.plain_style():
        return {name: _picture(plot, look) for name, plot in _plots(evaluation, model)}


def _plots(evaluation: Evaluation, model: Model) -> Iterator[tuple[str, Callable[[Look], Plot]]]:
    yield "timeline", partial(frames.timeline, evaluation.excerpts, model)
    yield "plane", partial(frames.plane, evaluation.excerpts)
    if evaluation.responses.curves:
        drawn = ResponsePlots(evaluation.responses, model)
        yield from {"responses": drawn.curves, "pattern": drawn.pattern, "pca": drawn.pca}.items()
    for prefix, found, reader in (
        ("", evaluation.figures.frames, model),
        ("sniff-", evaluation.figures.sniffs, model.sniff),
    ):
        if found and reader:
            yield f"{prefix}confusion", partial(scores.confusion, found.confusion)
            if found.overall and found.overall.calibration.bins:
                yield f"{prefix}calibration", partial(scores.calibration, found.overall.calibration)
            yield f"{prefix}ranking", partial(channels.ranking, reader)
            yield f"{prefix}mask", partial(channels.mask, reader)


def _picture(plot: Callable[[Look], Plot], look: Look) -> Picture:
    figure, rows = plot(look)
    if figure.get_figwidth() <= COLUMN:
        return Picture(plots.as_svg(figure), rows, None, False)
    narrow = plot(look._replace(width=COLUMN)).figure
    scrolls = narrow.get_figwidth() > 1.1 * COLUMN
    return Picture(plots.as_svg(figure), rows, plots.as_svg(narrow), scrolls)


def write_page(
    evaluation: Evaluation, model: Model, pictures: dict[str, Picture], path: Path, flags: str
) -> None:
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {"address": _address, "with_code": _with_code}
    page = environment.from_string(TEMPLATE.read_text("utf-8")).render(
        figures=evaluation.figures,
        pictures=pictures,
        text=text,
        logs=evaluation.logs,
        days=sorted({trial.day for trial in evaluation.trials if trial.day}),
        model=model,
        flags=flags,
        version=__version__,
        now=datetime.now().astimezone(),
    )
    _write(path, page.encode(errors="replace"))


def _address(svg: bytes) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(svg).decode()


def _with_code(sentence: str) -> Markup:
    """The terminal's `commands`, as the page shows them."""
    return Markup(re.sub(r"`((?:enose |--)[^`]*)`", r"<code>\1</code>", str(escape(sentence))))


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
