"""`enose sampler`: a sniff for each press of the button."""

import logging
from typing import NamedTuple, NoReturn

from enose.client import Client, DaemonGone
from enose.client.follow import Follower, Message
from enose.client.text import describe_faults, describe_verdict, printable
from enose.core.errors import UserError
from enose.daemon.systemd import notify
from enose.workbench.record.switch import Switch
from enose.workbench.sampler.cycle import Cycle
from enose.workbench.sampler.settings import Signal

TICK_S = 0.05
SOCKET_TIMEOUT_S = 1.0  # well within the guard's patience

log = logging.getLogger(__name__)


class Display(NamedTuple):
    state: Signal
    text: str
    odor: str = ""
    confidence: str = ""


class Sniffer:
    def __init__(self, cycle: Cycle, follower: Follower) -> None:
        self._cycle, self._follower = cycle, follower
        self._command = Switch(cycle.settings.command, "`command`")
        self._sniff: Client | None = None
        self._gone = "waiting for the daemon"
        self._outcome: Display | None = None  # of the latest cycle
        self._shown: tuple[str, Display] | None = None

    def run(self) -> NoReturn:
        notify("READY=1")
        while True:
            message = self._follower.receive(TICK_S)
            if message and message["type"] == "gone":
                self._gone = message["message"]
            self._step()
            notify("WATCHDOG=1")

    def _step(self) -> None:
        cycle = self._cycle
        was_sampling, event, obstacle = cycle.sampling, cycle.tend(), self._obstacle()
        if not was_sampling:
            if obstacle:
                self._outcome = None  # a verdict of `air` must not outshine a fault
            elif event == "pressed" and cycle.phase == "idle":
                self._outcome = None
                cycle.enter("baseline")
        elif event:
            cause = "cancelled" if event == "pressed" else "the sampler was held up"
            self._end(Display("fault", f"no verdict: {cause}"))
        elif obstacle:
            self._end(Display("fault", f"no verdict: {obstacle.text}"))
        else:
            try:
                self._follow_sniff()
            except DaemonGone as error:
                self._end(Display("fault", f"no verdict: {error}"))
        resting = (
            Display("ready", "ready") if cycle.phase == "idle" else Display("busy", cycle.phase)
        )
        self._show(self._outcome or obstacle or resting)

    def _obstacle(self) -> Display | None:
        status = self._follower.status
        if not status:
            return Display("fault", self._gone)
        if status["state"] == "fault":
            return Display("fault", describe_faults(status["faults"]) or "no fresh frame")
        if not (status["model"] and status["model"]["sniff_seconds"]):
            draw_s = self._cycle.settings.draw
            return Display("fault", f"no model for sniffs: train one with --sniff {draw_s:g}")
        return Display("busy", "warming up") if status["warmup_left_s"] else None

    def _follow_sniff(self) -> None:
        assert self._follower.status
        # Asked for early, so that the valve opens as long after the pump as in the recordings.
        lead_s = self._follower.status["model"]["sniff_baseline_seconds"]
        if not self._sniff and self._cycle.left_s <= lead_s:
            self._sniff = Client(self._follower.path, SOCKET_TIMEOUT_S)
            self._sniff.send("sniff")
        while self._sniff and (message := self._sniff.receive(0)):
            if message["type"] == "verdict":
                self._end(_display(message))
            elif message["type"] == "error":
                self._end(Display("fault", message["message"]))
            elif message["phase"] == "present":
                self._cycle.enter("draw")

    def _end(self, outcome: Display) -> None:
        self._cycle.enter("purge")
        self._outcome = outcome
        if self._sniff:
            self._sniff.close()
            self._sniff = None

    def _show(self, display: Display) -> None:
        self._cycle.light(display.state, display.odor)
        try:
            if (shown := (self._cycle.phase, display)) != self._shown:
                if not self._shown or display != self._shown[1]:
                    log.info("%s", printable(display.text))
                self._shown = shown
                self._command.to(
                    display.odor,
                    ENOSE_PHASE=self._cycle.phase,
                    ENOSE_STATE=display.state,
                    ENOSE_CONFIDENCE=display.confidence,
                    ENOSE_TEXT=printable(display.text),
                )
            self._command.busy()
        except UserError as error:  # a broken display is no reason to stop
            log.warning("%s", error)


def _display(verdict: Message) -> Display:
    confidence = "" if verdict.get("confidence") is None else f"{verdict['confidence']:.2f}"
    return Display(verdict["state"], describe_verdict(verdict), verdict["odor"] or "", confidence)
