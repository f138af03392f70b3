"""The configuration file. docs/configuration.md explains its keys."""

import os
import socket
from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct, field

from enose.client import default_socket
from enose.core.frame import LOG_COLUMNS
from enose.core.limits import MAX_CHANNELS
from enose.daemon.config.typed_yaml import Document
from enose.drivers.config import Name, Text
from enose.drivers.registry import DRIVERS, AnyDeviceConfig

MAX_DEVICES = 32


class Config(Struct, forbid_unknown_fields=True, kw_only=True):
    devices: Annotated[list[AnyDeviceConfig], Meta(min_length=1, max_length=MAX_DEVICES)]
    socket: Text = field(default_factory=lambda: str(Path(default_socket()).absolute()))
    model: Text | None = None
    state: Text | None = None
    warmup: Annotated[float, Meta(ge=0, le=14 * 86400)] = 180.0
    max_exposure: Annotated[float, Meta(ge=1, le=1e9)] = 6 * 3600.0
    name: Name = field(default_factory=lambda: socket.gethostname())


def load_config(path: str | Path, **paths: Path | None) -> Config:
    """Read and check the file, and make its paths absolute. Raises ConfigError, a UserError.

    `paths` from the command line take the place of the file's `socket` or `model`.
    """
    document = Document(Path(path))
    device_keys = {key for kind in DRIVERS.values() for key in kind.__struct_fields__}
    keys = sorted({"driver", *Config.__struct_fields__, *device_keys})
    config = document.load(Config, keys, list(DRIVERS))
    _anchor_paths(config, Path(path).absolute().parent)
    for key, given in paths.items():
        if given:
            setattr(config, key, str(given.absolute()))
    _check_files(config, document)
    _check_devices(config, document)
    return config


def _anchor_paths(config: Config, folder: Path) -> None:
    places: list[tuple[object, str]] = [(config, key) for key in ("socket", "model", "state")]
    places += [(d, key) for d in config.devices for key in ("port", "path", "control", "bus")]
    for holder, key in places:
        value = getattr(holder, key, None)
        if isinstance(value, str) and not (key == "bus" and value.isdigit()):
            # Path.expanduser raises for an unknown user.
            setattr(holder, key, str(folder / os.path.expanduser(value)))  # noqa: PTH111


def _check_files(config: Config, document: Document) -> None:
    """Saving the state must never overwrite another file of the daemon's."""
    taken = {os.path.realpath(document.path): "this configuration"}
    for key in ("socket", "model", "state"):
        if path := getattr(config, key):
            other = taken.setdefault(os.path.realpath(path), f"`{key}`")
            if other != f"`{key}`":
                raise document.error(f"$.{key}", f"{other} has the same path. Choose another.")


def _check_devices(config: Config, document: Document) -> None:
    owners: dict[str, str] = {}

    def claim(where: str, what: str, owner: str) -> None:
        if not what.isprintable():
            raise document.error(where, f"{what} has an invisible character. Remove it.")
        if what in owners:
            raise document.error(where, f"{what} is already taken by {owners[what]}.")
        owners[what] = owner

    channels = 0
    for index, device in enumerate(config.devices):
        where = f"$.devices[{index}]"
        claim(f"{where}.name", f"the name {device.name}", "an earlier device")
        for place in device.places:
            claim(where, os.path.realpath(place), device.name)
        for number, channel in enumerate(device.channels):
            at = f"{where}.channels[{number}]"
            if channel.casefold() in LOG_COLUMNS:
                raise document.error(at, f"logs have their own column {channel}. Rename it.")
            claim(at, f"the channel name {channel.casefold()}", device.name)
            channels += 1
        if channels > MAX_CHANNELS:
            raise document.error(f"{where}.channels", f"there may be {MAX_CHANNELS} in all.")
