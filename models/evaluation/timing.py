"""Timing episodes against labels: detection, clearing and false alarms."""

import math
from dataclasses import replace

from enose.core.episodes import Episode, EpisodeTracker
from enose.core.frame import AIR
from enose.models.evaluation.tally import Trial

MISSED = (math.inf, False)
# Recovering sensors may read as air and then relapse. After this long they are taken to be done.
CLEARED_S = 60.0


class EpisodeTimer:
    """Follows one log. It writes `detect` and `clear` into the trials that it is told of."""

    def __init__(self, classes: tuple[str, ...]) -> None:
        self.false_alarms = 0
        self._classes = classes
        self._tracker = EpisodeTracker()
        self._exposure: Trial | None = None  # under way
        self._recovery: Trial | None = None  # ended, and the reading is not yet air again
        self._ended_s = 0.0
        self._counted: Episode | None = None

    def begin(self, trial: Trial | None, time_s: float, unseen: bool) -> None:
        """The label changes to the trial's, or to none. Only an `unseen` exposure is timed."""
        if trial and trial.label != AIR:
            # A copy takes the times that are not to count: its odor may still linger.
            self._exposure, self._recovery = trial if unseen else replace(trial), None
            if unseen and trial.label in self._classes:
                trial.detect = MISSED
        elif self._exposure:
            # A nose that says air as the sample leaves has nothing to clear.
            said = self._tracker.current
            if AIR in self._classes and not (said and said.state == AIR):
                self._recovery, self._ended_s = self._exposure, time_s
            self._exposure = None

    def add(self, run: Episode, in_clean_air: bool) -> None:
        """Take the next run of readings. It lies within one label."""
        self._tracker.extend(run)
        episode, exposure, recovery = self._tracker.current, self._exposure, self._recovery
        if recovery and episode and episode.state == AIR:
            recovery.clear = (max(episode.start - self._ended_s, 0.0), True)
            if in_clean_air or episode.duration_s >= CLEARED_S:
                self._recovery = None
        elif recovery:
            recovery.clear = (run.end - self._ended_s, False)
        if not (episode and run.odor and run.odor == episode.odor):
            return
        if exposure and run.odor == exposure.label and exposure.detect == MISSED:
            exposure.detect = (max(episode.start - exposure.start_s, 0.0), True)
        lingers = recovery and (run.odor == recovery.label or episode.start < self._ended_s)
        if in_clean_air and not lingers and episode is not self._counted:
            self.false_alarms += 1
            self._counted = episode
