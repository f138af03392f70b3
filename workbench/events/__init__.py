"""Keeping each detection as a log. It runs for months on a small Pi, so it imports no numpy.

recorder.py follows the daemon, detection.py writes and measures one event, kinds.py groups alike
ones, and store.py keeps the folder, which client/events.py reads.
"""

import math
import time
from contextlib import closing
from pathlib import Path

from enose.client.events import default_folder
from enose.client.follow import Follower
from enose.core.errors import UserError
from enose.workbench.events.recorder import EventRecorder
from enose.workbench.events.store import EventStore
from enose.workbench.record.labels import Say
from enose.workbench.stop_requests import stop_requests

DEFAULT_CAP_MB = 200
ATTEND_EVERY_S = 0.25


def record_events(
    socket_path: str, folder: Path | None, cap_mb: float | None, seconds: float | None, say: Say
) -> None:
    """Until a signal says stop or the time is up, whatever becomes of the daemon."""
    with stop_requests() as stop, Follower(socket_path, ("frames", "watch")) as follower:
        message = follower.receive()
        assert message
        if not folder and message["type"] == "gone":
            raise UserError(message["message"])
        folder = folder or default_folder(message["model_path"])
        store = EventStore(folder, round((cap_mb or DEFAULT_CAP_MB) * 1e6), say)
        with closing(store), closing(EventRecorder(store, say)) as recorder:
            say(f"Keeping events in {folder}")
            end_at = time.monotonic() + (seconds or math.inf)
            while not stop and time.monotonic() < end_at:
                if message:
                    recorder.take(message, time.monotonic())
                recorder.tick(time.monotonic())
                message = follower.receive(ATTEND_EVERY_S)
