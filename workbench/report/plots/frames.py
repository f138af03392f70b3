"""Pictures of the frames themselves: over time, and in the LDA plane."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from enose.core.frame import AIR
from enose.models import Model
from enose.models.evaluation.excerpts import ROWS_PER_LOG, Clip, Excerpts
from enose.models.evaluation.tally import WITHHELD
from enose.models.weights import Array
from enose.workbench.report.plots import FAINT, INK, Look, Plot, legend, scatter

TRACES = 16  # more lines would be a grey band
LEGEND_NAMES = 18  # the exposures shown, and a few wrong answers
PLANE_POINTS = 4000  # keeps the SVG under half a megabyte


def timeline(excerpts: Excerpts, model: Model, look: Look) -> Plot:
    # Hours of air alone would leave the exposures no room.
    clips = [clip for clip in excerpts.clips if set(clip.labels) - {"", AIR}] or excerpts.clips
    stride = -(-sum(len(clip.time_s) for clip in clips) // ROWS_PER_LOG)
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

    figure = Figure(figsize=(look.width, 4))
    ribbons, belief_axes, trace_axes = figure.subplots(3, sharex=True, height_ratios=(1, 3, 4))
    colours = look.colours | {WITHHELD[0]: INK, WITHHELD[1]: "#ffd400"}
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
    joined = f" in {len(clips)} logs, end to end" if len(clips) > 1 else ""
    trace_axes.set(ylabel="Change, scaled", xlabel=f"Time ({unit}){joined}")
    for axes in (belief_axes, trace_axes):
        for start in starts:
            axes.axvline(edges[start], color=FAINT, linewidth=0.8, linestyle=":")
    present = [name for name in dict.fromkeys([*labels, *said]) if name][:LEGEND_NAMES]
    legend(figure, {look.names[name]: hue for name, hue in colours.items() if name in present})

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


def plane(excerpts: Excerpts, look: Look) -> Plot:
    points = {name: kept.columns[0] for name, kept in excerpts.plane.items()}
    stride = max(-(-sum(map(len, points.values())) // PLANE_POINTS), 1)
    points = {name: points[name][::stride] for name in look.colours if len(points.get(name, ()))}
    rows = [[name, *xy] for name, kept in points.items() for xy in kept.astype(float).tolist()]
    # Two classes have only one axis, so each gets a line of its own.
    if flat := not any(xy[:, 1].any() for xy in points.values()):
        points = {name: np.add(xy, (0, level)) for level, (name, xy) in enumerate(points.items())}
    figure, axes = scatter(points, look, 2.5)
    axes.set(xlabel="LDA axis 1", ylabel="LDA axis 2")
    axes.yaxis.set_visible(not flat)
    return Plot(figure, [["label", "axis 1", "axis 2"], *rows])
