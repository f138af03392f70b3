"""The guided recording: air, present the sample, take it away, recover, and on to the next."""

import math
import random
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from enose.core.errors import UserError
from enose.core.frame import AIR
from enose.workbench.record.labels import Labels, Say
from enose.workbench.record.log import Logs
from enose.workbench.record.rest import Response, Trend, Values
from enose.workbench.record.switch import Switch

TRIES = 2
FEWEST_POINTS = 4  # of a phase, so that a slow sensor's is never empty

Phase = Literal["settle", "air", "expose", "recover"]


@dataclass(frozen=True)
class Plan:
    odors: Sequence[str]
    rounds: int = 3
    air_s: float = 20.0
    exposure_s: float = 30.0
    patience_s: float = 900.0
    seed: int | None = None

    def turns(self, *blanks: str) -> list["Turn"]:
        # A fixed order would let the model learn each odor from the remains of the one before.
        shuffler, odors = random.Random(self.seed), [*self.odors, *blanks]
        return [
            Turn(number, odor)
            for number in range(1, self.rounds + 1)
            for odor in shuffler.sample(odors, len(odors))
        ]


class Turn(NamedTuple):
    round: int
    odor: str
    tries: int = 0


class Guide(Labels):
    """It runs on the frames' clock. A label that turns out untrue is taken back from the log."""

    follows_user = True

    def __init__(self, plan: Plan, logs: Logs, switch: Switch, say: Say) -> None:
        super().__init__()
        self._plan, self._logs, self._switch, self._say = plan, logs, switch, say
        self._turns = deque(plan.turns())
        self._total, self._round = len(self._turns), 1
        self._trend = Trend(plan.air_s / 2)
        self._response: Response | None = None
        self._usual: dict[str, float] = {}  # the latest sample's response
        self._phase: Phase = "settle"
        self._since_s: float | None = None  # the phase's first frame
        self._time_s = 0.0
        self._points = 0
        self._switch.to(AIR)

    @property
    def _elapsed_s(self) -> float:
        return 0.0 if self._since_s is None else self._time_s - self._since_s

    def step(self, time_s: float, values: Values) -> str:
        self._time_s = time_s
        fresh = self._trend.add(time_s, values)
        if self._switch.busy():
            return ""
        if fresh:
            self._points += 1
            self._judge()
            if self._switch.busy():
                return ""
        if self._since_s is None:
            self._since_s = time_s
        if self._phase == "expose":
            return self._turns[0].odor
        return AIR if self._phase == "air" else ""

    def _judge(self) -> None:
        response = self._response
        responded = bool(response and response.peaks)
        if response:
            response.follow(self._time_s)
        if self._phase == "air":
            self._judge_air()
        elif self._phase == "expose":
            self._judge_exposure(responded)
        elif response.recovered() if response else self._trend.steady():
            self._start_air()
        elif self._elapsed_s > self._plan.patience_s:
            raise UserError(
                f"the sensors have not come to rest in {self._plan.patience_s:g} s. Take every"
                " sample away and air them, or allow longer with --patience."
            )

    def _start_air(self) -> None:
        if self._turns and self._turns[0].round != self._round:
            self._round = self._turns[0].round
            self._logs.start_round()
        self._response = Response(self._trend, self._time_s)
        self._enter("air")

    def _judge_air(self) -> None:
        assert self._response
        if self._response.disturbed(self._usual):
            self._unlabel()
            self._say("The sensors moved in what should be clean air. Take every sample away.")
            self._enter("recover")
        elif self._is_over(self._plan.air_s):
            if not self._turns:
                self.done = True
                return
            self._response = Response(self._trend, self._time_s)
            self._say(f"Present {self._turns[0].odor} now ({self._progress()}).")
            self._switch.to(self._turns[0].odor)
            self._enter("expose")

    def _judge_exposure(self, had_responded: bool) -> None:
        assert self._response
        peaks, turn = self._response.peaks, self._turns[0]
        if peaks and not had_responded and self._is_over(self._plan.exposure_s / 3):
            self._unlabel()
            self._say(f"{turn.odor} arrived late, so its time starts now.")
            self._since_s, self._points = None, 0
        elif self._is_over(self._plan.exposure_s):
            self._turns.popleft()
            if peaks:
                self._usual = peaks
                self._say(f"Take {turn.odor} away. Channels that responded: {len(peaks)}.")
            else:
                self._unlabel()
                self._give_up_or_retry(turn)
            self._switch.to(AIR)
            self._enter("recover")

    def _give_up_or_retry(self, turn: Turn) -> None:
        if turn.tries + 1 < TRIES:
            self._turns.appendleft(turn._replace(tries=turn.tries + 1))
            then = "Take it away, and next time hold it closer."
        else:
            self.failed, then = True, "Take it away; this round goes without it."
        self._say(f"{turn.odor} gave no response, so it has no label. {then}")

    def _is_over(self, seconds: float) -> bool:
        return self._elapsed_s >= seconds and self._points >= FEWEST_POINTS

    def _enter(self, phase: Phase) -> None:
        self.cues += phase in ("expose", "recover")
        self._phase, self._since_s, self._points = phase, None, 0

    def _unlabel(self) -> None:
        if self._since_s is not None:
            self._logs.unlabel(self._since_s)

    def _abandon_exposure(self) -> None:
        self._switch.to(AIR)
        self._unlabel()
        self._say(f"Take {self._turns[0].odor} away. This exposure has no label, and comes again.")
        self._enter("recover")

    def interrupt(self) -> None:
        self._trend.clear()
        if self._phase == "expose":
            self._abandon_exposure()
        elif self._phase == "air":
            self._enter("settle")
        self._since_s = None

    def press(self, key: str) -> None:
        if key == "x" and self._phase == "expose":
            self._abandon_exposure()
        elif key == "a" and self._phase in ("settle", "recover") and self._trend.full:
            self._start_air()

    def finish(self) -> None:
        try:
            if self._phase == "expose":
                self._switch.to(AIR)
                if self._response and not self._response.peaks:
                    self._unlabel()
        finally:
            self._switch.finish()

    def _progress(self) -> str:
        return f"exposure {self._total - len(self._turns) + 1} of {self._total}"

    def prompt(self) -> tuple[str, str, str]:
        odor = self._turns[0].odor if self._turns else None
        coming = f"Next: {odor}, {self._progress()}." if odor else "That was the last sample."
        if self._phase == "expose":
            left_s = max(0, math.ceil(self._plan.exposure_s - self._elapsed_s))
            count = len(self._response.peaks) if self._response else 0
            detail = f"Channels that respond: {count}" if count else "No response yet"
            return f"PRESENT {odor}: {left_s} s left", "magenta", f"{detail}; {self._progress()}."
        if self._phase == "air":
            left_s = max(0, math.ceil(self._plan.air_s - self._elapsed_s))
            then = f"{odor} in {left_s} s" if odor else f"{left_s} s left"
            return f"Clean air: {then}", "green", coming
        if self._phase == "recover" and self._response and self._response.peaks:
            left = f"{self._response.left():.0%} of the response is left"
            return f"TAKE THE SAMPLE AWAY. Recovering: {left}", "yellow", coming
        return "Keep the air clean. Waiting for the sensors to rest", "yellow", coming

    def keys(self) -> str:
        if self._phase == "expose":
            return "x wrong sample: do this one again   q quit"
        return "q quit" if self._phase == "air" else "a the air is clean: go on   q quit"
