"""From the voltage in a divider to the resistance of its sensor."""

from collections.abc import Sequence
from typing import Protocol

from enose.drivers.config import Across, check_distinct, per_channel
from enose.drivers.polling import ChipError

SUPPLY_TOLERANCE = 0.2


def sensor_ohms(
    level: float, supply: float, load_ohms: float, across: str, margin: float = 0.0
) -> float | str:
    """Rs = RL·(Vc − V)/V, with V across the load; or the fault, within `margin` of either rail.

    `level`, `supply` and `margin` share one unit: volts or ADC counts.
    """
    over_load = level if across == "load" else supply - level
    if over_load <= margin:
        return "open"
    if over_load >= supply - margin:
        return "shorted"
    return load_ohms * (supply - over_load) / over_load


class DividerKeys(Protocol):
    """The keys that the ADCs' configurations have in common."""

    channels: tuple[str, ...]
    inputs: tuple[int, ...] | None
    load_ohms: float | tuple[float | None, ...] | None
    across: Across | tuple[Across, ...]
    input_ratio: float | tuple[float, ...]
    supply_volts: float
    supply_input: int | None
    supply_ratio: float


class Dividers:
    """The circuit in front of an ADC. Raises ValueError for keys that do not fit together."""

    def __init__(self, keys: DividerKeys) -> None:
        self._keys = keys
        inputs = tuple(range(len(keys.channels))) if keys.inputs is None else keys.inputs
        inputs = per_channel("inputs", inputs, keys.channels)
        # Each channel's input, then the supply's if it is measured.
        self.inputs = inputs if keys.supply_input is None else (*inputs, keys.supply_input)
        check_distinct("inputs` with `supply_input", self.inputs)
        self._loads_ohms = per_channel("load_ohms", keys.load_ohms, keys.channels)
        self._across = per_channel("across", keys.across, keys.channels)
        self._ratios = per_channel("input_ratio", keys.input_ratio, keys.channels)

    def convert(
        self, volts: Sequence[float], saturated: Sequence[bool], margin_volts: float
    ) -> list[float | str]:
        """From what each of `inputs` reads, each channel's ohms, volts or fault."""
        keys, supply_volts = self._keys, self._keys.supply_volts
        if keys.supply_input is not None:
            supply_volts = volts[-1] / keys.supply_ratio
            if abs(supply_volts / keys.supply_volts - 1) > SUPPLY_TOLERANCE:
                raise ChipError(
                    f"the sensors' supply reads {supply_volts:.1f} V; check it and `supply_ratio`",
                    "bad supply",
                )
        results: list[float | str] = []
        for level, clipped, load_ohms, across, ratio in zip(
            volts, saturated, self._loads_ohms, self._across, self._ratios, strict=False
        ):
            result: float | str = level / ratio
            if load_ohms:
                margin = margin_volts / ratio
                result = sensor_ohms(level / ratio, supply_volts, load_ohms, across, margin)
            results.append("saturated" if clipped and not isinstance(result, str) else result)
        return results
