"""Calibration transfer: a model for a new or aged unit, from a few recordings on it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import msgspec
import numpy as np

from enose.core.errors import UserError
from enose.core.names import listed
from enose.formats.recording import Recording
from enose.models.evaluation import score_model
from enose.models.evaluation.windows import in_chunks
from enose.models.fingerprint import fingerprint
from enose.models.model import Calibration, Model
from enose.models.standards import Standards
from enose.models.training.logs.labels import rename
from enose.models.transfer.fit import CERTAIN, UNCHANGED, Transfer, fit_transfer
from enose.models.transfer.mixing import mixed
from enose.models.transfer.shortfalls import shortfalls
from enose.models.weights import LevelMap, Weights

__all__ = ["Calibrated", "Transfer", "calibrate", "retrain"]

# Of the error on the recordings: by how much another candidate must beat a gain per channel, and
# what is left when the model is of little use.
MIXING_MARGIN, PLAINER_MARGIN, POOR = 0.005, 0.08, 0.3


class Calibrated(NamedTuple):
    model: Model
    transfer: Transfer  # for each of its channels
    # The shares of the recordings' frames whose reading is not their label.
    error_before: float
    error_after: float


def calibrate(
    model: Model,
    recordings: Sequence[Recording],
    warn: Callable[[str], None] = lambda finding: None,
) -> Calibrated:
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
    for finding in shortfalls(model, old, logs):
        warn(finding)
    new = Standards.measure(logs, model.classes)
    transfer, lost = fit_transfer(old, new, model.air)
    if dead := [name for name in np.compress(lost, model.channels).tolist() if name in model.used]:
        warn(
            f"This unit has no response on {listed(dead)}, which calibrating cannot mend. "
            "Check those sensors with `enose doctor`."
        )

    # An odd sample can pass for a changed sensor, so levels alone are tried too.
    sure, same = fit_transfer(old, new, model.air, CERTAIN)[0], np.ones(len(model.channels))
    prints, before = tuple(map(fingerprint, recordings)), _error(model, logs)
    full = _moved(model, old, transfer, prints)
    candidates = [(0.0, full, transfer), (MIXING_MARGIN, mixed(full, new), transfer)]
    for levels in (transfer._replace(sensitivity=same), sure._replace(sensitivity=same)):
        candidates.append((PLAINER_MARGIN, _moved(model, old, levels, prints), levels))
    results = [(margin, Calibrated(m, t, before, _error(m, logs))) for margin, m, t in candidates]
    best = min(results, key=lambda result: result[0] + result[1].error_after)[1]
    if best.error_after > POOR:
        warn(
            f"The model still misreads {best.error_after:.0%} of {listed(x.name for x in logs)}. "
            "Check the labels. If they are right, the units differ too much: train anew."
        )
    return best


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


def _error(model: Model, logs: Sequence[Recording]) -> float:
    overall = score_model(model, map(in_chunks, logs)).figures.frames.overall
    return 1 - overall.accuracy.value if overall else 1.0


def _moved(model: Model, old: Standards, transfer: Transfer, logs: tuple[str, ...]) -> Model:
    changes = dict(zip(model.channels, map(tuple, np.transpose(transfer).tolist()), strict=True))
    calibrations = (*model.facts.calibrations, Calibration(model.facts.logs, logs, changes))
    if sniff := model.sniff:
        own = transfer.of([model.channels.index(name) for name in sniff.used])
        sniff = sniff.transferred(*own.levels(sniff.knee))
    return replace(
        model,
        facts=msgspec.structs.replace(model.facts, calibrations=calibrations),
        weights=_transferred(model.weights, transfer),
        sniff=sniff,
        # These move too, so that the next calibration starts from this unit.
        standards=replace(old, standard_values=transfer.to_new(old.standard_values)),
    )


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
