"""The first paper's figures, drawn from the polymer array's recordings."""

import os
import platform
import time
import tracemalloc

import numpy as np
from page import held_out, panels

from enose.models.exposures import cut, stretches
from enose.models.lda import fit_lda, principal_axes
from enose.models.refinement import (
    FeatureFeedback,
    NearestNeighbour,
    feed_back,
    keep_channels,
    principal_mask,
    standardise,
)
from enose.models.sniff_training import train_sniff

SECONDS, POINTS = 30.0, 54
THRESHOLDS = np.linspace(0, 0.05, 11)
COUNTS = (3, 5, 7, 9, 12, 16, 20, 24, 32)
FEATURES = (1, 2, 3, 4)
UNCONNECTED = np.arange(2, 32, 4)
READINGS = {
    "as published": (True, 0.0),
    "shrinkage 0.5": (True, 0.5),
    "shrinkage 0.5, no step 1": (False, 0.5),
}


def relative_changes(folds):
    """ΔR/R₀ as exposures × channels × time points, with each one's label and fold."""
    found = []
    for number, fold in enumerate(folds):
        for stretch in (s for recording in fold for s in stretches(recording, SECONDS)):
            exposure = cut(*stretch.frames(), stretch.start_s, SECONDS, POINTS)
            found.append((exposure.points / exposure.baseline[:, None] - 1, stretch.label, number))
    return map(np.array, zip(*found, strict=True))


class Reading:
    """One reading of the method, with each fold's weights."""

    def __init__(self, exposures, labels, fold, premask, shrinkage):
        self.exposures, self.labels, self.shrinkage = exposures, labels, shrinkage
        self.folds = [
            (held, feed_back(exposures[~held], labels[~held], premask=premask, shrinkage=shrinkage))
            for held in (fold == number for number in np.unique(fold))
        ]
        self.by_threshold = [self.accuracy(threshold) for threshold in THRESHOLDS]
        self.threshold = THRESHOLDS[np.nanargmax(self.by_threshold)]

    def accuracy(self, threshold, channels=None, features=None):
        right = 0
        for held, excess in self.folds:
            kept = self.exposures[:, keep_channels(excess, threshold, channels)]
            if not kept.size:
                return np.nan
            fitted = NearestNeighbour.fit(
                kept[~held], self.labels[~held], features=features, shrinkage=self.shrinkage
            )
            right += (fitted.predict(kept[held]) == self.labels[held]).sum()
        return 100 * right / len(self.labels)


def default_accuracy(folds, channels):
    right = []
    for known, fold in held_out(folds):
        model = train_sniff(known, SECONDS, channels=channels, notify=lambda _: None)
        for stretch in (s for recording in fold for s in stretches(recording, SECONDS)):
            verdict = model.verdict(*stretch.frames(), stretch.start_s)
            right.append((verdict.odor or verdict.state) == stretch.label)
    return 100 * np.mean(right)


def draw_spectra(page, exposures, labels):
    samples = standardise(exposures.reshape(len(labels), -1))[0]
    figure, axes = panels(2, height=2.6)
    spectra = principal_axes(samples)[1][:20], fit_lda(samples * principal_mask(samples), labels)[1]
    totals = samples.var(0).sum(), spectra[1].sum()
    for plot, title, spectrum, total in zip(axes, ["PCA", "LDA"], spectra, totals, strict=True):
        plot.bar(np.arange(len(spectrum)) + 1, 100 * spectrum / total)
        plot.set(title=title, xlabel="axis", ylabel="% of the eigenvalue sum", yscale="log")
        plot.locator_params(axis="x", integer=True)
    page.picture(figure, "spectra", "Eigenvalue spectra of PCA and LDA")


def draw_scatter(page, exposures, names, mask):
    figure, axes = panels(2)
    parts = exposures.reshape(len(names), -1), exposures[:, mask]
    for plot, title, part in zip(axes, ["before", "after"], parts, strict=True):
        samples = standardise(part)[0]
        plane = samples @ principal_axes(samples)[0][:, :2]
        for name, marker in zip(np.unique(names), "os^vD", strict=True):
            plot.scatter(*plane[names == name].T, s=14, marker=marker, label=name)
        plot.set(
            title=f"{title} refinement: {part.shape[1]} variables", xlabel="PC 1", ylabel="PC 2"
        )
    figure.legend(*plot.get_legend_handles_labels(), loc="outside right center")
    page.picture(figure, "scatter", "The exposures on two principal axes, before and after")


