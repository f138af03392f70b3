"""`enose doctor` on ports and buses. Nothing here opens a device."""

import glob
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from enose.drivers.config import DeviceConfig
from enose.drivers.i2c.bus import I2cConfig
from enose.drivers.iio import IioConfig, find_adcs
from enose.drivers.lines.pipe import PipeConfig
from enose.drivers.lines.serial_port import SerialConfig
from enose.workbench.doctor.findings import Finding, Findings

DEV = Path("/dev")
PROC = Path("/proc")
CONSOLES = Path("/sys/class/tty/console/active")


class Process(NamedTuple):
    pid: int
    name: str
    is_daemon: bool
    files: frozenset[str] | None  # None for another user's process


def device_nodes(device: DeviceConfig) -> list[Path]:
    """The files that the driver would open, with links followed. They may be absent."""
    match device:
        case SerialConfig() if "*" in device.port:
            paths = glob.glob(device.port)  # noqa: PTH207
        case SerialConfig():
            paths = [device.port]
        case PipeConfig():
            paths = [device.path]
        case I2cConfig():
            paths = [device.bus_path]
        case _:
            paths = []
    return [Path(os.path.realpath(path)) for path in paths]


def other_processes() -> Iterator[Process]:
    for folder in PROC.glob("[0-9]*"):
        with suppress(OSError):  # it may end at any moment
            words = os.fsdecode((folder / "cmdline").read_bytes()).split("\0")
            is_daemon = "run" in words and any("enose" in w for w in words[: words.index("run")])
            name = (folder / "comm").read_text(errors="replace").strip()
            if int(folder.name) != os.getpid():
                live = is_daemon and "--replay" not in words
                yield Process(int(folder.name), name, live, _open_files(folder))


def _open_files(process: Path) -> frozenset[str] | None:
    files = set()
    try:
        for descriptor in (process / "fd").iterdir():
            with suppress(FileNotFoundError):
                files.add(str(descriptor.readlink()))
    except PermissionError:
        return None
    return frozenset(files)


def reason_to_keep_off(device: DeviceConfig, processes: list[Process]) -> Finding | None:
    """A second reader would take a port's bytes, or switch an ADC's input under the first."""
    for node in device_nodes(device):
        if isinstance(device, PipeConfig) and not os.path.lexists(node):
            # One that the driver made for this user would shut the service out.
            return Finding("warn", device.name, f"{node} is not there yet", "start the daemon")
        # A pseudo-terminal is also held by the program that plays the board.
        hardware = node.is_relative_to(DEV) and not node.is_relative_to(DEV / "pts")
        for process in processes:
            holds = process.files is not None and str(node) in process.files
            # A port has a lock that keeps us out, but a bus has none.
            may_hold = process.files is None and hardware and isinstance(device, I2cConfig)
            if process.is_daemon and (holds or may_hold):
                text = (
                    f"not read: a daemon (process {process.pid}) {'has' if holds else 'may have'}"
                )
                fix = "name that daemon's socket with --socket, or stop it"
                return Finding("warn", device.name, f"{text} {node} open", fix)
            if holds and hardware and isinstance(device, SerialConfig):
                text = f"{process.name} (process {process.pid}) has {node} open"
                return Finding("fail", device.name, text, "stop that program")
    return None


def serial_ports() -> list[Path]:
    """Each port, under its steadiest name."""
    names: dict[Path, Path] = {}
    for pattern in ("serial/by-id/*", "serial/by-path/*", "serial[0-9]", "ttyACM*", "ttyUSB*"):
        for path in sorted(DEV.glob(pattern)):
            names.setdefault(path.resolve(), path)
    return list(names.values())


def check_port(device: SerialConfig) -> Findings:
    port = Path(device.port)
    if port.parent == DEV and port.name.startswith(("ttyACM", "ttyUSB")):
        for steady in serial_ports():
            if steady != port and steady.resolve() == port:
                text = f"{port} may get another number when the board is plugged in again"
                yield Finding("warn", device.name, text, f"set `port: {steady}`")
    if port.name == "serial0" and port.resolve().name == "ttyAMA10":
        text = f"on a Pi 5, {port} is the debug connector"
        fix = (
            "for pins 8 and 10, add dtoverlay=uart0-pi5 to config.txt and set `port: /dev/ttyAMA0`"
        )
        yield Finding("warn", device.name, text, fix)
    consoles = CONSOLES.read_text().split() if CONSOLES.exists() else []
    if any(node.name in consoles for node in device_nodes(device)):
        fix = "sudo raspi-config: Interface Options, Serial Port; login shell off, port on"
        yield Finding("fail", device.name, f"{port} is the system's console", fix)


def absent_alternatives(device: DeviceConfig) -> tuple[str, ...]:
    """What the user could name in place of a port or a bus that is not there."""
    if isinstance(device, IioConfig):
        return tuple(f"found `chip: {adc.keys['chip']}`" for adc in find_adcs())
    if any(map(os.path.exists, device_nodes(device))):
        return ()
    if isinstance(device, SerialConfig):
        return tuple(f"found {port}" for port in serial_ports()) or ("found no serial port",)
    if isinstance(device, I2cConfig):
        return tuple(f"found {bus}" for bus in sorted(DEV.glob("i2c-*")))
    return ()
