"""Pictures of what a model reads: the channel ranking and the mask."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from enose.models import Model
from enose.models.ranking import ChannelRank
from enose.models.sniff.model import SniffModel
from enose.workbench.report.plots import ACCENT, FAINT, Plot, Rows, short

COLUMN_NAMES = 12


def ranking(model: Model | SniffModel) -> Plot:
    ranks = model.ranking
    figure, axes = _per_channel(ranks)
    fills = [ACCENT if rank.used else FAINT for rank in ranks]
    axes.barh(range(len(ranks)), [rank.count for rank in ranks], color=fills)
    axes.set_xlabel("Marked variables")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    rows: Rows = [[rank.name, rank.rank, rank.count, int(rank.used)] for rank in ranks]
    return Plot(figure, [["channel", "rank", "count", "used"], *rows])


def mask(model: Model | SniffModel) -> Plot:
    ranks, columns = model.ranking, model.mask_columns
    marked = model.mask[[model.channels.index(rank.name) for rank in ranks]].astype(int)
    figure, axes = _per_channel(ranks)
    axes.pcolormesh(
        np.arange(len(columns) + 1) - 0.5,
        np.arange(len(ranks) + 1) - 0.5,
        marked * np.array([[1 + rank.used] for rank in ranks]),
        cmap=ListedColormap(["#f5f7fa", FAINT, ACCENT]),
        vmin=0,
        vmax=2,
        edgecolors="white",
        linewidth=0.4,
    )
    step = -(-len(columns) // COLUMN_NAMES)
    axes.set_xticks(range(0, len(columns), step), columns[::step], rotation=30, ha="right")
    rows = [[rank.name, *row] for rank, row in zip(ranks, marked.tolist(), strict=True)]
    return Plot(figure, [["channel", *columns], *rows])


def _per_channel(ranks: list[ChannelRank]) -> tuple[Figure, Axes]:
    """A row for each channel, with the best on top."""
    few = len(ranks) <= 40
    figure = Figure(figsize=(5, 1.3 + len(ranks) * (0.16 if few else 0.11)))
    axes = figure.subplots()
    names = [short(rank.name) for rank in ranks]
    axes.set_yticks(range(len(ranks)), names, fontsize=8 if few else 6.5)
    axes.set_ylim(len(ranks) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)
    keys = [Patch(color=ACCENT, label="used"), Patch(color=FAINT, label="not used")]
    figure.legend(handles=keys, loc="outside upper right", ncols=2)
    return figure, axes
