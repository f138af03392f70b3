"""Verdicts on the exposures in a log."""

from collections.abc import Iterator
from dataclasses import replace

from enose.core.errors import UserError
from enose.core.frame import AIR
from enose.core.names import listed, match_channels
from enose.formats.recording import Recording
from enose.models.exposures import Stretch, stretches
from enose.models.sniff.model import SniffModel, Verdict


def verdicts(
    model: SniffModel, recording: Recording, at_s: float | None = None, air: str = AIR
) -> Iterator[tuple[Stretch, Verdict]]:
    """One at `at_s`, or else one per labelled exposure. A log of air alone gets one as a blank."""
    recording = _aligned(model, recording, air)
    times = recording.time_s
    if at_s is None:
        labelled = list(stretches(recording, model.seconds))
        chosen = [stretch for stretch in labelled if stretch.label != AIR] or labelled
        if not chosen:
            raise UserError(
                f"{recording.name}: no label marks an exposure. Say where it starts with --at"
            )
    elif times[0] <= at_s <= times[-1]:
        chosen = [Stretch(recording, "", at_s, len(times))]
    else:
        raise UserError(
            f"{recording.name}: --at {at_s:.12g} is outside the log, whose own clock runs from "
            f"{times[0]:.12g} to {times[-1]:.12g} s"
        )
    for stretch in chosen:
        yield stretch, model.verdict(*stretch.frames(), stretch.start_s)


def _aligned(model: SniffModel, recording: Recording, air: str) -> Recording:
    """In the model's channel order, with the clean class under its usual name."""
    columns, absent = match_channels(model.channels, recording.channels, model.used)
    if absent:
        raise UserError(
            f"{recording.name}: lacks {listed(absent)}, which the sniff model uses. "
            "Use a log of the device that it was trained on"
        )
    values = recording.values[:, columns]  # what stands in for an unused channel is never read
    labels = tuple(AIR if n.casefold() == air.casefold() else n for n in recording.label_names)
    return replace(recording, channels=model.channels, values=values, label_names=labels)
