"""The sampler's file. docs/sampler.md explains its keys."""

from pathlib import Path
from typing import Annotated, Literal, get_args

from msgspec import Meta, Struct

from enose.daemon.config.typed_yaml import Document
from enose.drivers.config import Name, Seconds, Text

Pin = Annotated[int, Meta(ge=0, le=1023)]
Lit = Pin | tuple[Pin, ...]  # several pins mix the colours of one LED
Signal = Literal["ready", "busy", "air", "odor", "unknown", "fault"]
MAX_PINS = 64  # in one request to the kernel


class Settings(Struct, forbid_unknown_fields=True, kw_only=True):
    button: Pin
    pump: Pin | None = None
    valve: Pin | None = None
    leds: dict[str, Lit] = {}
    odor_leds: dict[Name, Lit] = {}
    active_low: tuple[Pin, ...] = ()
    chip: Text | None = None
    baseline: Annotated[float, Meta(ge=3, le=3600)] = 20.0  # a sniff compares with the last 3 s
    draw: Seconds = 30.0
    purge: Seconds = 60.0
    command: Text | None = None

    def __post_init__(self) -> None:
        if not self.leds.keys() <= set(get_args(Signal)):
            raise ValueError(f"`leds` can have only the keys {', '.join(get_args(Signal))}")
        owners = dict.fromkeys(self.led_pins, "an LED")
        for key in ("button", "pump", "valve"):
            pin = getattr(self, key)
            if pin is not None and owners.setdefault(pin, f"the {key}") != f"the {key}":
                raise ValueError(f"`{key}` cannot be on GPIO {pin}, where {owners[pin]} is")
        if len(owners) > MAX_PINS:
            raise ValueError(f"`odor_leds` has too many pins: there may be {MAX_PINS} in all")
        if stray := set(self.active_low) - self.outputs:
            raise ValueError(f"`active_low` has GPIO {min(stray)}, which is no output here")

    @property
    def led_pins(self) -> set[int]:
        return {pin for lit in (*self.leds.values(), *self.odor_leds.values()) for pin in pins(lit)}

    @property
    def outputs(self) -> set[int]:
        return self.led_pins | pins(self.pump) | pins(self.valve)


def pins(lit: int | tuple[int, ...] | None) -> set[int]:
    return {lit} if isinstance(lit, int) else set(lit or ())


def load_settings(path: Path) -> Settings:
    return Document(path, "docs/sampler.md").load(Settings, list(Settings.__struct_fields__))
