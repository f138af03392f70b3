"""Any ADC that has a kernel driver, such as an MCP3008, through the files of Linux's IIO."""

import errno
import math
import os
import re
from asyncio import AbstractEventLoop
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext, suppress
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from msgspec import Meta

from enose.drivers.config import Across, DeviceConfig, Names, Positive, Rate, Text
from enose.drivers.device import Device, Listener, Sample
from enose.drivers.divider import Dividers
from enose.drivers.polling import Chip, ChipError, PolledDevice
from enose.drivers.reference import MOX_CHANNELS

SYSFS = Path("/sys/bus/iio/devices")
BITS = {"mcp30": 10, "mcp32": 12}  # by the start of the name; the files do not tell
PI_VOLTS = 3.3  # the usual reference, which the Pi's overlays do not tell the kernel
OFFSET_COUNTS = 2  # a grounded input reads within so many counts of zero

Input = Annotated[int, Meta(ge=0, le=255)]


class IioConfig(DeviceConfig, tag="iio", kw_only=True):
    channels: Names = MOX_CHANNELS
    path: Text = str(SYSFS)  # the ADC's folder, or one with `iio:device` folders in it
    chip: Text | None = None
    inputs: tuple[Input, ...] | None = None
    rate: Rate = 10.0
    load_ohms: Positive | tuple[Positive | None, ...] | None = None
    across: Across | tuple[Across, ...] = "load"
    supply_volts: Positive = 5.0
    supply_input: Input | None = None
    supply_ratio: Positive = 0.5
    input_ratio: Positive | tuple[Positive, ...] = 1.0
    reference_volts: Positive | None = None
    bits: Annotated[int, Meta(ge=6, le=32)] | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        Dividers(self)

    @property
    def places(self) -> list[str]:
        return [f"{self.path} ({self.chip})" if self.chip else self.path]

    def device(self, loop: AbstractEventLoop, listener: Listener) -> Device:
        return IioDevice(self, loop, listener, IioAdc(self))


class Adc(NamedTuple):
    folder: Path  # with links followed, so that it never leads to another chip
    part: str
    inputs: list[int]

    @property
    def names(self) -> set[str]:
        """The part, the label and the place on the bus, such as `spi0.1`. Twins share the first."""
        return {self.part, _text(self.folder / "label").casefold(), self.folder.parent.name}


class FoundAdc(NamedTuple):
    part: str
    keys: dict[str, Any]  # with `name`, an entry under `devices:`


def find_adcs(root: Path = SYSFS) -> Iterator[FoundAdc]:
    adcs = list(_adcs(root))
    for adc in adcs:
        twin = [other.part for other in adcs].count(adc.part) > 1
        keys: dict[str, Any] = {"driver": "iio"} | ({"path": str(root)} if root != SYSFS else {})
        keys["chip"] = adc.folder.parent.name if twin else adc.part
        keys["channels"] = [f"in{number}" for number in adc.inputs]
        if adc.inputs != list(range(len(adc.inputs))):
            keys["inputs"] = adc.inputs
        yield FoundAdc(adc.part.upper(), keys)


def _adcs(path: Path) -> Iterator[Adc]:
    for folder in (path, *sorted(path.glob("iio:device*"))):
        # Not a pair of inputs, which is `in_voltage0-voltage1_raw`.
        names = (re.fullmatch(r"in_voltage([0-9]+)_raw", file.name) for file in folder.glob("in_*"))
        if inputs := sorted(int(name[1]) for name in names if name):
            yield Adc(folder.resolve(), _text(folder / "name").casefold(), inputs)


def _text(path: Path) -> str:
    with suppress(OSError):
        return path.read_text(errors="replace").strip()
    return ""


def _number(path: str | Path) -> float:
    """Each read of a `raw` file is a conversion. An open file could outlive its chip."""
    fd = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    try:
        text = os.read(fd, 64)
    finally:
        os.close(fd)
    with suppress(ValueError):
        if math.isfinite(number := float(text)):
            return number
    raise ChipError(f"{Path(path).name} holds no number; check that `path` is an ADC's folder")


def _setting(adc: Adc, number: int, name: str) -> float | None:
    """An input's own, or else that of all. The scale fails where no overlay names the reference."""
    for file in (f"in_voltage{number}_{name}", f"in_voltage_{name}"):
        with suppress(OSError):
            return _number(adc.folder / file)
    return None


class WiredInput(NamedTuple):
    raw_path: str
    offset: float
    volts_per_count: float
    top_count: int | None


class IioAdc(Chip[list[WiredInput]]):
    def __init__(self, config: IioConfig) -> None:
        self._config = config
        self._dividers = Dividers(config)

    def find(self) -> list[WiredInput]:
        """Anew after each fault, because the kernel numbers its devices as they come."""
        config, wanted = self._config, (self._config.chip or "").casefold()
        adcs = [adc for adc in _adcs(Path(config.path)) if not wanted or wanted in adc.names]
        if not adcs:
            raise FileNotFoundError(errno.ENOENT, "no such ADC")
        if len(adcs) > 1:
            found = " and ".join(f"{adc.part} at {adc.folder.parent.name}" for adc in adcs)
            raise ChipError(f"there are {found}; put a part or a place into `chip`", "unusable")
        self.part = adcs[0].part.upper() or None
        return [self._wire(adcs[0], number) for number in self._dividers.inputs]

    def _wire(self, adc: Adc, number: int) -> WiredInput:
        if number not in adc.inputs:
            raise ChipError(
                f"there is no input {number}; check `channels` and `inputs`", "unusable"
            )
        bits = self._config.bits or BITS.get(adc.part[:5])
        millivolts = None if self._config.reference_volts else _setting(adc, number, "scale")
        if millivolts:
            volts_per_count = millivolts / 1000
        elif bits:
            volts_per_count = (self._config.reference_volts or PI_VOLTS) / 2**bits
        else:
            raise ChipError("its scale is unknown; set `reference_volts` and `bits`", "unusable")
        offset = _setting(adc, number, "offset") or 0.0
        path = str(adc.folder / f"in_voltage{number}_raw")
        return WiredInput(path, offset, volts_per_count, 2**bits - 1 if bits else None)

    def read(self, bus: list[WiredInput]) -> Sample:
        counts = [(_number(wired.raw_path), wired) for wired in bus]
        results = self._dividers.convert(
            [(count + wired.offset) * wired.volts_per_count for count, wired in counts],
            [count == wired.top_count for count, wired in counts],
            OFFSET_COUNTS * abs(bus[0].volts_per_count),
        )
        # SPI has no acknowledgement, so a chip that is not there reads as zeros, or as saturated.
        if len(counts) > 1 and not any(count for count, _ in counts):
            return Sample.of("open" for _ in results)
        return Sample.of(results)

    def lose(self) -> None:
        self.lost_power = True


class IioDevice(PolledDevice[list[WiredInput]]):
    chip: IioAdc
    stuck_detail = "the kernel's driver does not return; switch the board off and on"

    def connect(self) -> AbstractContextManager[list[WiredInput]]:
        return nullcontext(self.chip.find())

    def _explain(self, error: OSError) -> tuple[str, str]:
        cause = f"{self.place}: {error.strerror}"
        match error.errno:
            case errno.ENOENT | errno.ENODEV:
                return self._gone, f"{cause}; check its dtoverlay in config.txt, `path` and `chip`"
            case errno.EACCES | errno.EPERM:
                return "no permission", f"{cause}; let the daemon's user read the folder"
            case errno.EBUSY:
                return "busy", f"another program streams from {self.place}; stop it"
        return self._gone, f"{cause}; check the chip's wiring"
