"""Pictures of what a model reads: the channel ranking and the mask."""

import textwrap

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from enose.core.names import listed
from enose.models import Model
from enose.models.sniff.model import SniffModel
from enose.workbench.report.plots import ACCENT, COLUMN, FAINT, Look, Plot, Rows, heat_map, legend

NO_MASK = "Nothing is masked: the model reads all of each channel that it uses."


def ranking(model: Model | SniffModel, look: Look) -> Plot:
    ranks = model.ranking
    figure = Figure(figsize=(COLUMN, 0.6 + 0.15 * len(ranks)))
    axes, places = figure.subplots(), range(len(ranks))
    counts, fills = [r.count for r in ranks], [ACCENT if r.used else FAINT for r in ranks]
    axes.hlines(places, 0, counts, fills, linewidth=1)
    axes.scatter(counts, places, 20, fills, clip_on=False)
    axes.set_yticks(places, [look.names[rank.name] for rank in ranks])
    axes.set(xlabel="Marked variables", xlim=(0, None), ylim=(len(ranks) - 0.5, -0.5))
    axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True))
    legend(figure, {"used": ACCENT, "not used": FAINT})
    rows: Rows = [[rank.name, rank.rank, rank.count, int(rank.used)] for rank in ranks]
    return Plot(figure, [["channel", "rank", "count", "used"], *rows])


def mask(model: Model | SniffModel, look: Look) -> Plot:
    marks = {r.name: model.mask[model.channels.index(r.name)].astype(int) for r in model.ranking}
    used = [rank.name for rank in model.ranking if rank.used and marks[rank.name].any()]
    read = np.array([marks[name] for name in used])
    if (read == read[0]).all():  # a picture would be a solid block
        masked = listed(np.compress(read[0] == 0, model.mask_columns).tolist())
        words = f"Masked on every channel: {masked}. Nothing else is." if masked else NO_MASK
        figure = Figure(figsize=(COLUMN, 0.5))
        figure.text(0, 0.9, textwrap.fill(words, 48), size=10, va="top")
    else:
        names = [look.names[name] for name in used]
        figure, axes = heat_map(0.7 * read, names, list(model.mask_columns), COLUMN)
        axes.set_title("Blue is read, and blank is masked")
    rows = [[name, *row.tolist()] for name, row in marks.items()]
    return Plot(figure, [["channel", *model.mask_columns], *rows])
