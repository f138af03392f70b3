"""Calibration transfer: a model for a new or aged unit, from a few recordings on it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import msgspec
import numpy as np

from enose.core.errors import UserError
from enose.core.frame import AIR, is_context
from enose.core.names import listed
from enose.formats.recording import Recording
from enose.models.fingerprint import fingerprint
from enose.models.model import Calibration, Model
from enose.models.standards import Standards
from enose.models.training.logs.labels import rename
from enose.models.transfer.fit import UNCHANGED, Transfer, fit_transfer
from enose.models.weights import LevelMap, Weights

__all__ = ["Transfer", "calibrate", "retrain"]

ENOUGH_ODORS = 3  # with fewer, one weak or strong sample decides the gains
FEWEST_ROWS = 3  # of a label; a median of fewer is no safer than one value
FAINT = 0.2  # of a channel's largest response; a smaller one says little of its gain


def calibrate(
    model: Model,
    recordings: Sequence[Recording],
    warn: Callable[[str], None] = lambda finding: None,
) -> tuple[Model, Transfer]:
    """The new model, and what changed in each of `model.channels`."""
    if not (old := model.standards):
        raise UserError(
            "this model is from an older enose, and lacks the responses to compare with. "
            "Train it again on its own logs, and calibrate that one."
        )
    spellings = {name: name for name in model.classes}
    logs = [
        replace(rename(log, spellings), channels=model.channels, values=model.align(log))
        for log in recordings
    ]
    for finding in _findings(model, old, logs):
        warn(finding)

    transfer, lost = fit_transfer(old, Standards.measure(logs, model.classes), model.air)
    if dead := [name for name in np.compress(lost, model.channels).tolist() if name in model.used]:
        warn(
            f"This unit has no response on {listed(dead)}, which calibrating cannot mend. "
            "Check those sensors with `enose doctor`."
        )
    changes = dict(zip(model.channels, zip(*np.array(transfer).tolist(), strict=True), strict=True))
    record = Calibration(model.facts.logs, tuple(map(fingerprint, recordings)), changes)
    facts = msgspec.structs.replace(model.facts, calibrations=(*model.facts.calibrations, record))
    if sniff := model.sniff:
        own = transfer.of([model.channels.index(name) for name in sniff.used])
        sniff = sniff.transferred(*own.levels(sniff.knee))
    # The standards move too, so that the next calibration starts from this unit.
    standards = replace(old, standard_values=transfer.to_new(old.standard_values))
    weights = _transferred(model.weights, transfer)
    return replace(model, facts=facts, weights=weights, sniff=sniff, standards=standards), transfer


def retrain(
    model: Model, recordings: Sequence[Recording], train: Callable[[list[Recording]], Model]
) -> Model:
    """Train a successor. Logs from before a calibration are first made like the present unit's."""
    prints, calibrations = list(map(fingerprint, recordings)), model.facts.calibrations
    present = []
    for log, mark in zip(recordings, prints, strict=True):
        for calibration in calibrations:
            if mark in calibration.earlier_logs:
                changes = {name.casefold(): row for name, row in calibration.channels.items()}
                rows = [changes.get(name.casefold(), UNCHANGED) for name in log.channels]
                log = replace(log, values=Transfer(*np.array(rows).T).to_new(log.values))
        present.append(log)
    successor = train(present)
    facts = msgspec.structs.replace(
        successor.facts, logs=tuple(dict.fromkeys(prints)), calibrations=calibrations
    )
    return replace(successor, facts=facts)


def _transferred(weights: Weights, transfer: Transfer) -> Weights:
    before, earlier = weights.preprocessing, weights.level_map
    own = transfer.of(before.source)
    knee, gain, offset = own.levels(before.knee)
    gain, offset = gain[: before.gases], offset[: before.gases]
    if earlier:
        gain, offset = earlier.level_gain * gain, earlier.level_gain * offset + earlier.level_offset
    # Channels that read alike pass for floating inputs, and this unit's may be closer together.
    spreads = [np.abs(x - x.mean()).sum() / (abs(x.sum()) + 1e-30) for x in (own.new, own.old)]
    least_spread = weights.responses.least_spread * min(spreads[0] / (spreads[1] + 1e-30), 1)
    return weights._replace(
        preprocessing=replace(before, knee=knee, value_range=own.to_new(before.value_range)),
        responses=replace(weights.responses, least_spread=np.array(least_spread)),
        level_map=LevelMap(gain, offset),
    )


def _findings(model: Model, old: Standards, logs: Sequence[Recording]) -> Iterator[str]:
    """Raises UserError if the logs cannot calibrate the model at all."""
    rows: dict[str, int] = {}
    for log in logs:
        for start, end, label in log.stretches():
            rows[label] = rows.get(label, 0) + end - start
    if not rows.keys() & set(model.classes):
        raise UserError(
            f"the logs have none of the model's labels, {listed(model.classes)}. "
            "`enose record --calibration` records them."
        )
    if AIR in model.classes and AIR not in rows:
        raise UserError(
            "the logs have no clean air to compare with. Record it before each odor, as "
            "`enose record --calibration` does, or name its label with --air."
        )
    if strangers := sorted(rows.keys() - {"", AIR, *model.classes}):
        yield f"The model has no {listed(strangers, 5)}, so those rows are not used."
    if brief := [name for name in model.classes if 0 < rows.get(name, 0) < FEWEST_ROWS]:
        yield f"There are too few rows of {listed(brief, 5)} to rely on. Record for longer."
    odors = [name for name in model.classes if name != AIR]
    wanted = [name for name in odors if name not in rows]
    if len(odors) - len(wanted) >= ENOUGH_ODORS:
        wanted = _needed(model, old, wanted)
    if wanted:
        yield (
            "These recordings are too few to measure every sensor's response. "
            f"Record {listed(wanted, 5)} too, and calibrate again."
        )


def _needed(model: Model, old: Standards, missing: list[str]) -> list[str]:
    """Of the missing odors, those that move a sensor which the others hardly do."""
    used = np.isin(model.channels, model.used) & [not is_context(x) for x in model.channels]
    changes = np.nan_to_num(np.abs(np.diff(old.standard_values[..., used], axis=1)[:, 0]))
    sizes = np.array(
        [changes[old.standard_labels == at].mean(0) for at in range(len(model.classes))]
    )
    unseen = sizes[~np.isin(model.classes, missing)].max(0) < FAINT * sizes.max(0)
    return [model.classes[at] for at in np.unique(sizes.argmax(0)[unseen])]
