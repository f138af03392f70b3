"""Counting answers against labels, for frames and for sniffs alike."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np

from enose.core.errors import UserError
from enose.core.frame import AIR, is_date
from enose.formats.recording import UNLABELLED, Recording
from enose.models.evaluation.figures import (
    AmountScore,
    Bin,
    Calibration,
    Confusion,
    LabelScore,
    Overall,
    Scores,
    Share,
)
from enose.models.evaluation.statistics import delay, share
from enose.models.weights import Array

BINS = 10  # the usual number for the expected calibration error
SURE = 0.9  # a belief that a user would act on
MAX_EXPOSURES = 100_000  # each stays in memory; more is a counter taken for the label
ERROR_STEPS, MAX_ERROR = 1000, 10  # amounts' errors are counted in bins, so memory does not grow
_NO_AMOUNT = ERROR_STEPS * MAX_ERROR + 1
WITHHELD = ("(unknown)", "(fault)")


@dataclass(slots=True, eq=False)
class Trial:
    """One labelled stretch, of an odor or of air."""

    log: str
    label: str
    start_s: float
    sample: str | None
    count: int = 0  # of the frames or sniffs scored
    hits: int = 0
    # Seconds waited, and whether the wait ended in the right reading.
    detect: tuple[float, bool] | None = None
    clear: tuple[float, bool] | None = None

    @classmethod
    def at(cls, recording: Recording, row: int, label: str) -> "Trial":
        sample = UNLABELLED if recording.samples is None else recording.samples[row]
        name = None if sample == UNLABELLED else recording.sample_names[sample]
        return cls(recording.name, label, float(recording.time_s[row]), name)

    @property
    def day(self) -> date | None:
        return date.fromtimestamp(self.start_s) if is_date(self.start_s) else None


class Tally:
    """Answers index the classes and then WITHHELD."""

    def __init__(self, classes: Sequence[str]) -> None:
        self.classes = tuple(classes)
        self.unknown, self.fault = len(classes), len(classes) + 1
        self.trials: list[Trial] = []
        self._confusion: dict[str, Array] = defaultdict(lambda: np.zeros(self.fault + 1, int))
        self._bins = np.zeros((3, BINS))  # count, confidence, right
        self._sure_wrong = 0
        # Per label, a histogram of errors. Its last bin counts the answers with no amount.
        self._errors: dict[str, Array] = defaultdict(lambda: np.zeros(_NO_AMOUNT + 1, int))

    def add(self, trial: Trial, answers: Array, best: Array, confidence: Array) -> None:
        """Count more of a trial. `best` is the class with the highest belief, `confidence` that."""
        if not trial.count:
            self.trials.append(trial)
        if len(self.trials) > MAX_EXPOSURES:
            raise UserError(
                f"{trial.log}: the logs have over {MAX_EXPOSURES:,} labelled stretches. "
                "Check that the label column is the right one, or evaluate fewer logs."
            )
        counts = np.bincount(answers, minlength=self.fault + 1)
        self._confusion[trial.label] += counts
        truth = self.classes.index(trial.label) if trial.label in self.classes else self.unknown
        trial.count += len(answers)
        trial.hits += int(counts[truth])
        if truth == self.unknown:
            return
        misnamed = (answers < self.unknown) & (answers != truth)
        self._sure_wrong += int((misnamed & (confidence >= SURE)).sum())
        ran = answers != self.fault
        bins = np.minimum(confidence[ran] * BINS, BINS - 1).astype(int)
        for sums, weights in zip(
            self._bins, (None, confidence[ran], best[ran] == truth), strict=True
        ):
            sums += np.bincount(bins, weights, BINS)

    def add_amounts(self, label: str, answers: Array, estimates: Array, true: Array) -> None:
        """An estimate is 0, and a true amount NaN, where there is none."""
        if label in self.classes and label != AIR and (known := true > 0).any():
            named = (answers[known] == self.classes.index(label)) & (estimates[known] > 0)
            errors = np.where(named, np.abs(estimates[known] / true[known] - 1), np.nan)
            bins = np.nan_to_num(np.rint(errors.clip(max=MAX_ERROR) * ERROR_STEPS), nan=_NO_AMOUNT)
            np.add.at(self._errors[label], bins.astype(int), 1)

    def scores(self) -> Scores:
        by_label = defaultdict(list)
        for trial in self.trials:
            by_label[trial.label].append(trial)
        known = [label for label in self.classes if label in by_label]
        labels = known + sorted(set(by_label) - set(known))
        rows = [
            LabelScore(
                label,
                label in self.classes,
                len(by_label[label]),
                _share(by_label[label]),
                delay(trial.detect for trial in by_label[label]),
                delay(trial.clear for trial in by_label[label]),
            )
            for label in labels
        ]
        counts = [self._confusion[label].tolist() for label in labels]
        confusion = Confusion(labels, [*self.classes, *WITHHELD], counts)
        amounts = [_amount_score(label, self._errors[label]) for label in sorted(self._errors)]
        overall = self._overall(rows[: len(known)]) if known else None
        return Scores(overall, rows, confusion, amounts)

    def _overall(self, rows: list[LabelScore]) -> Overall:
        trials = [trial for trial in self.trials if trial.label in self.classes]
        count, hits = sum(t.count for t in trials), sum(t.hits for t in trials)
        withheld = sum(int(self._confusion[row.label][self.unknown :].sum()) for row in rows)
        sizes, confidence, right = self._bins
        bins = [Bin(c / n, r / n, int(n)) for n, c, r in self._bins.T.tolist() if n]
        return Overall(
            count=count,
            exposures=len(trials),
            accuracy=_share(trials),
            mean_recall=sum(row.recall.value for row in rows) / len(rows),
            withheld=withheld / count,
            misnamed=(count - hits - withheld) / count,
            sure_wrong=self._sure_wrong / count,
            top_belief_accuracy=float(right.sum() / count),
            calibration=Calibration(
                float(np.abs(confidence - right).sum() / max(sizes.sum(), 1)), bins
            ),
        )


def _amount_score(label: str, histogram: Array) -> AmountScore:
    below = histogram[:_NO_AMOUNT].cumsum()
    median = int(np.searchsorted(below, below[-1] / 2)) / ERROR_STEPS if below[-1] else None
    return AmountScore(label, float(below[-1] / histogram.sum()), median)


def _share(trials: list[Trial]) -> Share:
    groupings = zip(
        *((t.log, t.day, t.sample and (t.label, t.sample)) for t in trials), strict=True
    )
    return share([t.hits for t in trials], [t.count for t in trials], groupings)
