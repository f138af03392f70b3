"""What recordings lack, to calibrate a model with."""

from collections.abc import Iterator, Sequence

import numpy as np

from enose.core.errors import UserError
from enose.core.frame import AIR, is_context
from enose.core.names import listed
from enose.formats.recording import Recording
from enose.models.model import Model
from enose.models.standards import Standards

ENOUGH_ODORS = 3  # with fewer, one weak or strong sample decides the gains
FEWEST_ROWS = 3  # of a label; a median of fewer is no safer than one value
FAINT = 0.2  # of a channel's largest response; a smaller one says little of its gain


def shortfalls(model: Model, old: Standards, logs: Sequence[Recording]) -> Iterator[str]:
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
