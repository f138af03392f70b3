"""The keys that `serial` and `pipe` share."""

from typing import Annotated

from msgspec import Meta

from enose.drivers.config import (
    Across,
    DeviceConfig,
    Names,
    Positive,
    Seconds,
    Text,
    check_distinct,
    per_channel,
)

Column = Annotated[int, Meta(ge=1, le=4096)]


class LinesConfig(DeviceConfig, kw_only=True):
    """A device that sends one line of text per sample."""

    prefix: Text | None = None
    counter: bool = False
    checksum: bool = False
    keys: Names | None = None
    columns: tuple[Column, ...] | None = None
    fields: Column | None = None
    sentinels: tuple[float, ...] = ()
    range: tuple[float, float] | None = None
    scale: Positive | tuple[Positive, ...] = 1.0
    supply: Positive | None = None
    load_ohms: Positive | tuple[Positive | None, ...] | None = None
    across: Across | tuple[Across, ...] = "load"
    timeout: Seconds | None = None
    boot: Annotated[float, Meta(ge=0, le=3600)] = 2.5

    def __post_init__(self) -> None:
        super().__post_init__()
        for key in ("keys", "columns", "scale", "load_ohms", "across"):
            per_channel(key, getattr(self, key), self.channels)
        check_distinct("keys", self.keys or ())
        check_distinct("columns", self.columns or ())
        if self.keys and self.columns:
            raise ValueError("give `keys` or `columns`, not both")
        if (self.columns is None) != (self.fields is None):
            raise ValueError(
                "`columns` and `fields` go together: which fields to read, and how many a line has"
            )
        if self.columns and self.fields and max(self.columns) > self.fields:
            raise ValueError(f"`columns` has {max(self.columns)}, but `fields` is {self.fields}")
        if self.range and not self.range[0] < self.range[1]:
            raise ValueError("`range` must be [lowest, highest]")
        if (self.supply is None) != (self.load_ohms is None):
            raise ValueError("`supply` and `load_ohms` go together")

    @property
    def boot_s(self) -> float:
        return self.boot
