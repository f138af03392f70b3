"""The exposures and channels of some recordings that a sniff model can learn from."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from enose.core.errors import UserError
from enose.core.frame import AIR, is_context
from enose.core.names import listed
from enose.formats.recording import Recording
from enose.models.exposures import (
    BASELINE_S,
    MAX_MAGNITUDE,
    MAX_SECONDS,
    Exposure,
    Stretch,
    UnusableExposure,
    cut,
    stretches,
)
from enose.models.lda import Floats
from enose.models.refinement import Flags, Labels
from enose.models.screen import longest_still_s
from enose.models.sniff.classifier import responses

# A channel that is absent from more of an odor's exposures goes; otherwise those exposures do.
# Of three exposures, that leaves the two that an odor needs.
MAX_ABSENT_SHARE = 0.34
# An unconnected input wanders by about one step of its noise. The bar is lowest on a noisy array.
MIN_RESPONSE_STEPS = (1.0, 2.0)
MIN_STILL_S = 5.0  # a shorter rest is never taken for a stuck channel
MAX_EXPOSURES = 5000  # the nearest-neighbour search grows with their square
MAX_NOTES = 10  # more would scroll the result off the screen

Refused = list[tuple[Stretch, str]]  # with the reason


class TrainingSet(NamedTuple):
    classes: tuple[str, ...]
    labels: Labels  # per exposure
    recordings: Labels  # per exposure
    response: Floats  # exposures × candidates × time points, in units of `scale`
    candidates: Labels  # the channels that are worth ranking, the most responsive first
    rejected: Labels  # the others, the least bad first
    # One entry for each candidate.
    knee: Floats
    scale: Floats
    noise: Floats  # in units of `scale`
    still_limit_s: Floats
    needs_baseline: bool


def cut_all(
    recordings: Sequence[Recording], seconds: float, points: int
) -> tuple[list[tuple[int, Stretch, Exposure]], Refused]:
    """Each usable exposure with the number of its recording, then the others."""
    if not 0 < seconds <= MAX_SECONDS:
        raise UserError(f"a sniff takes more than 0 and at most {MAX_SECONDS:g} s, not {seconds:g}")
    usable: list[tuple[int, Stretch, Exposure]] = []
    refused: Refused = []
    for number, recording in enumerate(recordings):
        for stretch in stretches(recording, seconds):
            if len(usable) == MAX_EXPOSURES:
                raise UserError(f"a sniff model takes {MAX_EXPOSURES:,} exposures: use fewer logs")
            try:
                exposure = cut(*stretch.frames(), stretch.start_s, seconds, points)
                usable.append((number, stretch, exposure))
            except UnusableExposure as error:
                refused.append((stretch, str(error)))
    return usable, refused


def training_set(
    recordings: Sequence[Recording],
    seconds: float,
    points: int,
    min_channels: int,
    notify: Callable[[str], None],
) -> TrainingSet:
    names = recordings[0].channels
    found = {label for r in recordings for *_, label in r.stretches()}
    odors = sorted(found - {"", AIR})
    classes = (AIR,) * (AIR in found) + tuple(odors)
    usable, refused = cut_all(recordings, seconds, points)
    labels = np.array([classes.index(stretch.label) for _, stretch, _ in usable], np.intp)
    _require_enough(classes, labels, refused, seconds)

    stack = Exposure._make(map(np.array, zip(*(e for *_, e in usable), strict=True)))
    by_odor = [labels == classes.index(odor) for odor in odors]
    based = np.asarray(stack.has_baseline)
    needs_baseline = all(based[own].sum() > max(own.sum() / 2, 1) for own in by_odor)
    still_limit_s = still_limits_s(recordings, seconds)
    broken = ~(stack.still_s <= still_limit_s)
    present = np.all([broken[own].mean(0) <= MAX_ABSENT_SHARE for own in by_odor], 0)
    present &= [not is_context(name) for name in names]
    if not present.any():
        raise UserError("no gas channel has values throughout the exposures: check the logs")

    knee, response, size, steps = _responses(stack, broken)
    order = np.argsort(np.where(present, -steps, np.inf), kind="stable")
    min_steps = np.clip(steps[present].max() / 4, *MIN_RESPONSE_STEPS)
    responsive = int(np.sum(present & (steps > min_steps) & (size > 1e-12)))
    if not responsive:
        raise UserError(
            f"no channel responds within {seconds:g} s of a label's start. A sniff is the change "
            "from clean air: start each label as the sample is presented"
        )
    count = min(max(responsive, min_channels), int(present.sum()))
    candidates = order[:count]
    if count < min_channels:
        notify(f"the sniff model uses {count} channels: the others have holes or measure no gas")
    elif count > responsive:
        notify(f"only {responsive} channels respond: the sniff model gives the others no weight")
    response[:, order[responsive:]] = 0
    size[order[responsive:]] = MAX_MAGNITUDE

    keep = ~broken[:, candidates].any(1) & (based | (not needs_baseline))
    for index in np.flatnonzero(~keep):
        failed = listed((names[c] for c in candidates[broken[index, candidates]]), 5)
        reason = f"missing or stuck: {failed}" if failed else "it has no frames before it"
        refused.append((usable[index][1], reason))
    _require_enough(classes, labels[keep], refused, seconds)
    report_refused(refused, notify)
    # Each channel counts alike, so that a board with large responses cannot drown another.
    scale = size[candidates]
    return TrainingSet(
        classes,
        labels[keep],
        np.array([number for number, *_ in usable])[keep],
        response[keep][:, candidates] / scale[:, None],
        candidates,
        order[count:],
        knee[candidates],
        scale,
        np.where(np.arange(count) < responsive, 1 / np.maximum(steps[candidates], 1), 0),
        still_limit_s[candidates],
        needs_baseline,
    )


def _responses(stack: Exposure, broken: Flags) -> tuple[Floats, Floats, Floats, Floats]:
    """Each channel's knee, the responses, their size per channel, and that in steps of noise."""
    count = np.maximum((~broken).sum(0), 1)
    points = np.where(broken[..., None], np.nan, stack.points)
    levels = np.concatenate([points, np.where(broken, np.nan, stack.baseline)[..., None]], 2)
    low = np.fmin.reduce(levels, (0, 2), initial=np.inf)
    reach = np.fmax.reduce(np.abs(levels), (0, 2), initial=1e-30)
    # A ratio means nothing on a channel that reaches zero, so its knee makes it a difference.
    knee = np.where((low > 1e-3 * reach) & np.isfinite(low), low / 10, 10 * reach)
    response = np.nan_to_num(responses(points, stack.baseline, knee))
    size = np.sqrt((response**2).mean(2).sum(0) / count)
    change = np.nan_to_num(points - stack.baseline[..., None])
    noise = np.sqrt(np.where(broken, 0, stack.noise**2).sum(0) / count)
    steps = np.sqrt((change**2).mean(2).sum(0) / count) / np.maximum(noise, 1e-9 * reach)
    return knee, response, size, steps


