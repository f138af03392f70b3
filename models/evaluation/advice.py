"""What the figures leave out, and what to record next."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from enose.core.frame import AIR
from enose.core.names import listed
from enose.models.evaluation.figures import FalseAlarms, LabelScore, Scores
from enose.models.evaluation.tally import WITHHELD, Trial
from enose.models.training.folds import confounded_with_days

ENOUGH_EXPOSURES = 10  # with fewer, even a perfect recall could be under 70%
ENOUGH_AIR_HOURS = 4.0  # without an alarm, this bounds their rate under one an hour
DOMINANT_SHARE = 0.8  # of the frames: always giving that label would look accurate
MIN_CONFUSION = 0.02  # of a label: less is a frame or two per exposure
URGENT_CONFUSION = 0.1  # of a label: from here on, mending it comes before more of everything
MAX_CONFUSIONS = 5  # about what one more sitting can address


class Mistake(NamedTuple):
    share: float  # of the label
    label: str
    answer: str
    remedy: str  # what to record


class Advice:
    """`trials` are all the labelled stretches, tested or not. `by` is None for a given model."""

    def __init__(
        self, classes: Sequence[str], trials: list[Trial], scores: Scores, by: str | None
    ) -> None:
        self._classes, self._scores, self._by = classes, scores, by
        self._trials: dict[str, list[Trial]] = defaultdict(list)
        for trial in trials:
            self._trials[trial.label].append(trial)
        self._odors = [name for name in classes if name != AIR and name in self._trials]
        self._days = {trial.day for trial in trials}
        self._untested = [name for name in classes if name not in scores.confusion.labels]
        self._untrained = [row.label for row in scores.labels if not row.trained]
        self._in_one_log = [
            name for name, own in self._trials.items() if len({(t.log, t.day) for t in own}) == 1
        ]
        self._on_own_days = confounded_with_days((trial.label, trial.day) for trial in trials)

    def notes(self) -> Iterator[str]:
        if AIR not in self._classes:
            yield "No class is clean air, so the model never reports air. `--air NAME` names one."
        if self._untrained:
            yield (
                f"The model was not trained on {listed(self._untrained)}. That is left out of the "
                "accuracy, and its right answer is unknown."
            )
        if not self._by and self._untested:
            yield f"The logs have no {listed(self._untested)}, so the figures say nothing of that."
        if None in self._days:
            yield "The logs have no dates, so nothing shows whether odors were mixed over the days."
        elif self._by and self._by != "day":
            yield "No whole day could be held out. Another day is usually harder."
        if overall := self._scores.overall:
            confusion = self._scores.confusion
            for label, counts in zip(confusion.labels, confusion.counts, strict=True):
                if label in self._classes and DOMINANT_SHARE < sum(counts) / overall.count < 1:
                    yield (
                        f"{sum(counts) / overall.count:.0%} of the frames are {label}, so the "
                        "mean recall says more than the accuracy."
                    )

    def record_next(self, alarms: FalseAlarms | None) -> list[str]:
        return list(self._gaps(alarms)) or [
            "A fresh bottle of each odor in a few weeks, scored with `--model`, to see the drift."
        ]

    def _gaps(self, alarms: FalseAlarms | None) -> Iterator[str]:
        if self._on_own_days:
            yield "All the odors on one day, in shuffled order. Then the same on another day."
        if self._by and self._in_one_log:
            yield f"Two more recordings of {listed(self._in_one_log)}, each in a log of its own."
        if not self._by and self._untested:
            yield f"{listed(self._untested)}, to test the rest of the model."
        if self._untrained:
            yield f"More of {listed(self._untrained)}, to train on, if the model should name it."
        for share, label, _, remedy in main_confusions(self._scores)[:1]:
            if share >= URGENT_CONFUSION and label not in self._untrained:
                yield f"For the largest confusion, {remedy}"
        few = [odor for odor in self._odors if len(self._trials[odor]) < ENOUGH_EXPOSURES]
        if few:
            yield f"More exposures of {listed(few)}: {ENOUGH_EXPOSURES} each narrow the interval."
        if self._by and self._by != "day" and not self._on_own_days:
            yield (
                "Every odor on two different days, with `enose record`, which dates its logs."
                if None in self._days
                else "Every odor again on another day, so that a whole day can be held out."
            )
        one_sample = [
            odor
            for odor in self._odors
            if len(samples := {trial.sample for trial in self._trials[odor]}) == 1 and any(samples)
        ]
        if self._by and one_sample:
            yield f"A second bottle or batch of {listed(one_sample)}, under its own sample name."
        if AIR not in self._classes:
            yield "Clean air, labelled air, before each exposure."
        elif alarms and alarms.count:
            yield "More air from the place and hours of the false alarms, to train on."
        elif not alarms or alarms.air_hours < ENOUGH_AIR_HOURS:
            yield f"{ENOUGH_AIR_HOURS:g} hours of air, to bound false alarms under one an hour."


def main_confusions(scores: Scores) -> list[Mistake]:
    """The commonest wrong answers, the largest first. Unknown is right for an untrained label."""
    matrix, found = scores.confusion, []
    for row, counts in zip(scores.labels, matrix.counts, strict=True):
        right = row.label if row.trained else WITHHELD[0]
        for answer, count in zip(matrix.answers, counts, strict=True):
            if answer != right and count >= MIN_CONFUSION * sum(counts):
                found.append(Mistake(count / sum(counts), row.label, answer, _remedy(row, answer)))
    return sorted(found, key=lambda mistake: -mistake.share)[:MAX_CONFUSIONS]


def _remedy(row: LabelScore, answer: str) -> str:
    unknown, fault = WITHHELD
    if answer == fault:
        return f"{row.label} again, once `enose doctor` finds every sensor working."
    if not row.trained:
        return f"{row.label} to train on, if the model should tell it from {answer}."
    if answer == unknown:
        return f"{row.label} on more days and at more strengths."
    if answer == AIR:
        return f"longer or stronger exposures of {row.label}."
    if row.label == AIR:
        return f"air after {answer}, with a longer recovery before the label starts."
    return f"{listed(sorted([row.label, answer]))} in turn, in one sitting."
