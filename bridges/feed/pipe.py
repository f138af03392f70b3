"""The writing end of the daemon's named pipe."""

import logging
import os
from collections.abc import Sequence
from pathlib import Path

from enose.core.errors import UserError

log = logging.getLogger(__name__)


class Pipe:
    """A frame that cannot be written now is dropped, for it would be old by the time it was."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._fd: int | None = None
        self._flowing: bool | None = None
        self._check()

    def write(self, values: Sequence[float]) -> None:
        # With nine digits, 256 channels fit in the 4,096 bytes that a pipe takes whole.
        line = ",".join(f"{value:.9g}" for value in values) + "\n"
        try:
            if self._fd is None:
                self._check()
                self._fd = os.open(self._path, os.O_WRONLY | os.O_NONBLOCK)
            os.write(self._fd, line.encode())
        except OSError as error:
            if self._fd is not None:
                os.close(self._fd)
                self._fd = None
            if self._flowing is not False:
                log.warning(
                    "cannot write to %s: %s. Waiting for a daemon with a `pipe` device there.",
                    self._path,
                    error.strerror,
                )
        else:
            if not self._flowing:
                log.info("writing to %s", self._path)
        self._flowing = self._fd is not None

    def _check(self) -> None:
        if self._path.exists() and not self._path.is_fifo():
            raise UserError(
                f"{self._path} is not a named pipe. Give --pipe the `path` of a `pipe` device."
            )