def still_limits_s(recordings: Sequence[Recording], seconds: float) -> Floats:
    """A coarse or slow sensor holds its value in health, so the logs say how long is too long."""
    longest_s = [longest_still_s(r.time_s, r.values) for r in recordings if len(r.time_s)]
    usual_s = np.quantile(longest_s, 0.75, axis=0, method="higher")
    limit_s: Floats = np.maximum(3 * usual_s, max(seconds / 3, MIN_STILL_S))
    return limit_s


def _require_enough(
    classes: tuple[str, ...], labels: Labels, refused: Refused, seconds: float
) -> None:
    counts = dict(zip(classes, np.bincount(labels, minlength=len(classes)), strict=True))
    for name, count in counts.items():
        if count < 2 and name != AIR:
            causes = [f"{stretch}: {why}" for stretch, why in refused if stretch.label == name]
            raise UserError(
                f"sniffs need two exposures of {seconds:g} s to each odor, and {name} has {count}. "
                + (f"Record more, or shorten --sniff.\n{causes[0]}" if causes else "Record more")
            )
    if sum(count >= 2 for count in counts.values()) < 2:
        raise UserError(
            "sniffs need two odors, or one odor and two stretches of air of "
            f"{seconds + BASELINE_S:g} s. Record more"
        )


def report_refused(refused: Refused, notify: Callable[[str], None]) -> None:
    refused = [entry for entry in refused if entry[0].label != AIR]
    for stretch, reason in refused[:MAX_NOTES]:
        notify(f"{stretch} is left out of the sniffs: {reason}")
    if len(refused) > MAX_NOTES:
        notify(f"{len(refused) - MAX_NOTES} more exposures are left out of the sniffs")
