"""Pictures of the frames themselves: over time, and in the LDA plane."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from enose.core.frame import AIR
from enose.models import Model
from enose.models.evaluation.excerpts import Clip, Excerpts
from enose.models.evaluation.tally import WITHHELD
from enose.models.weights import Array
from enose.workbench.report.plots import FAINT, INK, Plot, short

TIMELINE_ROWS = 1500
TRACES = 16
LEGEND_NAMES = 18
PLANE_POINTS = 4000


def timeline(excerpts: Excerpts, model: Model, colours: dict[str, str]) -> Plot:
    # Hours of air alone would leave the exposures no room.
    clips = [clip for clip in excerpts.clips if set(clip.labels) - {"", AIR}] or excerpts.clips
    stride = -(-sum(len(clip.time_s) for clip in clips) // TIMELINE_ROWS)
    clips = [Clip(clip.log, *(rows[::stride] for rows in clip[1:])) for clip in clips]
    logs = np.repeat([clip.log for clip in clips], [len(clip.time_s) for clip in clips])
    time_s, labels, answers, beliefs, values = (
        np.concatenate([clip[field] for clip in clips]) for field in range(1, len(Clip._fields))
    )
    said = np.array([*model.classes, *WITHHELD, ""], object)[answers]
    shown = [model.channels.index(rank.name) for rank in model.ranking if rank.used][:TRACES]
    starts = np.cumsum([len(clip.time_s) for clip in clips])[:-1]
    edges = _edges_s(clips)
    unit, unit_s = ("h", 3600) if edges[-1] > 7200 else ("min", 60) if edges[-1] > 300 else ("s", 1)
    edges /= unit_s

    figure = Figure(figsize=(10, 5.6))
    ribbons, belief_axes, trace_axes = figure.subplots(3, sharex=True, height_ratios=(1, 3, 4))
    colours = colours | {WITHHELD[0]: INK, WITHHELD[1]: "#ffd400"}
    for level, names in enumerate((said, labels)):
        _ribbon(ribbons, edges, names, level, colours)
    ribbons.set(yticks=(0, 1), yticklabels=("Reading", "Label"), xlim=(0, edges[-1]))
    ribbons.spines[:].set_visible(False)
    ribbons.tick_params(length=0)

    # A row of NaN between two logs breaks the lines there.
    x = np.insert(edges[:-1], starts, np.nan)
    for name, belief in zip(model.classes, np.insert(beliefs, starts, np.nan, 0).T, strict=True):
        if (belief > 0.02).any():
            belief_axes.plot(x, belief, color=colours[name], linewidth=1.3)
    belief_axes.set(ylabel="Belief", ylim=(-0.03, 1.03))
    changes = np.concatenate([_changes(clip.values[:, shown]) for clip in clips])
    changes /= np.fmax.reduce(np.abs(changes), initial=1e-300)
    trace_axes.plot(x, np.insert(changes, starts, np.nan, 0), color=INK, alpha=0.5, linewidth=0.7)
    source = short(Path(clips[0].log).name) if len(clips) == 1 else f"{len(clips)} logs, end to end"
    trace_axes.set(ylabel="Change per channel, scaled", xlabel=f"Time ({unit}) in {source}")
    for axes in (belief_axes, trace_axes):
        for start in starts:
            axes.axvline(edges[start], color=FAINT, linewidth=0.8, linestyle=":")
    present = [name for name in dict.fromkeys([*labels, *said]) if name][:LEGEND_NAMES]
    _legend(figure, [name for name in colours if name in present], colours)

    header = ["log", "time", "label", "reading", *(f"belief {name}" for name in model.classes)]
    header += [model.channels[channel] for channel in shown]
    numbers = np.hstack([beliefs.round(5), values[:, shown]]).tolist()
    rows = zip(logs.tolist(), time_s.tolist(), labels, said, numbers, strict=True)
    return Plot(figure, [header, *([*row[:-1], *row[-1]] for row in rows)])


def _edges_s(clips: list[Clip]) -> Array:
    """Where each row starts and the last one ends, with long pauses left out."""
    steps = []
    for clip in clips:
        own = np.diff(clip.time_s)
        usual = float(np.median(own[own > 0])) if own.any() else 1.0
        steps += [own.clip(max=10 * usual), [usual]]
    return np.concatenate([[0.0], *steps]).cumsum()


def _changes(values: Array) -> Array:
    """From each channel's level at the start. Real logs often begin with one wild frame."""
    early = np.median(values[:5], axis=0)
    changes: Array = values - np.where(np.isnan(early), np.fmin.reduce(values), early)
    changes[0] *= 0
    return changes


def _ribbon(axes: Axes, edges: Array, names: Array, level: int, colours: dict[str, str]) -> None:
    starts = np.flatnonzero(np.r_[True, names[1:] != names[:-1]])
    widths = np.diff(edges[[*starts, -1]])
    fills = [colours.get(name, "none") for name in names[starts]]
    spans = list(zip(edges[starts], widths, strict=True))
    axes.broken_barh(spans, (level - 0.42, 0.84), facecolors=fills)


def _legend(figure: Figure, names: list[str], colours: dict[str, str]) -> None:
    widest = max((len(short(name)) for name in names), default=0)
    legend = figure.legend(
        [Patch(color=colours[name]) for name in names],
        ["-"] * len(names),
        loc="outside upper center",
        ncols=max(int(figure.get_figwidth() / (0.8 + 0.07 * widest)), 1),
    )
    # Given directly, a name that starts with an underscore would be left out.
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set_text(short(name))


def plane(excerpts: Excerpts, colours: dict[str, str]) -> Plot:
    points = {name: kept.columns[0] for name, kept in excerpts.plane.items()}
    stride = max(-(-sum(map(len, points.values())) // PLANE_POINTS), 1)
    points = {name: points[name][::stride] for name in colours if len(points.get(name, ()))}
    crowded = len(points) > 12
    # Two classes have only one axis, so each gets a line of its own.
    flat = not any(xy[:, 1].any() for xy in points.values())
    figure = Figure(figsize=(10, 7.5) if crowded else (7.5, 2.2 if flat else 4.6))
    axes = figure.subplots()
    for level, (name, xy) in enumerate(points.items()):
        y = np.full(len(xy), level) if flat else xy[:, 1]
        axes.plot(xy[:, 0], y, ".", color=colours[name], alpha=0.55, markeredgewidth=0)
        if crowded:
            axes.text(np.median(xy[:, 0]), np.median(y), short(name), fontsize=7, ha="center")
    axes.set(xlabel="LDA axis 1", ylabel="" if flat else "LDA axis 2")
    if flat:
        axes.set_yticks(range(len(points)), [short(name) for name in points])
        axes.margins(y=0.6)
    elif not crowded:
        _legend(figure, list(points), colours)
    rows = [[name, *xy] for name, kept in points.items() for xy in kept.astype(float).tolist()]
    return Plot(figure, [["label", "axis 1", "axis 2"], *rows])
