"""An entry under `devices:`, as `enose setup` keeps, makes or changes it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import msgspec

from enose.core.frame import LOG_COLUMNS, is_context
from enose.drivers.config import DeviceConfig, check_distinct
from enose.drivers.registry import DRIVERS

LEFT_OUT = "-"


@dataclass(frozen=True)
class Board:
    keys: dict[str, Any]  # an old entry's values are YAML nodes, so that they stay as typed
    config: DeviceConfig
    part: str = ""  # what was found; empty for an entry of the old file
    keyed: bool = False  # its lines name their values

    @classmethod
    def found(cls, part: str, keys: dict[str, Any], keyed: bool = False) -> Self:
        """Raises ValueError if the driver does not take the keys."""
        keys = {"name": keys["driver"]} | keys
        return cls(keys, msgspec.convert(keys, DRIVERS[keys["driver"]]), part, keyed)

    def changed(self, **keys: Any) -> Self:
        if self.part:
            return self.found(self.part, self.keys | keys, self.keyed)
        config = msgspec.structs.replace(self.config, **keys)
        return replace(self, keys=self.keys | keys, config=config)

    def renamed(self, names: Sequence[str]) -> Self:
        """With a name, or LEFT_OUT, for each channel. Raises ValueError."""
        old = self.config.channels
        if len(names) != len(old):
            raise ValueError(f"give {len(old)} names, not {len(names)}")
        if tuple(names) == old:
            return self
        kept = [place for place, name in enumerate(names) if name != LEFT_OUT]
        if not kept:
            raise ValueError("keep at least one")
        keys: dict[str, Any] = {"channels": [names[place] for place in kept]}
        check_distinct("channels", [*LOG_COLUMNS, *keys["channels"]])

        def chosen(key: str, usual: Sequence[object]) -> dict[str, Any]:
            return {key: [self.keys.get(key, usual)[place] for place in kept]}

        if self.keyed:
            keys |= chosen("keys", old)
        elif len(kept) < len(old) and hasattr(self.config, "columns"):
            keys |= chosen("columns", range(1, len(old) + 1))
            keys["fields"] = self.keys.get("fields", len(old))
        elif len(kept) < len(old) and hasattr(self.config, "inputs"):
            keys |= chosen("inputs", range(len(old)))
        elif len(kept) < len(old):
            raise ValueError("this chip's channels cannot be left out")
        return self.changed(**keys)

    def beside(self, others: Sequence["Board"]) -> Self:
        """With a name, and channels, that none of the others has."""
        name = _unused(self.config.name, {other.config.name.casefold() for other in others})
        taken = channels_of(others)
        names = [
            _unused(f"{name}_{channel}", taken) if channel.casefold() in taken else channel
            for channel in self.config.channels
        ]
        return self.changed(name=name).renamed(names)

    @property
    def precedence(self) -> tuple[bool, float]:
        """The first device sets the pace, so that is the quickest one with a gas sensor."""
        return all(map(is_context, self.config.channels)), self.config.period_s


def channels_of(boards: Sequence[Board]) -> set[str]:
    return {channel.casefold() for board in boards for channel in board.config.channels}


def _unused(name: str, taken: set[str]) -> str:
    names = (name, *(f"{name}_{number}" for number in range(2, len(taken) + 2)))
    return next(name for name in names if name.casefold() not in taken)
