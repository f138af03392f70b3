"""Pictures of the scores: the confusion matrix and calibration."""

import numpy as np
from matplotlib.figure import Figure

from enose.models.evaluation.figures import Calibration, Confusion
from enose.workbench.report.plots import ACCENT, FAINT, INK, Plot, Rows, short

DRAWN_LABELS = 200  # more than a model has, but untrained ones can be many more


def confusion(matrix: Confusion) -> Plot:
    drawn = matrix.labels[:DRAWN_LABELS]
    counts = np.array(matrix.counts[:DRAWN_LABELS])
    shares = 100 * counts / counts.sum(1, keepdims=True)
    labels, answers = ([short(n) for n in names] for names in (drawn, matrix.answers))
    cell = float(np.clip(8.5 / max(shares.shape), 0.17, 0.45))  # inches
    margin = 0.07 * max(map(len, labels + answers))
    figure = Figure(
        figsize=(max(cell * len(answers) + margin + 1.3, 5), cell * len(labels) + margin + 1.1)
    )
    axes = figure.subplots()
    image = axes.imshow(shares, cmap="Blues", vmin=0, vmax=100, aspect="auto", interpolation="none")
    size = 9 if cell > 0.3 else 7
    axes.set_xticks(range(len(answers)), answers, fontsize=size, rotation=45, ha="right")
    for text in axes.get_xticklabels():
        text.set_rotation_mode("anchor")
    axes.set_yticks(range(len(labels)), labels, fontsize=size)
    axes.set(xlabel="Read as", ylabel="Label" if drawn == matrix.labels else "The first labels")
    axes.spines[:].set_visible(False)
    axes.hlines(np.arange(1, len(labels)) - 0.5, -0.5, len(answers) - 0.5, FAINT, linewidth=0.3)
    axes.vlines(np.arange(1, len(answers)) - 0.5, -0.5, len(labels) - 0.5, FAINT, linewidth=0.3)
    for row, column in np.argwhere(shares >= (1e-9 if cell > 0.3 else 5)).tolist():
        part = shares[row, column]
        words = "<1" if part < 1 else ">99" if 99 < part < 100 else f"{part:.0f}"
        colour = "white" if part > 55 else INK
        axes.text(
            column,
            row,
            words,
            color=colour,
            fontsize=size if cell > 0.3 else 5.5,
            ha="center",
            va="center",
            in_layout=False,
        )
    figure.colorbar(image, label="% of the label", aspect=30)
    rows: Rows = [[label, *row] for label, row in zip(matrix.labels, matrix.counts, strict=True)]
    return Plot(figure, [["label", *matrix.answers], *rows])


def calibration(measured: Calibration) -> Plot:
    figure = Figure(figsize=(5, 3.8))
    axes = figure.subplots()
    confidence, accuracy, counts = np.array(
        [(part.confidence, part.accuracy, part.count) for part in measured.bins]
    ).T
    axes.plot((0, 1), (0, 1), color=FAINT, linestyle="--", zorder=0)
    axes.scatter(confidence, accuracy, 12 + 300 * counts / counts.sum(), ACCENT, clip_on=False)
    axes.set(xlabel="Highest belief", ylabel="Share right", xlim=(0, 1.05), ylim=(-0.03, 1.06))
    rows = [[part.confidence, part.accuracy, part.count] for part in measured.bins]
    return Plot(figure, [["confidence", "accuracy", "count"], *rows])
