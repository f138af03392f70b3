"""What the figures leave out, and what to record next."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from enose.core.frame import AIR
from enose.core.names import listed
from enose.models.evaluation.figures import FalseAlarms, Scores
from enose.models.evaluation.tally import Trial
from enose.models.training.folds import confounded_with_days

ENOUGH_EXPOSURES = 10
ENOUGH_AIR_HOURS = 4.0
WEAK_RECALL = 0.9
DOMINANT_SHARE = 0.8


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
            yield "No class is clean air, so the model never reports air. --air NAME names one."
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
            "A fresh bottle of each odor in a few weeks, scored with --model, to see the drift."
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
        yield from self._weakest()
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

    def _weakest(self) -> Iterator[str]:
        confusion = self._scores.confusion
        rows = sorted(
            zip(self._scores.labels, confusion.counts, strict=True),
            key=lambda pair: pair[0].recall.value,
        )
        weak = [pair for pair in rows if pair[0].trained and pair[0].recall.value < WEAK_RECALL]
        for row, counts in weak[:3]:
            others = [at for at, name in enumerate(confusion.answers) if name != row.label]
            worst = max(others, key=counts.__getitem__)
            part, answer = f"{counts[worst] / sum(counts):.0%}", confusion.answers[worst]
            if worst == len(counts) - 1:
                yield f"{row.label} again, after `enose doctor`: {part} of its frames were faults."
            elif worst == len(counts) - 2:
                yield f"{row.label} in more conditions: {part} of its frames read as unknown."
            elif answer == AIR:
                yield f"Longer or stronger exposures of {row.label}: {part} of it read as air."
            elif row.label == AIR:
                yield f"Air, with a longer recovery before it: {part} of it read as {answer}."
            else:
                yield f"{row.label} and {answer} in turn: {part} of the first read as the second."
