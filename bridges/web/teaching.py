"""The changes that the page may ask for, and `enose teach` as the process that makes them.

Training needs numpy and much memory. In a process of its own it gives both back when it ends.
"""

import logging
import secrets
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta

from enose.client.events import EventId
from enose.client.follow import Message
from enose.core.limits import MAX_NAME_LENGTH

MAX_IDS = 100
TEACH = (sys.executable, "-P", "-m", "enose", "teach")  # -P: import nothing from the working folder

# Only what makes them safe as arguments is checked here. `enose teach` judges the rest.
Name = Annotated[str, Meta(max_length=MAX_NAME_LENGTH, pattern=r"^[^\x00]+\Z")]

log = logging.getLogger(__name__)


class Action(msgspec.Struct, tag_field="action", tag=str.lower, forbid_unknown_fields=True):
    pass


class Label(Action):
    ids: Annotated[list[EventId], Meta(min_length=1, max_length=MAX_IDS)]
    name: Name

    def arguments(self) -> list[str]:
        return [*self.ids, f"--as={self.name}"]


class Rename(Action):
    odor: Name
    name: Name

    def arguments(self) -> list[str]:
        return [f"--rename={self.odor}", f"--as={self.name}"]


class Forget(Action):
    odor: Name

    def arguments(self) -> list[str]:
        return [f"--forget={self.odor}"]


class Undo(Action):
    def arguments(self) -> list[str]:
        return ["--undo"]


Change = Label | Rename | Forget | Undo


class Teacher:
    """One change at a time, since a small Pi has no memory for two."""

    def __init__(self, socket_path: str, command: Sequence[str] = TEACH) -> None:
        self._command = [*command, "--json", f"--socket={socket_path}"]
        self._busy = threading.Lock()
        # The latest line of the latest `enose teach`, with an `id` for its run.
        self.news: Message | None = None

    def start(self, change: Change, folder: Path) -> bool:
        """False if the last change is still being made."""
        if not self._busy.acquire(blocking=False):
            return False
        run = secrets.token_hex(4)
        self.news = {"id": run, "type": "progress", "stage": "Starting", "done": 0.0}
        command = [*self._command, f"--events={folder}", *change.arguments()]
        threading.Thread(target=self._run, args=(command, run), daemon=True).start()
        return True

    def _run(self, command: list[str], run: str) -> None:
        ending = None
        try:
            with subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE
            ) as child:
                for line in child.stdout or ():
                    with suppress(ValueError):
                        message = msgspec.json.decode(line, type=Message)
                        if message.get("type") == "progress":
                            self.news = message | {"id": run}
                        else:
                            ending = message
            why = "perhaps for lack of memory" if child.returncode < 0 else "and the log says why"
            trouble = f"Training stopped before its end, {why}. The nose carries on."
        except (OSError, ValueError) as error:
            trouble = f"Training could not start: {error}"
        ending = ending or {"type": "error", "message": trouble}
        log.info("%r", ending.get("change") or ending.get("message"))
        self.news = ending | {"id": run}
        self._busy.release()
