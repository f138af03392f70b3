"""One reading per episode, for scripts that switch something."""

import sys
import time
from collections.abc import Iterator

from msgspec import to_builtins

from enose.client.connection import DaemonGone
from enose.client.follow import Follower, Message
from enose.core.episodes import EpisodeTracker
from enose.core.reading import Reading


def presence(reading: Message) -> str:
    """`detected`, `clear`, or the state in which the nose cannot tell."""
    words = {True: "detected", False: "clear"}
    return str(words.get(reading["detected"]) or reading["state"])


def changes(path: str | None = None, of_presence: bool = False) -> Iterator[Message]:
    """The reading that confirms each episode, or that changes `presence`, until a replay ends.

    A daemon that leaves or hangs gives a `fault` at once, so that no script is left holding `air`,
    and is followed again when it returns. One that is absent at the start raises DaemonGone.
    """
    tracker, shown = EpisodeTracker(), None
    live: bool | None = None
    elapsed_s, last_s = 0.0, None
    with Follower(path) as follower:
        while True:
            message = follower.receive()
            if message is None:
                continue
            if message["type"] == "status":
                live = message["source"] == "live"
                continue
            if message["type"] == "gone":
                if live is None:
                    raise DaemonGone(message["message"])
                if message["ended"]:
                    return
                print(message["message"], file=sys.stderr)
                tracker, message = EpisodeTracker(), _outage()
            elif not of_presence:  # which has its own hysteresis
                # The wall clock may jump, and each replayed log has a clock of its own.
                now_s = time.monotonic() if live else message["time"]
                elapsed_s += 0.0 if last_s is None else max(0.0, now_s - last_s)
                last_s = now_s
                if not tracker.add(elapsed_s, message["state"], message["odor"]):
                    continue
            answer = presence(message) if of_presence else (message["state"], message["odor"])
            if shown != answer:
                shown = answer
                yield message


def _outage() -> Message:
    reading: Message = to_builtins(Reading(-1, time.time(), "fault", faults={"daemon": "gone"}))
    return reading
