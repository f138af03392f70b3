"""Baseline, draw and purge, and what each does to the pump, the valve and the LEDs."""

import time
from typing import Literal

from enose.workbench.sampler.lines import Lines
from enose.workbench.sampler.settings import Settings, Signal, pins

Phase = Literal["idle", "baseline", "draw", "purge"]


class Cycle:
    """Its user moves it to `baseline`, `draw` and `purge`. A purge ends by itself."""

    def __init__(self, settings: Settings, lines: Lines) -> None:
        self.settings, self._lines = settings, lines
        self.phase: Phase = "idle"
        self._since = time.monotonic()
        self._lit: set[int] = set()

    @property
    def sampling(self) -> bool:
        return self.phase in ("baseline", "draw")

    @property
    def left_s(self) -> float:
        """Of the phase's length in the settings."""
        return float(getattr(self.settings, self.phase, 0.0)) - (time.monotonic() - self._since)

    def enter(self, phase: Phase) -> None:
        self.phase, self._since = phase, time.monotonic()
        self._drive()

    def light(self, signal: Signal, odor: str | None = None) -> None:
        own = {name.casefold(): lit for name, lit in self.settings.odor_leds.items()}
        lit = pins(own.get((odor or "").casefold(), self.settings.leds.get(signal)))
        if lit != self._lit:
            self._lit = lit
            self._drive()

    def tend(self) -> Literal["pressed", "held up"] | None:
        """Call this several times a second, or the guard switches everything off."""
        in_time, pressed = self._lines.beat(), self._lines.pressed()
        if not in_time:
            self.enter("idle" if self.phase == "idle" else "purge")
            return "held up"
        if self.phase == "purge" and self.left_s <= 0:
            self.enter("idle")
        return "pressed" if pressed else None

    def _drive(self) -> None:
        pump = pins(self.settings.pump if self.phase != "idle" else None)
        valve = pins(self.settings.valve if self.phase == "draw" else None)
        self._lines.drive(self._lit | pump | valve)
