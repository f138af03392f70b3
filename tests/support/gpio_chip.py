"""A GPIO chip in a folder, in place of gpiod's `Chip`, whose system calls are made in C.

As on a Pi, a line keeps its level after it is released or its owner dies, and a request is held
until every process that shares it has gone. Run as a script, this is `enose` with such chips.
"""

import errno
import fcntl
import os
import runpy
import select
from pathlib import Path

import gpiod
from gpiod.line import Bias, Direction, Edge, Value


class Header:
    """The outside of the chip."""

    def __init__(self, folder, label="pinctrl-bcm2711"):
        self.folder = folder
        folder.mkdir()
        (folder / "label").write_text(label)
        os.mkfifo(folder / "edges")

    def high(self):
        return {int(path.suffix[1:]) for path in self.folder.glob("high.*")}

    def press(self):
        """Ties the button's line to ground for a moment."""
        with (self.folder / "edges").open("wb") as edges:
            edges.write(b".")


class Request:
    def __init__(self, folder, config):
        self._folder, self._config = folder, config
        self.fd = os.open(folder / "edges", os.O_RDWR | os.O_NONBLOCK)
        try:
            fcntl.flock(self.fd, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            os.close(self.fd)
            raise OSError(errno.EBUSY, os.strerror(errno.EBUSY)) from None
        outputs = {pin: s for pin, s in config.items() if s.direction == Direction.OUTPUT}
        self.set_values({pin: settings.output_value for pin, settings in outputs.items()})

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.release()

    def release(self):
        os.close(self.fd)

    def set_values(self, values):
        os.fstat(self.fd)
        for pin, value in values.items():
            assert self._config[pin].direction == Direction.OUTPUT
            if (value == Value.ACTIVE) != self._config[pin].active_low:
                (self._folder / f"high.{pin}").touch()
            else:
                (self._folder / f"high.{pin}").unlink(missing_ok=True)

    def wait_edge_events(self, timeout):
        return bool(select.select([self.fd], [], [], timeout)[0])

    def read_edge_events(self):
        [(pin, line)] = [item for item in self._config.items() if item[1].bias == Bias.PULL_UP]
        edge = Edge.RISING if line.active_low else Edge.FALLING
        assert line.edge_detection == edge
        kind = gpiod.EdgeEvent.Type[f"{edge.name}_EDGE"].value
        return [gpiod.EdgeEvent(kind, 0, pin, 0, 0) for _ in os.read(self.fd, 64)]


class Chip:
    def __init__(self, path):
        self.path = path
        self._label = (Path(path) / "label").read_text()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        pass

    def get_info(self):
        return gpiod.ChipInfo(Path(self.path).name, self._label, 58)

    def request_lines(self, config, consumer=None):
        return Request(Path(self.path), config)


if __name__ == "__main__":
    gpiod.Chip = Chip
    runpy.run_module("enose", run_name="__main__")
