"""Pictures of the sensors' responses: over time, across channels, and on principal components."""

import numpy as np
from matplotlib.figure import Figure

from enose.core.frame import is_context
from enose.models import Model
from enose.models.evaluation.responses import (
    CURVE_POINTS,
    Responses,
    median,
    principal_components,
    resample,
)
from enose.workbench.report import plots
from enose.workbench.report.plots import FAINT, Look, Plot, Rows

MAX_ODORS = 60  # more than a model has; untrained labels can be many more
MIXED_SIZES = 30  # between the channels' responses: on a linear axis, the weak ones would be flat


class ResponsePlots:
    """Of the gas channels that `model` uses. Medians, so that a spoiled exposure does not show."""

    def __init__(self, found: Responses, model: Model) -> None:
        self._channels = [name for name in model.used if not is_context(name)]
        self._best = [r.name for r in model.ranking if r.name in self._channels]
        self._trials = list(found.curves)
        self._time_s = np.array([curve.time_s for curve in found.curves.values()])
        self._percent = found.in_percent([model.channels.index(name) for name in self._channels])
        self._patterns = median(self._percent[:, CURVE_POINTS // 2 :], 1)
        labels = np.array([trial.label for trial in self._trials])
        self._odors = {odor: labels == odor for odor in sorted(set(labels.tolist()))[:MAX_ODORS]}

    def curves(self, look: Look) -> Plot:
        best = self._best[: plots.DISTINCT_COLOURS]
        shown = [self._channels.index(name) for name in best]
        colours = [plots.colours(best)[name] for name in best]
        title = plots.LETTER * max(len(look.names[odor]) for odor in self._odors)
        columns = min(len(self._odors), int(look.width / max(title + 0.5, 1.8)))
        lines = -(-len(self._odors) // columns)
        figure = Figure(figsize=(look.width, 0.3 + lines * (1.5 if lines > 1 else 2)))
        panels = figure.subplots(
            lines, columns, sharey=len(self._odors) <= 12, squeeze=False
        ).ravel()
        rows: list[list[str | float]] = [["odor", "time", *self._channels]]
        for axes, (odor, own) in zip(panels, self._odors.items(), strict=False):
            time_s = np.median(self._time_s[own], 0)
            each = zip(self._time_s[own], self._percent[own], strict=True)
            typical = median(np.array([resample(time_s, *curve) for curve in each]))
            axes.axhline(0, color=FAINT, linewidth=0.8)
            axes.set_title(look.names[odor])
            axes.set_prop_cycle(color=colours)
            axes.plot(time_s, typical[:, shown], linewidth=1.1)
            rows += ([odor, *row] for row in np.column_stack([time_s, typical]).tolist())
        for axes in panels[len(self._odors) :]:
            axes.remove()
        sizes = np.nan_to_num(median(np.abs(self._patterns[:, shown])))
        if 0 < MIXED_SIZES * sizes.min() < sizes.max():
            for axes in figure.axes:
                axes.set_yscale("symlog", linthresh=10 ** np.ceil(np.log10(sizes.min())))
                axes.yaxis.set_major_formatter("{x:g}")
        figure.supxlabel("Time into the exposure (s)", size="medium")
        figure.supylabel("Response (%)", size="medium")
        plots.legend(figure, {look.names[n]: c for n, c in zip(best, colours, strict=True)})
        return Plot(figure, rows)

    def pattern(self, look: Look) -> Plot:
        typical = np.array([median(self._patterns[own]) for own in self._odors.values()]).T
        shades = typical / np.fmax.reduce(np.abs(typical), 1, initial=1e-300)[:, None]
        forms = np.select([np.abs(typical) < 1, np.abs(typical) < 10], ["%.2f", "%.1f"], "%.0f")
        texts = np.char.mod(forms, typical)
        texts[np.isnan(typical)] = ""
        channels, odors = ([look.names[n] for n in ns] for ns in (self._channels, self._odors))
        figure, axes = plots.heat_map(shades, channels, odors, look.width, texts)
        axes.set_xlabel("Response (%)")
        rows = [[name, *row] for name, row in zip(self._channels, typical.tolist(), strict=True)]
        return Plot(figure, [["channel", *self._odors], *rows])

    def pca(self, look: Look) -> Plot:
        scores, shares = principal_components(self._patterns)
        figure, axes = plots.scatter({o: scores[own] for o, own in self._odors.items()}, look, 5)
        axes.set(xlabel=f"PC 1 ({shares[0]:.1%})", ylabel=f"PC 2 ({shares[1]:.1%})")
        places = zip(self._trials, scores.tolist(), strict=True)
        rows: Rows = [[trial.log, trial.start_s, trial.label, *xy] for trial, xy in places]
        return Plot(figure, [["log", "start", "label", "PC 1", "PC 2"], *rows])
