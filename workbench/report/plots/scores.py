"""Pictures of the scores: the confusion matrix and calibration."""

import numpy as np
from matplotlib.figure import Figure

from enose.models.evaluation.figures import Calibration, Confusion
from enose.workbench.report.plots import ACCENT, COLUMN, FAINT, Look, Plot, Rows, heat_map

DRAWN_LABELS = 200  # more than a model has, but untrained ones can be many more


def confusion(matrix: Confusion, look: Look) -> Plot:
    drawn, counts = matrix.labels[:DRAWN_LABELS], np.array(matrix.counts[:DRAWN_LABELS])
    shares = counts / counts.sum(1, keepdims=True)
    texts = np.select(
        [shares == 0, shares < 0.01, (shares > 0.99) & (shares < 1)],
        ["", "<1", ">99"],
        np.char.mod("%.0f", 100 * shares),
    )
    labels, answers = ([look.names[name] for name in names] for names in (drawn, matrix.answers))
    figure, axes = heat_map(shares, labels, answers, look.width, texts)
    axes.set(xlabel="Read as (%)", ylabel="Label" if drawn == matrix.labels else "The first labels")
    rows: Rows = [[label, *row] for label, row in zip(matrix.labels, matrix.counts, strict=True)]
    return Plot(figure, [["label", *matrix.answers], *rows])


def calibration(measured: Calibration, _: Look) -> Plot:
    figure = Figure(figsize=(COLUMN, 2.8))
    axes = figure.subplots()
    rows = [[part.confidence, part.accuracy, part.count] for part in measured.bins]
    confidence, accuracy, counts = np.transpose(rows)
    axes.plot((0, 1), (0, 1), color=FAINT, linestyle="--", zorder=0)
    axes.scatter(confidence, accuracy, 12 + 200 * counts / counts.sum(), ACCENT, clip_on=False)
    axes.set(xlabel="Highest belief", ylabel="Share right", xlim=(0, 1.05), ylim=(-0.03, 1.06))
    return Plot(figure, [["confidence", "accuracy", "count"], *rows])
