"""The report's pictures: each is an SVG with the table that it was drawn from."""

import io
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from matplotlib import colormaps, style
from matplotlib.colors import to_hex
from matplotlib.figure import Figure

from enose.core.frame import AIR

INK, FAINT, ACCENT = "#1f2933", "#c5ccd3", "#1f6fb2"
LONGEST_NAME = 24
DISTINCT_COLOURS = 10
_STYLE = {
    "text.parse_math": False,  # a label may hold $
    "svg.fonttype": "none",  # text stays text, which an editor can change and any script can show
    "svg.hashsalt": "enose",  # the same figures give the same file
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "figure.constrained_layout.use": True,
}

Rows = Sequence[Sequence[str | float | None]]  # the first is the header


class Plot(NamedTuple):
    figure: Figure
    rows: Rows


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


def short(name: str) -> str:
    """Both ends are kept, since names often differ only in a last number."""
    name = "".join(c if c.isprintable() else "?" for c in name)
    return name if len(name) <= LONGEST_NAME else f"{name[: LONGEST_NAME - 9]}…{name[-8:]}"


def colours(labels: Sequence[str]) -> dict[str, str]:
    """Grey for air, and for the rest many colours, with the most distinct first."""
    paired, darker, lighter = (colormaps[name](range(20)) for name in ("tab20", "tab20b", "tab20c"))
    hues = [to_hex(tuple(rgb)) for rgb in (*paired[::2], *darker, *paired[1::2], *lighter)]
    hues = [hue for hue in hues if not hue[1:3] == hue[3:5] == hue[5:7]]
    odors = [label for label in dict.fromkeys(labels) if label != AIR]
    return {AIR: "#9aa5b1"} | {odor: hues[at % len(hues)] for at, odor in enumerate(odors)}
