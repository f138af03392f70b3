"""The user's command that presents a sample, as by a valve."""

import os
import subprocess
import tempfile
import time
from collections import deque
from contextlib import suppress

from enose.core.errors import UserError

TIMEOUT_S = 60.0


class Switch:
    """Runs the command beside the recording, once for each odor asked for, in their order."""

    def __init__(self, command: str | None, name: str = "the --switch command") -> None:
        self._command, self._name = command, name
        self._wanted: deque[dict[str, str]] = deque()
        self._process: subprocess.Popen[bytes] | None = None
        self._deadline = 0.0

    def to(self, odor: str, **variables: str) -> None:
        if self._command:
            self._wanted.append({"ENOSE_ODOR": odor, **variables})
            self.busy()

    def busy(self) -> bool:
        """While it is, nobody knows what the sensors smell."""
        if self._process and self._process.poll() is None and time.monotonic() < self._deadline:
            return True
        if self._process:
            self._reap(self._process)
        if self._command and self._wanted:
            self._output = tempfile.TemporaryFile()  # noqa: SIM115
            self._deadline = time.monotonic() + TIMEOUT_S
            # The name goes by the environment, where the shell cannot take it for a command.
            self._process = subprocess.Popen(
                self._command,
                shell=True,
                env=os.environ | self._wanted.popleft(),
                stdin=subprocess.DEVNULL,
                stdout=self._output,
                stderr=subprocess.STDOUT,
                start_new_session=True,  # Ctrl-C must not leave a valve half open
            )
        return self._process is not None

    def finish(self) -> None:
        while self.busy():
            time.sleep(0.01)

    def _reap(self, process: subprocess.Popen[bytes]) -> None:
        self._process = None
        with self._output as output:
            status = process.poll()
            if status is None:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, 9)
                process.wait()
                raise UserError(f"{self._name} must end within {TIMEOUT_S:g} s.")
            if status:
                output.seek(max(0, output.seek(0, os.SEEK_END) - 200))
                said = " ".join(output.read().decode(errors="replace").split())
                raise UserError(f"{self._name} ended with status {status}: {said!r}")