def draw_masks(page, masks):
    figure, axes = panels(3, height=3.6, sharey=True)
    for plot, (title, mask) in zip(axes, masks.items(), strict=True):
        plot.imshow(mask, cmap="Greys", aspect="auto", extent=(0, SECONDS, 32.5, 0.5))
        for row in UNCONNECTED:
            plot.axhspan(row + 0.5, row + 1.5, color="tab:orange", alpha=0.25, linewidth=0)
        plot.set_title(title, size="medium")
        plot.set(xlabel="seconds of exposure")
    axes[0].set(ylabel="channel (orange: unconnected)", yticks=UNCONNECTED + 1)
    page.picture(figure, "mask", "The mask by channel and time; black is kept")


def draw_accuracy(page, readings, ours):
    figure, axes = panels(3, height=3.4, sharey=True)
    for (name, reading), color in zip(readings.items(), ["C0", "C1", "C4"], strict=True):
        best, style = reading.threshold, {"color": color, "marker": "."}
        axes[0].plot(THRESHOLDS, reading.by_threshold, **style)
        axes[1].plot(COUNTS, [reading.accuracy(best, n) for n in COUNTS], label=name, **style)
        axes[2].plot(FEATURES, [reading.accuracy(best, None, n) for n in FEATURES], **style)
        unrefined = [reading.accuracy(-np.inf, None, n) for n in FEATURES]
        axes[2].plot(FEATURES, unrefined, ":", **style)
    axes[1].plot(COUNTS, [ours[n] for n in COUNTS], color="C2", marker=".", label="our default")
    axes[0].set(xlabel="threshold T", ylabel="accuracy, %")
    axes[1].set(xlabel="channels")
    axes[2].set(xlabel="features (dotted: no mask)", xticks=FEATURES)
    figure.legend(loc="outside lower center", ncols=4)
    page.picture(figure, "accuracy", "Accuracy against the threshold, channels and features")


def cost_at_the_papers_size():
    tracemalloc.start()
    exposures = np.random.default_rng(0).normal(size=(160, 16, 2000))
    started = time.perf_counter()
    FeatureFeedback.fit(exposures, np.arange(160) % 8, channels=9)
    cost = time.perf_counter() - started, tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    return cost


def write(page, folds):
    page.heading("Feature feedback on the polymer array")
    exposures, names, fold = relative_changes(folds)
    labels = np.unique(names, return_inverse=True)[1]
    readings = {name: Reading(exposures, labels, fold, *how) for name, how in READINGS.items()}
    ours = {count: default_accuracy(folds, count) for count in (*COUNTS, None)}
    page.text(f"""
        The paper has 160 exposures of eight vapors, 16 channels × 2,000 time points, and holds out
        one of each vapor at a time. Here are {len(labels)} exposures of four oils and air, as ΔR/R₀
        at 32 channels × {POINTS} time points, with each of {len(folds)} folds held out in turn. One
        exposure is {100 / len(labels):.1f} points. As in the paper, the first three rows below take
        the T that tests best, which is optimistic. Our default chooses inside the training set, and
        its `unknown` counts as wrong. The paper's figures are means over one to seven features.
    """)
    rows = []
    for name, reading in readings.items():
        best = reading.threshold
        scores = reading.accuracy(-np.inf), reading.accuracy(best), reading.accuracy(best, 9)
        rows.append([name, f"{best:g}", *(f"{score:.1f}" for score in scores)])
    rows += [
        [
            "[our default](../../models/sniff/README.md)",
            "",
            "",
            f"{ours[None]:.1f}",
            f"{ours[9]:.1f}",
        ],
        ["the paper, on its own data", 0.015, "about 4 less", 95.5, 97.8],
    ]
    page.table(["accuracy, %", "T", "no mask", "refined", "refined, nine channels"], rows)
    page.text("""
        Refinement helps here, mostly through step 1, which removes the eight unconnected channels.
        Raising T or dropping channels does not. With so few exposures, LDA at the full rank of the
        within-class scatter overfits, and shrinkage eases that. Our default differs most in its
        input: it averages each exposure over time, and scales it to unit strength.
    """)
    draw_accuracy(page, readings, ours)

    page.text("""
        The next three pictures use every exposure, and the first two the method as published.
        Unlike the paper's, our scatter is no tighter after refinement.
    """)
    masks = {
        f"{name}, T = {readings[name].threshold:g}": FeatureFeedback.fit(
            exposures, labels, threshold=readings[name].threshold, premask=how[0], shrinkage=how[1]
        ).mask
        for name, how in READINGS.items()
    }
    draw_spectra(page, exposures, labels)
    draw_scatter(page, exposures, names, next(iter(masks.values())))
    draw_masks(page, masks)
    seconds, megabytes = cost_at_the_papers_size()
    cores = f"{os.cpu_count()} {platform.machine()} cores"
    page.text(f"""
        At the paper's size, on random numbers, all six steps take {seconds:.1f} s on
        {cores}, and their arrays peak at {megabytes:.0f} MB with the input.
    """)
