"""`enose record --sampler`: the labels of a recording that the button and the cycle pace."""

import math
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from enose.core.frame import AIR
from enose.workbench.record.guide import Plan
from enose.workbench.record.labels import Labels, Say
from enose.workbench.record.log import Logs
from enose.workbench.record.rest import Response, Trend, Values
from enose.workbench.sampler.cycle import Cycle
from enose.workbench.sampler.lines import guarded_lines
from enose.workbench.sampler.settings import load_settings

LOST_FRAMES_S = 150.0  # past a phase's end: two and a half of the longest period


@contextmanager
def sampled_labels(path: Path, plan: Plan, logs: Logs, say: Say) -> Iterator[Labels]:
    settings = load_settings(path)
    with guarded_lines(settings) as lines:
        yield SampledLabels(plan, Cycle(settings, lines), logs, say)


class SampledLabels(Labels):
    """Each round also has a blank: the cycle with nothing at the inlet, so that air is taught."""

    follows_user = True

    def __init__(self, plan: Plan, cycle: Cycle, logs: Logs, say: Say) -> None:
        super().__init__()
        self._cycle, self._logs, self._say = cycle, logs, say
        self._turns = deque(plan.turns(AIR))
        self._total, self._round = len(self._turns), 1
        self._trend = Trend(cycle.settings.baseline / 2)
        self._response: Response | None = None
        self._since_s: float | None = None  # the cycle's first frame
        self._drawn_s = 0.0
        self._flowing = self._asked = False

    def tick(self) -> None:
        cycle = self._cycle
        was_sampling, event = cycle.sampling, cycle.tend()
        if was_sampling and (event or cycle.left_s < -LOST_FRAMES_S):
            self._abandon()
        elif cycle.phase == "idle" and not self._turns:
            self.done = True
        elif cycle.phase == "idle" and self._flowing:
            self._offer(event == "pressed")
        cycle.light("ready" if cycle.phase == "idle" and self._flowing else "busy")

    def _offer(self, pressed: bool) -> None:
        if not self._asked:
            self._asked, self.cues = True, self.cues + 1
            self._say(f"{self._request()} ({self._progress()}).")
        if pressed:
            if self._turns[0].round != self._round:
                self._round = self._turns[0].round
                self._logs.start_round()
            self._asked, self._since_s, self._response = False, None, None
            self._trend.clear()
            self._cycle.enter("baseline")

    def step(self, time_s: float, values: Values) -> str:
        """The valve moves on a frame, as it does in a sniff."""
        self._flowing, cycle = True, self._cycle
        if not cycle.sampling:
            return ""
        if self._since_s is None:
            self._since_s = time_s
        if self._trend.add(time_s, values) and self._response:
            self._response.follow(time_s)
        if cycle.phase == "baseline":
            if cycle.left_s > 0:
                return AIR
            cycle.enter("draw")
            self._drawn_s = time_s
            # A slow sensor gives too few frames to judge a response by.
            self._response = Response(self._trend, time_s) if self._trend.full else None
        if time_s - self._drawn_s <= cycle.settings.draw:
            return self._turns[0].odor
        cycle.enter("purge")
        odor = self._turns.popleft().odor
        if odor != AIR and self._response and not self._response.peaks:
            self._logs.unlabel(self._drawn_s)
            self.failed = True
            self._say(f"{odor} gave no response, so it has no label. Check the pump and the valve.")
        return ""

    def interrupt(self) -> None:
        self._flowing = False
        if self._cycle.sampling:
            self._abandon()

    def press(self, key: str) -> None:
        if key == "x" and self._cycle.sampling:
            self._abandon()

    def finish(self) -> None:
        if self._cycle.sampling:
            self._unlabel()
        self._cycle.enter("idle")

    def _abandon(self) -> None:
        self._cycle.enter("purge")
        self._unlabel()
        self._say("This cycle has no label, and comes again.")

    def _unlabel(self) -> None:
        if self._since_s is not None:
            self._logs.unlabel(self._since_s)

    def _request(self) -> str:
        odor = self._turns[0].odor
        place = "Leave the inlet in clean air" if odor == AIR else f"Put {odor} at the inlet"
        return f"{place}, and press the button"

    def _progress(self) -> str:
        return f"cycle {self._total - len(self._turns) + 1} of {self._total}"

    def prompt(self) -> tuple[str, str, str]:
        cycle = self._cycle
        headline = f"{cycle.phase.capitalize()}: {max(0, math.ceil(cycle.left_s))} s left"
        if not self._turns:
            return headline, "yellow", "That was the last sample."
        turn = f"{self._turns[0].odor}, {self._progress()}."
        if cycle.phase == "idle":
            return self._request(), "green", f"Next: {turn}"
        return (
            (headline, "magenta", turn) if cycle.sampling else (headline, "yellow", f"Next: {turn}")
        )

    def keys(self) -> str:
        return "x or the button: do this one again   q quit" if self._cycle.sampling else "q quit"
