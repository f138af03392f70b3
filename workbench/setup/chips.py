"""Looking for the chips that no entry has yet: on I²C buses, and among the kernel's ADCs."""

import errno
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from smbus2 import SMBus

from enose.drivers.i2c.bus import I2cConfig
from enose.drivers.iio import IioConfig, find_adcs
from enose.drivers.registry import find_chips
from enose.workbench.setup.boards import Board
from enose.workbench.setup.occupancy import Occupancy
from enose.workbench.setup.questions import say

SYSFS = Path("/sys/bus/i2c/devices")
HEADER_BUS = "1"  # a Pi's other buses go to its screens and cameras
ADDRESSES = range(0x80)


class _WholeBus(I2cConfig, tag="bus"):
    @property
    def wired_addresses(self) -> list[int]:
        return []


def usual_buses() -> list[str]:
    behind_multiplexer = (SYSFS / f"i2c-{HEADER_BUS}").glob("i2c-[0-9]*")
    return [HEADER_BUS, *sorted(path.name.removeprefix("i2c-") for path in behind_multiplexer)]


def search_buses(buses: Sequence[str], old: Sequence[Board], use: Occupancy) -> Iterator[Board]:
    taken = use.held | {os.path.realpath(place) for board in old for place in board.config.places}
    used: dict[str, set[int]] = {}  # a chip also answers on each bus of a multiplexer below it
    for bus in dict.fromkeys(buses):
        key = int(bus) if bus.isdecimal() else str(Path(bus).absolute())
        whole = _WholeBus(name=bus, channels=("any",), bus=key)
        path = Path(whole.bus_path)
        skip = used[path.name] = {
            *(address for address in ADDRESSES if os.path.realpath(whole.place(address)) in taken),
            *used.get((SYSFS / path.name).resolve().parent.name, ()),
        }
        if obstacle := use.obstacle(whole):
            say(f"{path}: left alone: {obstacle}")
            continue
        try:
            with SMBus() as opened:
                opened.open(str(path))
                chips = list(find_chips(opened, skip))
        except OSError as error:
            advice = "Check that it is an I²C bus, and its SDA and SCL."
            if error.errno == errno.ENOENT:
                advice = "To switch I²C on: sudo raspi-config nonint do_i2c 0"
            say(f"{path}: {error.strerror}. {advice}")
            continue
        for chip in chips:
            skip.add(chip.address)
            say(f"{path}: {chip.part} at {chip.address:#04x}")
            yield Board.found(chip.part, chip.keys | {"bus": key})
        if not chips:
            say(f"{path}: no new chip")


def search_adcs(old: Sequence[Board]) -> Iterator[Board]:
    chips = [board.config.chip for board in old if isinstance(board.config, IioConfig)]
    for adc in find_adcs():
        if None not in chips and adc.keys["chip"] not in chips:
            say(f"{adc.part}, through the kernel's driver")
            yield Board.found(adc.part, adc.keys)
