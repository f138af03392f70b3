"""The parts of the monitor's screen, as lines of a given width. No name is ever read as markup."""

import math
import textwrap
import time
from collections.abc import Sequence
from itertools import zip_longest

from rich.cells import cell_len
from rich.text import Text

from enose.client.text import clock, describe_faults, duration, printable
from enose.core.episodes import Episode
from enose.workbench.monitor.scene import Scene, shown_state

BLOCKS = "▁▂▃▄▅▆▇"  # no full block, so that rows stay apart
GUTTER = 2
NARROWEST_TRACE_ROW = 39
VALUE_WIDTH = 9
UNTRAINED = "No model yet. `enose events` lists what was detected, and `enose teach` names it."
STATE_COLOURS = {
    "air": "green",
    "clear": "green",
    "odor": "magenta",
    "unknown": "yellow",
    "detected": "yellow",
    "fault": "red",
}


def fit(text: str, width: int, style: str = "") -> Text:
    line = Text(printable(text), style=style)
    line.truncate(max(width, 1), overflow="ellipsis", pad=True)
    return line


def wrap(text: str, width: int, lines: int, style: str = "") -> list[Text]:
    parts = textwrap.wrap(printable(text), max(width, 8), max_lines=lines, placeholder=" …")
    return [fit(part, width, style) for part in parts]


def rule(title: str, width: int) -> Text:
    return Text(f"{title} ".ljust(width, "─")[:width], style="dim")


def side_by_side(columns: Sequence[Sequence[Text]], width: int) -> list[Text]:
    rows = zip_longest(*columns, fillvalue=Text(" " * width))
    return [Text(" " * GUTTER).join(row) for row in rows]


