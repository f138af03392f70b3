"""The report's pictures: each is an SVG with the table that it was drawn from."""

import io
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
from matplotlib import colormaps, style
from matplotlib.axes import Axes
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from enose.core.frame import AIR
from enose.models.weights import Array

INK, FAINT, ACCENT = "#1f2933", "#c5ccd3", "#1f6fb2"
# In inches. A column fits a phone of 390 px unscaled, and about a journal's column too.
COLUMN, PAGE = 3.7, 7.8
LETTER = 0.068  # the width of an average one
DISTINCT_COLOURS = 9  # the first ten of matplotlib, less the grey that air has
_STYLE = {
    "text.parse_math": False,  # a label may hold $
    "svg.fonttype": "none",  # text stays text, which an editor can change and any script can show
    "svg.hashsalt": "enose",  # the same figures give the same file
    "font.size": 8.5,
    "axes.titlesize": "medium",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "figure.constrained_layout.use": True,
}
_CENTRED: dict[str, Any] = {"ha": "center", "va": "center", "in_layout": False}

Rows = Sequence[Sequence[str | float | None]]  # the first is the header


class Plot(NamedTuple):
    figure: Figure
    rows: Rows


class Look(NamedTuple):
    """What all the plots of a report share."""

    names: dict[str, str]  # each label and channel, short enough to draw
    colours: dict[str, str]  # by label
    width: float = PAGE  # the most that a plot should take


@contextmanager
def plain_style() -> Iterator[None]:
    with style.context(["default", _STYLE]), warnings.catch_warnings():
        # The viewer's fonts draw the text. Ours only measure it.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


def as_svg(figure: Figure) -> bytes:
    svg = io.BytesIO()
    figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
    return svg.getvalue()


def colours(labels: Iterable[str]) -> dict[str, str]:
    """Grey for air, and for the rest many colours, with the most distinct first."""
    paired, darker, lighter = (colormaps[name](range(20)) for name in ("tab20", "tab20b", "tab20c"))
    hues = [to_hex(tuple(rgb)) for rgb in (*paired[::2], *darker, *paired[1::2], *lighter)]
    hues = [hue for hue in hues if not hue[1:3] == hue[3:5] == hue[5:7]]
    odors = [label for label in dict.fromkeys(labels) if label != AIR]
    return {AIR: "#9aa5b1"} | {odor: hues[at % len(hues)] for at, odor in enumerate(odors)}


def legend(figure: Figure, keys: dict[str, str]) -> None:
    """Of names and their colours. The figure grows by the room that it takes."""
    columns = max(int(figure.get_figwidth() / (0.42 + LETTER * max(map(len, keys)))), 1)
    figure.set_figheight(figure.get_figheight() + 0.19 * -(-len(keys) // columns))
    drawn = figure.legend(
        [Patch(color=colour) for colour in keys.values()],
        ["-"] * len(keys),
        loc="outside upper center",
        ncols=columns,
        handlelength=1,
        columnspacing=1.2,
    )
    # Given directly, a name that starts with an underscore would be left out.
    for text, name in zip(drawn.get_texts(), keys, strict=True):
        text.set_text(name)


def heat_map(
    shades: Array, rows: list[str], columns: list[str], width: float, texts: Array | None = None
) -> tuple[Figure, Axes]:
    """Shades run from -1 (red) to 1 (blue). It outgrows `width` only to stay legible."""
    left, longest = (LETTER * max(map(len, names)) for names in (rows, columns))
    left += 0.45
    width = float(np.clip(left + 0.27 * len(columns), COLUMN, width))
    cell = max((width - left) / len(columns), 0.15)
    upright = longest > cell - 0.05
    height = min(cell, 0.3 if len(rows) <= 12 else 0.17) * len(rows) + longest * upright + 0.5
    figure = Figure(figsize=(max(left + 0.15 * len(columns), width), height))
    axes = figure.subplots()
    axes.imshow(shades, cmap="RdBu", vmin=-1.2, vmax=1.2, aspect="auto", interpolation="none")
    axes.set_xticks(range(len(columns)), columns, rotation=90 * upright)
    axes.set_yticks(range(len(rows)), rows)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    axes.hlines(np.arange(1, len(rows)) - 0.5, -0.5, len(columns) - 0.5, "white")
    axes.vlines(np.arange(1, len(columns)) - 0.5, -0.5, len(rows) - 0.5, "white")
    if texts is None:
        return figure, axes
    size = min(8.5, 100 * cell / np.char.str_len(texts).max(initial=2))
    for row, column in np.argwhere((texts != "") & (size >= 5)).tolist():
        colour = "white" if abs(shades[row, column]) > 0.75 else INK
        axes.text(column, row, texts[row, column], color=colour, size=size, **_CENTRED)
    return figure, axes


def scatter(points: dict[str, Array], look: Look, size: float) -> tuple[Figure, Axes]:
    """Each label's points × 2. Too many labels for their colours are named where they lie."""
    crowded = len(points) > DISTINCT_COLOURS + 1
    figure = Figure(figsize=(look.width, 0.9 * look.width) if crowded else (COLUMN, 3))
    axes = figure.subplots()
    for label, xy in points.items():
        axes.plot(*xy.T, "o", color=look.colours[label], alpha=0.6, markersize=size, mew=0)
    if crowded:
        axes.margins(x=0.12)
        centres = np.array([np.median(xy, 0) for xy in points.values()])
        inches = centres / np.ptp(axes.dataLim.get_points(), axis=0).clip(1e-9) * look.width
        for at, label in enumerate(points):
            # Names that would cover each other are left to the CSV.
            if not (np.abs(inches[:at] - inches[at]) < (0.8, 0.16)).all(1).any():
                axes.annotate(look.names[label], centres[at], size=7.5, **_CENTRED)
            else:
                inches[at] = np.nan
    elif points:
        legend(figure, {look.names[label]: look.colours[label] for label in points})
    return figure, axes
