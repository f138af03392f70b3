"""The recorder's loop, with a screen or without."""

import sys
import time
from collections import deque
from contextlib import ExitStack, suppress

from enose.client.follow import Follower, Message
from enose.client.text import printable
from enose.workbench.record.labels import Labels
from enose.workbench.record.log import Logs
from enose.workbench.record.session import Recorder
from enose.workbench.stop_requests import stop_requests

ATTEND_EVERY_S = 0.05


class Notes:
    """Lines for standard error. While a screen is up they show on it, and are printed after."""

    def __init__(self) -> None:
        self.held: deque[str] | None = None

    def say(self, text: str) -> None:
        if self.held is not None:
            self.held.append(text)
            return
        with suppress(OSError):  # a closed terminal is no reason to lose a recording
            print(printable(text), file=sys.stderr, flush=True)

    def release(self) -> None:
        held, self.held = self.held, None
        for text in held or ():
            self.say(text)


def record(
    follower: Follower,
    status: Message,
    recorder: Recorder,
    labels: Labels,
    logs: Logs,
    notes: Notes,
    with_screen: bool,
) -> None:
    """Until the recorder is done, a replay ends, or the user or a signal says stop."""
    with ExitStack() as stack:
        stop = stack.enter_context(stop_requests())
        stack.callback(notes.release)
        stack.callback(logs.close)
        stack.callback(labels.finish)
        screen = None
        if with_screen:
            from enose.workbench.record.screen import RecordScreen

            notes.held = deque(maxlen=200)
            screen = stack.enter_context(RecordScreen(recorder, labels, notes.held))
        message: Message | None = status
        attend_at = 0.0
        while not stop and not recorder.done and not (message and message.get("ended")):
            now = time.monotonic()
            if message:
                recorder.take(message, now)
                if screen:
                    screen.take(message, now)
            if now >= attend_at:
                attend_at = now + ATTEND_EVERY_S
                recorder.tick(now)
                if screen and not screen.attend():
                    break
            message = follower.receive(ATTEND_EVERY_S if screen else 0.25)
