"""The Markdown page and its pictures."""

import inspect
import io
import sys
from pathlib import Path

from matplotlib.figure import Figure
from PIL import Image


class Page:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._blocks: list[str] = []

    def heading(self, title: str) -> None:
        print(title, file=sys.stderr)
        self._blocks.append(f"## {title}")

    def text(self, markdown: str) -> None:
        self._blocks.append(inspect.cleandoc(markdown))

    def table(self, header, rows) -> None:
        lines = [header, ["---"] * len(header), *rows]
        self._blocks.append("\n".join(f"| {' | '.join(map(str, line))} |" for line in lines))

    def picture(self, figure: Figure, name: str, description: str) -> None:
        (self._folder / "img").mkdir(parents=True, exist_ok=True)
        figure.savefig(png := io.BytesIO(), dpi=96)
        # A palette makes the file a third of the size.
        small = Image.open(png).convert("RGB").quantize(128, Image.Quantize.MAXCOVERAGE)
        small.save(self._folder / f"img/{name}.png", optimize=True)
        self._blocks.append(f"![{description}](img/{name}.png)")

    def save(self) -> Path:
        path = self._folder / "README.md"
        path.write_text("\n\n".join(self._blocks) + "\n", encoding="utf-8")
        return path


def panels(columns: int, rows: int = 1, height: float = 3.2, **shared):
    figure = Figure(figsize=(9.5, height), layout="constrained")
    return figure, figure.subplots(rows, columns, **shared)


def held_out(folds):
    """Each fold in turn, as (the recordings of the others, its own)."""
    for fold in folds:
        yield [r for other in folds if other is not fold for r in other], fold
