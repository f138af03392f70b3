"""The GPIO lines, which go off however this process ends.

A Pi goes on driving a line after its owner has died. So a second process, the guard, shares the
request, and switches every output off once the first stops saying that it is well.
"""

import errno
import os
import select
import signal
import time
from collections.abc import Iterable, Iterator, Set
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path

import gpiod
from gpiod.line import Bias, Direction, Edge, Value

from enose.core.errors import UserError
from enose.workbench.sampler.settings import Settings

DEV = Path("/dev")
HEADER_LABELS = ("pinctrl-rp1", "pinctrl-bcm2711", "pinctrl-bcm2835")  # its number varies
DEBOUNCE = timedelta(milliseconds=20)
HELD_UP_S = 2.0
GUARD_S = HELD_UP_S + 1.0  # so that the guard never acts unnoticed

_ADVICE = {
    errno.EBUSY: "Another program or an overlay has one of these pins. If it is the service:"
    " sudo systemctl stop enose-sampler",
    errno.EACCES: "Join its group (`sudo usermod -aG gpio $USER`) and log in again.",
}


class Lines:
    def __init__(self, request: gpiod.LineRequest, outputs: Set[int], guard: int) -> None:
        self._request, self._outputs, self._guard = request, outputs, guard
        self._beat_at = time.monotonic()

    def drive(self, active: Set[int]) -> None:
        """Switch these outputs on, and the others off."""
        _drive(self._request, self._outputs, active)

    def pressed(self) -> bool:
        """Whether the button was pressed since the last call."""
        return self._request.wait_edge_events(0) and bool(self._request.read_edge_events())

    def beat(self) -> bool:
        """Tell the guard that all is well. False if that comes too late to be sure of the lines."""
        try:
            os.write(self._guard, b".")
        except OSError:
            raise UserError("the process that guards the outputs has stopped.") from None
        before, self._beat_at = self._beat_at, time.monotonic()
        return self._beat_at - before < HELD_UP_S


@contextmanager
def guarded_lines(settings: Settings) -> Iterator[Lines]:
    with request_lines(settings) as request:
        beats, guard = os.pipe()
        os.set_blocking(guard, False)
        if not (child := os.fork()):
            _guard(request, settings.outputs, beats)
        os.close(beats)
        try:
            yield Lines(request, settings.outputs, guard)
        finally:
            os.close(guard)
            _drive(request, settings.outputs, set())
            os.kill(child, signal.SIGKILL)
            os.waitpid(child, 0)


def request_lines(settings: Settings) -> gpiod.LineRequest:
    """Every output starts off."""
    button = gpiod.LineSettings(
        Direction.INPUT, Edge.RISING, Bias.PULL_UP, active_low=True, debounce_period=DEBOUNCE
    )
    wanted: dict[Iterable[int | str] | int | str, gpiod.LineSettings | None] = {}
    wanted[settings.button] = button
    for pin in settings.outputs:
        wanted[pin] = gpiod.LineSettings(
            Direction.OUTPUT, active_low=pin in settings.active_low, output_value=Value.INACTIVE
        )
    try:
        with _open_chip(settings.chip) as chip:
            highest, count = max({settings.button, *settings.outputs}), chip.get_info().num_lines
            if highest >= count:
                raise UserError(f"{chip.path} has no GPIO {highest}: its last is {count - 1}.")
            return chip.request_lines(wanted, consumer="enose")
    except OSError as error:
        advice = _ADVICE.get(error.errno or 0, "Check `chip`.")
        raise UserError(f"cannot use the GPIO chip: {error.strerror}. {advice}") from None


def _open_chip(name: str | None) -> gpiod.Chip:
    if name and "/" in name:
        return gpiod.Chip(name)
    labels = []
    for path in sorted(DEV.glob("gpiochip*")):
        chip = gpiod.Chip(str(path))
        labels.append(chip.get_info().label)
        if labels[-1] in ((name,) if name else HEADER_LABELS):
            return chip
        chip.close()
    sought = f"labelled {name}" if name else "of a Raspberry Pi"
    found = f"Set `chip` to one of: {', '.join(labels)}." if labels else "This machine has none."
    raise UserError(f"there is no GPIO chip {sought}. {found}")


def _drive(request: gpiod.LineRequest, outputs: Set[int], active: Set[int]) -> None:
    if outputs:
        request.set_values({pin: Value(pin in active) for pin in outputs})


def _guard(request: gpiod.LineRequest, outputs: Set[int], beats: int) -> None:
    """The whole life of the child."""
    try:
        os.setsid()  # out of reach of Ctrl-C, Ctrl-Z and a signal to the group
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, signal.SIG_IGN)
        for inherited in {int(path.name) for path in Path("/proc/self/fd").iterdir()}:
            if inherited not in (beats, request.fd):
                with suppress(OSError):
                    os.close(inherited)
        while True:
            if not select.select([beats], [], [], GUARD_S)[0]:
                _drive(request, outputs, set())
            elif not os.read(beats, 4096):
                break
    finally:
        try:
            _drive(request, outputs, set())
        finally:
            os._exit(0)
