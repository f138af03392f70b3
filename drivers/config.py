"""What the configurations of all drivers share. docs/devices.md explains the keys."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Literal, TypeVar

from msgspec import Meta, Struct

from enose.core.limits import MAX_CHANNELS, MAX_NAME_LENGTH

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop

    from enose.drivers.device import Device, Listener

T = TypeVar("T")
Name = Annotated[str, Meta(min_length=1, max_length=MAX_NAME_LENGTH)]
Names = Annotated[tuple[Name, ...], Meta(min_length=1, max_length=MAX_CHANNELS)]
Text = Annotated[str, Meta(min_length=1, max_length=4096, pattern=r"^[^\x00]*$")]
Positive = Annotated[float, Meta(gt=0, le=1e12)]
Seconds = Annotated[float, Meta(gt=0, le=3600)]
Rate = Annotated[float, Meta(ge=0.016, le=1000)]  # from one sample a minute
Across = Literal["load", "sensor"]


def per_channel(key: str, value: T | tuple[T, ...], channels: Sequence[str]) -> tuple[T, ...]:
    """Spread a setting that is given either once or for each channel."""
    if not isinstance(value, tuple | list):
        return (value,) * len(channels)
    if len(value) != len(channels):
        raise ValueError(f"`{key}` has {len(value)} entries for {len(channels)} channels")
    return tuple(value)


def check_distinct(key: str, entries: Sequence[object]) -> None:
    seen = set()
    for entry in entries:
        if str(entry).casefold() in seen:
            raise ValueError(f"`{key}` has {entry} twice")
        seen.add(str(entry).casefold())


def check_choice(key: str, value: object, choices: Sequence[object]) -> None:
    if value not in choices:
        raise ValueError(f"`{key}` cannot be {value}: use one of {', '.join(map(str, choices))}")


class DeviceConfig(Struct, tag_field="driver", forbid_unknown_fields=True, kw_only=True):
    """An entry under `devices:`. Each driver has a subclass, whose tag is its name."""

    name: Name = ""
    channels: Names
    rate: Rate | None = None
    still: Positive | None = None

    def __post_init__(self) -> None:
        self.name = self.name or self.driver
        check_distinct("channels", self.channels)

    @property
    def driver(self) -> str:
        return str(self.__struct_config__.tag)

    @property
    def period_s(self) -> float:
        """The time between samples, or 0 where only the device can tell."""
        return 1 / self.rate if self.rate else 0.0

    @property
    def boot_s(self) -> float:
        """How long the first sample may take, where that is not simply a period."""
        return 0.0

    @property
    def places(self) -> list[str]:
        """The port, pipe or chips that the device occupies. No two devices may share one."""
        return []

    def device(self, loop: "AbstractEventLoop", listener: "Listener") -> "Device":
        """The driver, not yet started."""
        raise NotImplementedError
