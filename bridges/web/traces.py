"""The channels' recent values, and their pattern against clean air."""

import math
from collections import deque
from typing import Literal

from enose.client.follow import Message
from enose.core.frame import is_context

POINT_EVERY_S = 0.5
POINTS = 360
REFERENCE_S = 30.0

Values = dict[str, float | None]
Point = tuple[float, str, list[float | None], float | None]  # time, condition, values, intensity


class Traces:
    """The reference is for the eye only. The model's own baseline is not on the socket."""

    def __init__(self, channels: list[str]) -> None:
        self.channels = channels
        self.points: deque[Point] = deque(maxlen=POINTS)
        self.against: Literal["air", "average"] = "average"
        self._gas_channels = [name for name in channels if not is_context(name)]
        self._reference: dict[str, float] = {}
        self._frame_time_s = -math.inf
        self._slot = -1

    def add(self, frame: Message, condition: str, intensity: float | None, now: float) -> None:
        slot = int(now / POINT_EVERY_S)
        if slot == self._slot:
            return
        self._slot = slot
        values: Values = frame["values"]
        row = [_short(values.get(name)) for name in self.channels]
        self.points.append((round(now, 3), condition, row, _short(intensity)))
        clean = condition in ("air", "quiet")
        elapsed_s, self._frame_time_s = frame["monotonic"] - self._frame_time_s, frame["monotonic"]
        if clean and self.against != "air":
            self.against, self._reference = "air", {}
        elif condition in ("warming_up", "untrained") or elapsed_s < 0:
            self.against = "average"
        if clean or self.against == "average":
            weight = -math.expm1(-abs(elapsed_s) / REFERENCE_S)
            for name, value in values.items():
                if value is not None:
                    old = self._reference.get(name, value)
                    self._reference[name] = (1 - weight) * old + weight * value

    def pattern(self, values: Values) -> list[tuple[str, float | None]]:
        """Each gas channel's change, as a fraction of its reference."""
        return [(name, self._change(name, values.get(name))) for name in self._gas_channels]

    def _change(self, name: str, value: float | None) -> float | None:
        reference = self._reference.get(name)
        if value is None or not reference:
            return None
        return _short((value - reference) / abs(reference))


def _short(value: float | None) -> float | None:
    """Seven digits show a polymer's response, and keep the page's first load small."""
    return float(f"{value:.7g}") if value is not None and math.isfinite(value) else None
