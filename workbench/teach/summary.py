"""How well the odors can be told apart so far, and which to catch again."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from enose.client.events import Names
from enose.core.frame import AIR
from enose.core.names import listed
from enose.formats.recording import Recording
from enose.models import Model, Nose
from enose.workbench.teach.lessons import Lessons

ENOUGH_EXPOSURES = 3  # so that two are left to learn from when one is held out
CONFUSED_SHARE = 0.25  # less goes to the first seconds of any exposure


def summarise(model: Model | None, lessons: Lessons, names: Names) -> Iterator[str]:
    if not model:
        yield "No odor has a name, so there is no model. The nose still detects."
        return
    recordings = lessons.under(names)
    counts = Counter(label for one in recordings for _, _, label in one.stretches())
    exposures = {odor: counts[odor] for odor in model.classes if odor != AIR}
    if not all(exposures.values()):  # undo has brought back a model from other logs
        yield f"The nose knows {listed(list(exposures))}."
        return
    known = [f"{odor} ({n} exposure{'s' * (n > 1)})" for odor, n in exposures.items()]
    yield f"The nose knows {listed(known)}."
    once = [odor for odor, count in exposures.items() if count == 1]
    if len(once) == len(exposures) or model.facts.held_out_by == "stretch":
        yield "How well it tells them apart can be measured once each has come twice."
    else:
        untested = f" That leaves out {listed(once)}." if once else ""
        yield f"It was right in {model.facts.accuracy:.0%} of held-out frames.{untested}"
    again = {odor for odor, count in exposures.items() if count < ENOUGH_EXPOSURES}
    for label, taken_for, share in _confusions(model, recordings):
        again |= {label, taken_for}
        yield f"It takes {label} for {taken_for} {share:.0%} of the time, in its own training logs."
    for kind, labels in _labels_by_kind(lessons, names).items():
        if len(labels) > 1:
            again |= labels
            yield f"Events of kind {kind} are alike, yet taught as {listed(sorted(labels))}."
    if wanted := sorted(again & exposures.keys(), key=lambda odor: (exposures[odor], odor)):
        yield f"Catch again, and teach: {listed(wanted)}."


def _confusions(model: Model, recordings: Sequence[Recording]) -> Iterator[tuple[str, str, float]]:
    nose, classes = Nose(model), model.classes
    counts = np.zeros((len(classes), len(classes)))
    for recording in recordings:
        nose.reset()
        answers = nose.run(recording.time_s, model.align(recording)).beliefs.argmax(1)
        for start, end, label in recording.stretches():
            if label in classes:
                counts[classes.index(label)] += np.bincount(
                    answers[start:end], minlength=len(classes)
                )
    shares = counts / np.maximum(counts.sum(1, keepdims=True), 1)
    np.fill_diagonal(shares, 0)
    for label, row in zip(classes, shares, strict=True):
        if row.max() > CONFUSED_SHARE:
            yield label, classes[row.argmax()], float(row.max())


def _labels_by_kind(lessons: Lessons, names: Names) -> dict[str, set[str]]:
    labels = defaultdict(set)
    for id, event in lessons.events.by_id.items():
        if event.kind and id in names.events:
            labels[event.kind].add(names.events[id])
    return labels
