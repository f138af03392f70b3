"""Running logs through a model, and keeping count of how it did."""

from collections.abc import Iterable
from itertools import pairwise

import numpy as np

from enose.core.frame import AIR
from enose.formats.recording import Recording
from enose.models.evaluation.excerpts import TRAINED_ON, Excerpts
from enose.models.evaluation.figures import Delay, FalseAlarms
from enose.models.evaluation.responses import CURVE_S, Responses
from enose.models.evaluation.statistics import delay, most_events
from enose.models.evaluation.tally import Tally, Trial
from enose.models.evaluation.timing import EpisodeTimer
from enose.models.evaluation.windows import Window, windows
from enose.models.exposures import BASELINE_S, MAX_SETTLE_S, settled_rows, stretches
from enose.models.model import Model
from enose.models.nose import STATES, Nose, Trace
from enose.models.runs import runs
from enose.models.sniff.model import SniffModel
from enose.models.weights import Array

# A longer pause between two rows is not time spent watching.
MAX_GAP_S = 120.0
UNKNOWN, FAULT = STATES.index("unknown"), STATES.index("fault")


class Scorer:
    """Adds up logs, each run from a fresh start through a model that has these classes."""

    def __init__(self, classes: tuple[str, ...]) -> None:
        self.frames, self.sniffs = Tally(classes), Tally(classes)
        self.excerpts, self.responses = Excerpts(), Responses()
        self.sniff_faults: list[str] = []  # why a sniff had no verdict
        self.alarms, self.air_s = 0, 0.0
        self.plane_model: Model | None = None  # each model has a plane of its own
        self._spellings = {name.casefold(): name for name in classes}
        self._stretches: dict[tuple[str, str, int], Trial] = {}

    def score(self, model: Model, chunks: Iterable[Recording], held: Array | None = None) -> None:
        """Score one log. `held` marks its rows that the model was not trained on, if not all."""
        self.plane_model = self.plane_model or model
        sniff_s = BASELINE_S + (model.sniff.seconds if model.sniff else 0)
        log_pass = _LogPass(self, model)
        for window in windows(chunks, max(4 * MAX_SETTLE_S, CURVE_S, sniff_s), 2 * sniff_s):
            recording, rows = window.recording, len(window.recording.time_s)
            unseen = np.ones(rows, bool) if held is None else held[window.offset :][:rows]
            values = model.align(recording)
            if window.end > window.first:
                log_pass.advance(window, values, unseen)
            for start, end, label in recording.stretches():
                if label and window.first <= start < window.end:
                    trial = self.trial(window, start, self.spelled(label))
                    self.responses.add(trial, recording, values, start, end)
            if model.sniff:
                self._sniff(model.sniff, window, values, unseen)
        self.excerpts.end_log()
        self.alarms += log_pass.timer.false_alarms

    def spelled(self, label: str) -> str:
        return self._spellings.setdefault(label.casefold(), label)

    def trial(self, window: Window, row: int, label: str) -> Trial:
        """The stretch that starts at this row. It stays one trial if several folds share it."""
        key = (window.recording.name, label, window.offset + row)
        return self._stretches.setdefault(key, Trial.at(window.recording, row, label))

    def _sniff(self, model: SniffModel, window: Window, values: Array, unseen: Array) -> None:
        recording, tally = window.recording, self.sniffs
        starts = {end: start for start, end, _ in recording.stretches()}
        for stretch in stretches(recording, model.seconds):
            start, end = starts[stretch.end_row], stretch.end_row
            # A blank is cut from the end of its air, which only the row after it reveals.
            due, row = (end, end - 1) if stretch.label == AIR else (start, start)
            if not (window.first <= due < window.end + window.last and unseen[row]):
                continue
            verdict = model.verdict(recording.time_s[:end], values[:end], stretch.start_s)
            belief = np.array([(verdict.belief or {}).get(name, 0.0) for name in tally.classes])
            answer = {"unknown": tally.unknown, "fault": tally.fault}.get(
                verdict.state, belief.argmax()
            )
            if verdict.state == "fault":
                self.sniff_faults.append(f"{stretch}: {verdict.note}")
            trial = Trial.at(recording, row, self.spelled(stretch.label))
            tally.add(trial, *np.atleast_1d(answer, belief.argmax(), belief.max()))
            if recording.amounts is not None:
                amounts = verdict.amount or 0.0, recording.amounts[row]
                tally.add_amounts(trial.label, *np.atleast_1d(answer, *amounts))

    def delays(self) -> tuple[Delay | None, Delay | None]:
        """The times to detect and to clear, over all trained odors."""
        trials = [trial for trial in self.frames.trials if trial.label in self.frames.classes]
        return delay(t.detect for t in trials), delay(t.clear for t in trials)

    def false_alarms(self) -> FalseAlarms | None:
        if not (hours := self.air_s / 3600):
            return None
        return FalseAlarms(
            self.alarms, hours, self.alarms / hours, most_events(self.alarms) / hours
        )