def banner(text: str, aside: str, width: int, colour: str) -> Text:
    aside = printable(aside)[: width // 3] + " "
    style = f"bold reverse {colour}"
    return Text.assemble(fit(f" {text}", width - cell_len(aside), style), (aside, style))


def state_line(scene: Scene, width: int) -> Text:
    reading, status = scene.reading, scene.status
    aside = status.get("name", "") + (" (replay)" if scene.is_replay else "")
    if not reading:
        ended = scene.outage and scene.is_replay
        text = "replay ended" if ended else "no daemon" if scene.outage else "connecting"
        return banner(text, aside, width, "red")
    state: str = reading["state"]
    wordings: dict[str, str] = {
        "warming_up": f"warming up, {duration(status.get('warmup_left_s', 0))} left",
        "unknown": "unknown odor",
    }
    text = wordings.get(state) or state
    if state in ("air", "odor"):
        text = f"{reading['odor'] or state} {reading['confidence']:.0%}"
    if reading["intensity"] is not None:
        text += f"   intensity {reading['intensity']:.1f}" + ", detected" * reading["detected"]
    return banner(text, aside, width, STATE_COLOURS.get(shown_state(reading), "blue"))


def trouble(scene: Scene, width: int) -> list[Text]:
    """Two lines: the faults with a device's fix, or why there is no daemon."""
    if scene.outage:
        lines = wrap(f"Waiting: {scene.outage}", width, 2, "red")
    elif scene.reading and scene.reading["faults"]:
        details = [device.get("detail") for device in scene.status.get("devices", {}).values()]
        detail = next(filter(None, [*details, scene.status.get("model_error")]), "")
        faults = describe_faults(scene.reading["faults"])
        lines = [fit(f"faults: {faults}", width, "bold red"), fit(detail, width, "red")]
    else:
        lines = [fit("faults: none" if scene.reading else "", width, "dim")]
    if scene.reading and scene.reading.get("note"):
        lines[1:] = [fit(scene.reading["note"], width, "yellow")]
    return [*lines, Text()][:2]


def traces(scene: Scene, width: int, height: int, page: int) -> list[Text]:
    """A title and as few columns as hold the channels; failing that, one page of them."""
    names, rows = list(scene.traces), max(height - 1, 1)
    most = max(1, (width + GUTTER) // (NARROWEST_TRACE_ROW + GUTTER))
    count = max(1, min(most, math.ceil(len(names) / rows)))
    pages = max(1, math.ceil(len(names) / (count * rows)))
    name_width = min(12, max((cell_len(printable(name)) for name in names), default=1))
    names = names[page % pages * count * rows :][: count * rows]
    rows = math.ceil(len(names) / count)
    column_width = (width - GUTTER * (count - 1)) // count
    cells = max(1, column_width - name_width - VALUE_WIDTH - 2)
    lines = [_trace_row(scene, name, name_width, cells) for name in names]
    title = f"channels, last {duration(cells * scene.cell_s)}"
    if pages > 1:
        title += f", page {page % pages + 1} of {pages} (Tab turns it)"
    columns = [lines[index * rows :][:rows] for index in range(count)]
    return [rule(title, width), *side_by_side(columns, column_width)]


def _trace_row(scene: Scene, name: str, name_width: int, cells: int) -> Text:
    trace = scene.traces[name]
    fault = scene.reading["faults"].get(name) if scene.reading else None
    line = "".join(" " if level is None else BLOCKS[level] for level in trace.levels(cells))
    value = fault or ("-" if trace.value is None else _number(trace.value))
    return Text.assemble(
        fit(name, name_width, "red" if fault else ""),
        (f" {line} ", "red" if fault else "cyan"),
        fit(value.rjust(VALUE_WIDTH), VALUE_WIDTH, "red" if fault else ""),
    )


def _number(value: float) -> str:
    """Five digits show a polymer's response."""
    for scale, prefix in ((1e9, "G"), (1e6, "M"), (1e4, "k")):
        if scale <= abs(value) < 1e12:
            return f"{value / (1e3 if prefix == 'k' else scale):#.5g}{prefix}"
    text = f"{value:.5g}"
    return text if len(text) <= VALUE_WIDTH else f"{value:.2g}"


def beliefs(scene: Scene, width: int, height: int) -> list[Text]:
    belief: dict[str, float] = (scene.reading and scene.reading["belief"]) or {}
    # The likeliest that fit, in the model's order, so that the bars do not jump about.
    likeliest = set(sorted(belief, key=lambda name: -round(belief[name], 2))[: height - 1])
    shown = [name for name in belief if name in likeliest]
    some = f", {len(shown)} of {len(belief)}" if len(shown) < len(belief) else ""
    name_width = min(width // 3, max((cell_len(printable(name)) for name in belief), default=1))
    cells = max(1, width - name_width - 6)
    lines = [rule(f"belief{some}", width)]
    if scene.reading and scene.reading["state"] == "untrained":
        lines += wrap(UNTRAINED, width, max(height - 1, 1), "dim")
    for name in shown:
        assert scene.reading
        state = scene.reading["state"]
        named = name == (scene.reading["odor"] or state)
        bar = ("▇" * round(belief[name] * cells)).ljust(cells)
        lines.append(
            Text.assemble(
                fit(name, name_width, "bold" if named else ""),
                (f" {bar} ", STATE_COLOURS[state] if named else "dim"),
                f"{belief[name]:4.0%}",
            )
        )
    return lines


def episodes(scene: Scene, width: int, height: int) -> list[Text]:
    latest = list(scene.episodes)[: height - 1]
    return [rule("episodes", width), *(_episode_row(scene, one, width) for one in latest)]


def _episode_row(scene: Scene, episode: Episode, width: int) -> Text:
    offset_s = 0.0 if scene.is_replay else time.time() - scene.now
    start = clock(episode.start + offset_s).rjust(8)
    lasted = duration(episode.duration_s).rjust(12)
    name = fit(episode.name, width - len(start + lasted) - 1, STATE_COLOURS.get(episode.state, ""))
    return Text.assemble((f"{start} ", "dim"), name, lasted)
