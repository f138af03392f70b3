"""Lines from a named pipe, which any program can feed."""

import fcntl
import os
from asyncio import AbstractEventLoop
from pathlib import Path

from enose.drivers.config import Text
from enose.drivers.device import Device, Listener
from enose.drivers.lines.config import LinesConfig
from enose.drivers.lines.device import Connection, LineDevice

_ADVICE = {
    "absent": "create its folder",
    "no permission": "let the daemon's user read and write it",
    "silent": "start the program that writes to the pipe",
}


class PipeConfig(LinesConfig, tag="pipe", kw_only=True):
    path: Text

    @property
    def places(self) -> list[str]:
        return [self.path]

    def device(self, loop: AbstractEventLoop, listener: Listener) -> Device:
        return PipeDevice(self, loop, listener)


class PipeDevice(LineDevice):
    config: PipeConfig

    def _open(self) -> Connection:
        path = Path(self.config.path)
        if not path.exists():
            os.mkfifo(path, 0o600)
            path.chmod(0o660)
        if not path.is_fifo():
            raise ValueError("not a named pipe; remove it, and the daemon will make one")
        # Held for writing too, so that writers may come and go without an end of file.
        pipe = path.open("r+b", buffering=0)
        try:
            os.set_blocking(pipe.fileno(), False)
            fcntl.flock(pipe, fcntl.LOCK_EX | fcntl.LOCK_NB)  # two readers would tear the lines
            # What a writer left while nobody read is stale, and may end in the middle of a line.
            self._in_flight_s = 0.25 if pipe.read(1 << 20) else 0.0
        except OSError:
            pipe.close()
            raise
        return pipe

    def _advice(self, reason: str) -> str:
        return _ADVICE[reason]