class _LogPass:
    """One pass through one log, in pieces whose rows all count in the same way."""

    def __init__(self, scorer: Scorer, model: Model) -> None:
        self.timer = EpisodeTimer(model.classes)
        self._scorer, self._nose = scorer, Nose(model)
        self._trial: Trial | None = None
        self._unseen = True

    def advance(self, window: Window, values: Array, unseen: Array) -> None:
        scorer, model, recording = self._scorer, self._nose.model, window.recording
        rows = slice(window.first, window.end)
        time_s, values, unseen = recording.time_s[rows], values[rows], unseen[rows]
        trace = self._nose.run(time_s, values)
        best, confidence = trace.beliefs.argmax(1), trace.beliefs.max(1)
        withheld = [trace.states == UNKNOWN, trace.states == FAULT]
        answers = np.select(withheld, [scorer.frames.unknown, scorer.frames.fault], best)
        scored = settled_rows(recording)[rows] & unseen
        changes = (np.diff(recording.labels, prepend=-2) != 0)[rows]
        steps_s = np.diff(recording.time_s, prepend=recording.time_s[0])[rows]
        steps_s[(steps_s > MAX_GAP_S) | (trace.states == FAULT)] = 0
        names = (*map(scorer.spelled, recording.label_names), "")

        if window.offset + window.first == 0:
            scorer.excerpts.begin_log(recording.name)
        cuts = np.flatnonzero(changes[1:] | np.diff(scored) | np.diff(unseen)) + 1
        for first, end in pairwise([0, *cuts.tolist(), len(time_s)]):
            piece, label = slice(first, end), names[recording.labels[window.first + first]]
            if changes[first]:
                self._trial = scorer.trial(window, window.first + first, label) if label else None
                self.timer.begin(self._trial, float(time_s[first]), bool(unseen[first]))
                scorer.excerpts.begin(label)
            part = Trace._make(column[piece] for column in trace)
            in_clean_air = bool(scored[first]) and label == AIR
            for run in runs(part, time_s[piece], model.classes):
                self.timer.add(run, in_clean_air)
            if in_clean_air:
                scorer.air_s += float(steps_s[piece].sum())
            ran = part.states != FAULT
            if self._trial and scored[first]:
                scorer.frames.add(self._trial, answers[piece], best[piece], confidence[piece])
                if recording.amounts is not None:
                    true = recording.amounts[rows][piece]
                    scorer.frames.add_amounts(label, answers[piece], part.amounts, true)
                if model is scorer.plane_model:
                    scorer.excerpts.plane[label].add(part.plane[ran])
            if label:  # a recovery goes with the label before it
                self._unseen = bool(unseen[first])
            beliefs = np.where((ran & self._unseen)[:, None], part.beliefs, np.nan)
            said = np.where(self._unseen, answers[piece], TRAINED_ON)
            scorer.excerpts.add(time_s[piece], label, said, beliefs, values[piece])
