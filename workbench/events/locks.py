"""Locks on an events folder. The system lets go of one when its holder dies."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

RECORDING = ".record.lock"
TEACHING = ".teach.lock"  # the recorder takes it too, to delete events


@contextmanager
def locked(path: Path, wait: bool = False) -> Iterator[None]:
    """Raises BlockingIOError if another holds it, unless told to wait."""
    # Read-only, since the recorder, the page and people at the shell are different users.
    file = os.open(path, os.O_RDONLY | os.O_CREAT | os.O_NOFOLLOW, 0o666)
    try:
        fcntl.flock(file, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        yield
    finally:
        os.close(file)
