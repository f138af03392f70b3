"""An evaluation in words and tables, for the terminal and for the page."""

import math
import textwrap
from collections.abc import Iterator

from rich.cells import cell_len

from enose.client.text import printable
from enose.models.evaluation.advice import MIN_CONFUSION, main_confusions
from enose.models.evaluation.figures import (
    AmountScore,
    Confusion,
    Delay,
    FalseAlarms,
    Figures,
    Scores,
    Share,
)
from enose.models.evaluation.tally import SURE, WITHHELD

MIN_AIR_HOURS = 1.0  # a rate per hour from less is an extrapolation
_SURELY = f"with a belief of {SURE:g} or more"
Table = list[list[str]]  # the first row is the header


def percent(share: float, digits: int = 1) -> str:
    """Rounding never claims all or none."""
    step = 10.0**-digits
    return (
        f"{min(max(100 * share, step), 100 - step) if 0 < share < 1 else 100 * share:.{digits}f}%"
    )


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'es' if noun.endswith('ch') else 's'}" if count != 1 else f"1 {noun}"


def method(figures: Figures) -> str:
    logs = counted(figures.logs, "log")
    if not figures.held_out_by:
        return f"The given model, on {logs}"
    held = "parts of exposures" if figures.held_out_by == "stretch" else None
    return (
        f"{logs}, with {held or f'whole {figures.held_out_by}s'} held out in {figures.folds} folds"
    )


def frame_summary(figures: Figures) -> list[tuple[str, str]]:
    return [
        *summary(figures.frames, "frame"),
        ("Time to detect", _timing(figures.detect, "named", "no trained odor to time")),
        ("Time to clear", _timing(figures.clear, "back to air", "no return to air to time")),
        ("False alarms", _alarms(figures.false_alarms)),
    ]


def summary(scores: Scores, unit: str) -> list[tuple[str, str]]:
    if (overall := scores.overall) is None:
        return [("Accuracy", "not measured: the model knows none of these labels")]
    scored = counted(overall.count, unit)
    if unit == "frame":
        scored += f" in {counted(overall.exposures, 'labelled stretch')}"
    return [
        ("Accuracy", f"{percent(overall.accuracy.value)} (95% interval {_span(overall.accuracy)})"),
        ("Scored", scored),
        ("Mean recall", percent(overall.mean_recall)),
        ("Withheld", f"{percent(overall.withheld)} read as unknown or fault"),
        ("Misnamed", f"{percent(overall.misnamed)} ({percent(overall.sure_wrong)} {_SURELY})"),
        (
            "Calibration",
            f"confidence is off by {100 * overall.calibration.error:.1f} points on average"
            if overall.calibration.bins
            else "not measured",
        ),
        *(("Amount", _amount(score, unit)) for score in scores.amounts),
    ]


def _amount(score: AmountScore, unit: str) -> str:
    if score.median_error is None:
        return f"{score.label}: none. That takes three amounts in training, and no faults"
    share = f"{percent(score.estimated, 0)} of {unit}s"
    return f"{score.label}: median error {score.median_error:.1%}, over the {share} that had one"


def _span(share: Share) -> str:
    return f"{math.floor(100 * share.low)} to {math.ceil(100 * share.high)}%"


def _timing(delay: Delay | None, outcome: str, otherwise: str) -> str:
    if delay is None:
        return f"not measured: {otherwise}"
    median = "no median" if delay.median_s is None else f"median {delay.median_s:.1f} s"
    return f"{median}; {delay.happened} of {counted(delay.exposures, 'exposure')} {outcome}"


def _alarms(alarms: FalseAlarms | None) -> str:
    if alarms is None:
        return "not measured: no labelled air"
    count, hours = alarms.count or "none", alarms.air_hours
    if hours < MIN_AIR_HOURS:
        return f"{count} in {60 * hours:.1f} min: too little air to tell how often"
    most = f"{alarms.per_hour_high:.{2 if alarms.per_hour_high < 1 else 1}f}"
    return f"{count} in {hours:.1f} h of air, so likely fewer than {most} an hour"


def confusions(scores: Scores, unit: str) -> list[str]:
    return [
        f"{percent(share, 0)} of the {unit}s of {label} read as "
        f"{answer.strip('()') if answer in WITHHELD else answer}. Record {remedy}"
        for share, label, answer, remedy in main_confusions(scores)
    ] or [f"None: no wrong answer takes {percent(MIN_CONFUSION, 0)} of a label's {unit}s."]


def recall_table(scores: Scores) -> Table:
    timed = any(row.detect or row.clear for row in scores.labels)
    table = [["label", "exposures", "recall", "95% interval", *["detect", "clear"] * timed]]
    for row in scores.labels:
        recall = percent(row.recall.value)
        table.append(
            [
                row.label if row.trained else f"{row.label} (untrained)",
                str(row.exposures),
                recall if row.trained else f"{recall} unknown",
                _span(row.recall),
                *[_median(row.detect), _median(row.clear)] * timed,
            ]
        )
    return table


def _median(delay: Delay | None) -> str:
    if delay is None:
        return "-"
    if delay.median_s is None:
        return f"{delay.happened} of {delay.exposures}"
    return f"{delay.median_s:.1f} s"


def _confusion_table(confusion: Confusion) -> Table:
    rows = [
        [label, *(percent(count / sum(counts))[:-1] if count else "." for count in counts)]
        for label, counts in zip(confusion.labels, confusion.counts, strict=True)
    ]
    return [["% read as", *confusion.answers], *rows]


def terminal_lines(figures: Figures, width: int) -> Iterator[str]:
    yield method(figures)
    yield from _section("DO NOT TRUST THESE FIGURES", figures.warnings, width)
    yield from _scores(figures.frames, "frame", frame_summary(figures), width)
    if figures.sniffs:
        yield from ("", f"Sniffs of {figures.sniff_seconds:g} s, one per exposure")
        yield from _scores(figures.sniffs, "sniff", summary(figures.sniffs, "sniff"), width)
    yield from _section("Keep in mind", figures.notes, width)
    yield from _section("Record next", figures.record_next, width)


def _scores(scores: Scores, unit: str, lines: list[tuple[str, str]], width: int) -> Iterator[str]:
    yield ""
    yield from (f"{name:16}{text}" for name, text in lines)
    yield from ("", *_aligned(recall_table(scores)), "")
    matrix = _aligned(_confusion_table(scores.confusion))
    fits = cell_len(matrix[0]) <= width
    yield from matrix if fits else ["The matrix is too wide here. --report and --json have it."]
    yield from _section("Main confusions", confusions(scores, unit), width)


def _aligned(table: Table) -> list[str]:
    table = [[printable(cell) for cell in row] for row in table]
    widths = [max(map(cell_len, column)) for column in zip(*table, strict=True)]
    lines = []
    for row in table:
        pads = [" " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)]
        lines.append("  ".join([row[0] + pads[0], *map(str.__add__, pads[1:], row[1:])]))
    return lines


def _section(title: str, sentences: list[str], width: int) -> Iterator[str]:
    if sentences:
        yield from ("", title)
    for sentence in sentences:
        yield from textwrap.wrap(
            printable(sentence),
            min(width, 100),
            initial_indent="- ",
            subsequent_indent="  ",
            break_long_words=False,
            break_on_hyphens=False,
        )
