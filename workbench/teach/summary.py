"""How well the odors can be told apart so far, and which to catch again."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from enose.client.events import Names
from enose.core.frame import AIR
from enose.core.names import listed
from enose.models import Model
from enose.workbench.teach.lessons import Lessons

ENOUGH_EXPOSURES = 3  # so that two are left to learn from when one is held out
CONFUSED_SHARE = 0.2  # less goes to the first seconds of any exposure


def summarise(model: Model | None, lessons: Lessons, names: Names) -> Iterator[str]:
    if not model:
        yield "No odor has a name, so there is no model. The nose still detects."
        return
    counts = Counter(label for one in lessons.under(names) for _, _, label in one.stretches())
    exposures = {odor: counts[odor] for odor in model.classes if odor != AIR}
    if not all(exposures.values()):  # undo has brought back a model from other logs
        yield f"The nose knows {listed(exposures)}."
        return
    known = (f"{odor} ({n} exposure{'s' * (n > 1)})" for odor, n in exposures.items())
    yield f"The nose knows {listed(known)}."

    answers = _held_out_answers(model)
    if tested := sorted(answers.keys() - {AIR}, key=lambda odor: (answers[odor][odor], odor)):
        scores = listed(f"{odor} {answers[odor][odor]:.0%}" for odor in tested)
        if model.facts.held_out_by == "stretch":
            yield f"Right in held-out parts of the same exposures, which flatters: {scores}."
        else:
            yield f"Right in exposures held out of training: {scores}."
    again = {odor for odor, count in exposures.items() if count < ENOUGH_EXPOSURES}
    for label, shares in answers.items():
        for answer, share in shares.items():
            if answer != label and share > CONFUSED_SHARE:
                again |= {label, answer}
                yield f"It takes {label} for {answer} {share:.0%} of the time."
    for kind, labels in _labels_by_kind(lessons, names).items():
        if len(labels) > 1:
            again |= labels
            yield f"Events of kind {kind} are alike, yet taught as {listed(sorted(labels))}."
    if wanted := sorted(again & exposures.keys(), key=lambda odor: (exposures[odor], odor)):
        yield f"Catch again, and teach: {listed(wanted)}."


def _held_out_answers(model: Model) -> dict[str, dict[str, float]]:
    """For each class that was tested, the share of its frames that went to each class."""
    return {
        label: {answer: count / sum(row) for answer, count in zip(model.classes, row, strict=True)}
        for label, row in zip(model.classes, model.facts.confusion, strict=False)
        if any(row)
    }


def _labels_by_kind(lessons: Lessons, names: Names) -> dict[str, set[str]]:
    labels = defaultdict(set)
    for id, event in lessons.events.by_id.items():
        if event.kind and id in names.events:
            labels[event.kind].add(names.events[id])
    return labels
