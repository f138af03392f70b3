"""What the demo prints: a line for each event and each new answer, and on a terminal live bars."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

from rich.console import Console
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from enose.client.changes import presence
from enose.workbench.monitor.panels import STATE_COLOURS

_EVENT_WIDTH = 32


class DemoView:
    def __init__(self) -> None:
        self._console = Console(highlight=False, markup=False)
        self._bars = Live(console=self._console, transient=True, auto_refresh=False)
        self._devices: list[str] = []
        self._started_at = 0.0
        self._shown: tuple[str, str] | None = None

    def say(self, text: str | Text) -> None:
        self._console.print(text, soft_wrap=True)

    def heading(self, text: str) -> None:
        self.say(Text(f"\n{text}", "bold"))

    def command(self, words: list[str], printed: str) -> None:
        self.say(Text(f"$ enose {' '.join(words)}", "cyan"))
        self.say(printed.rstrip())

    @contextmanager
    def waiting(self, text: str) -> Iterator[None]:
        with self._console.status(text) if self._console.is_interactive else nullcontext():
            yield

    @contextmanager
    def readings(self, devices: list[str]) -> Iterator[None]:
        self._devices, self._started_at, self._shown = devices, time.monotonic(), None
        self.say(Text(f"{'time':>6}  {'at the sensors':{_EVENT_WIDTH}}the daemon says", "dim"))
        with self._bars if self._console.is_interactive else nullcontext():
            yield

    def event(self, text: str) -> None:
        self._row(Text(text))

    def reading(self, reading: dict[str, Any]) -> None:
        state = presence(reading) if reading["state"] == "untrained" else reading["state"]
        answer = reading["odor"] or state
        faults = ", ".join(
            f"{name}: {why}" for name, why in reading["faults"].items() if name in self._devices
        )
        if (answer, faults) != self._shown:
            self._shown = answer, faults
            row = Text.assemble(" " * _EVENT_WIDTH, (answer, STATE_COLOURS.get(state, "")))
            self._row(row.append(f" ({faults})" if faults else "", "red"))
        if self._bars.is_started:
            self._bars.update(_bars(reading), refresh=True)

    def _row(self, text: Text) -> None:
        self.say(Text(f"{time.monotonic() - self._started_at:4.1f} s  ") + text)


def _bars(reading: dict[str, Any]) -> Table:
    table = Table.grid(padding=(0, 2))
    table.add_row("")
    if reading["intensity"] is not None:
        table.add_row(" " * 6, "intensity", f"{reading['intensity']:4.1f}")
    for odor, share in (reading["belief"] or {}).items():
        bar = ProgressBar(1.0, share, width=30, complete_style="cyan", finished_style="cyan")
        table.add_row(" " * 6, odor, f"{share:4.0%}", bar)
    return table
