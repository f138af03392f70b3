"""The boards' values, live on the terminal."""

import asyncio
import logging
import math
import sys
import time
from collections.abc import Sequence
from contextlib import ExitStack

from rich.columns import Columns
from rich.console import Group
from rich.live import Live
from rich.text import Text

from enose.client.text import printable
from enose.core.frame import Frame
from enose.drivers.config import DeviceConfig
from enose.drivers.device import CHANNEL_PERSISTENCE
from enose.drivers.rig import Rig

REFRESH_S = 0.2
JUDGE_S = 3.0  # after a device's first sample, for the faults of its channels to show


class Meter:
    """A rig of its own for each device, so that a slow one holds no other up."""

    def __init__(self, config: DeviceConfig, loop: asyncio.AbstractEventLoop) -> None:
        self.config = config
        self.rig = Rig([config], loop, self._take)
        self.faults: dict[str, str] = {}  # by the name of the device or a channel
        self._first: Frame | None = None
        self._latest: Sequence[float] = ()
        self._frames = 0

    def _take(self, frame: Frame) -> None:
        self._first, self._latest = self._first or frame, frame.values
        self._frames += 1

    @property
    def judged(self) -> bool:
        if not self._first:
            return self.config.name in self.faults
        return self._frames > CHANNEL_PERSISTENCE or time.monotonic() > self._first.time_s + JUDGE_S

    def view(self) -> Group:
        title = Text(printable(", ".join(self.config.places)), "bold")
        status = self.rig.status()[self.config.name]
        if status["fault"] or not self._first:
            state = f"{status['fault']}: {status['detail']}" if status["fault"] else "starting"
            return Group(Text(), title, Text(printable(state), "yellow"))
        cells = map(self._cell, self.config.channels, self._latest, self._first.values)
        return Group(Text(), title, Columns(cells, padding=(0, 4), equal=True))

    def _cell(self, channel: str, value: float, first: float) -> Text:
        name = printable(channel).ljust(max(map(len, self.config.channels)))
        if math.isnan(value):
            return Text.assemble(name, (f" {self.faults.get(channel, 'missing'):>10}", "yellow"))
        change = f"{value / first - 1:+z8.1%}" if first > 0 else ""
        return Text.assemble(name, f" {value:>10.6g}", (change, "cyan"))


def show_values(devices: Sequence[DeviceConfig], until_enter: bool) -> list[dict[str, str]]:
    """Until each device has values or a fault, and perhaps longer. Returns each one's faults."""
    logging.getLogger("enose.drivers").addHandler(logging.NullHandler())  # the view tells
    return asyncio.run(_show(devices, until_enter))


async def _show(devices: Sequence[DeviceConfig], until_enter: bool) -> list[dict[str, str]]:
    loop, entered = asyncio.get_running_loop(), asyncio.Event()
    meters = [Meter(config, loop) for config in devices]
    hint = Text("\nBreathe on the sensors, and see them move. Enter goes on.")
    if until_enter:
        loop.add_reader(sys.stdin, entered.set)
    with Live(auto_refresh=False) as live, ExitStack() as stack:
        for meter in meters:
            meter.rig.start()
            stack.callback(meter.rig.close)
        done = False
        while not done:
            await asyncio.sleep(REFRESH_S)
            if until_enter and entered.is_set():
                loop.remove_reader(sys.stdin)
                until_enter = False
                sys.stdin.readline()
            for meter in meters:
                meter.faults = meter.rig.faults()
            done = not until_enter and all(meter.judged for meter in meters)
            views = [meter.view() for meter in meters]
            live.update(Group(*views, hint if until_enter else Text()), refresh=True)
    return [meter.faults for meter in meters]
