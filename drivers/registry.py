"""Every driver. A new one is a file with its configuration, and a line in `AnyDeviceConfig`."""

import errno
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple, get_args

from smbus2 import SMBus

from enose.drivers import iio, simulator
from enose.drivers.config import DeviceConfig
from enose.drivers.i2c import ads1115, bme68x, grove_multichannel_v2, sgp4x, sht3x, sht4x
from enose.drivers.i2c.bus import I2cConfig, unanswered
from enose.drivers.lines import pipe, serial_port
from enose.drivers.polling import ChipError

AnyDeviceConfig = (
    serial_port.SerialConfig
    | pipe.PipeConfig
    | ads1115.Ads1115Config
    | iio.IioConfig
    | bme68x.Bme68xConfig
    | sgp4x.Sgp4xConfig
    | grove_multichannel_v2.GroveConfig
    | sht3x.Sht3xConfig
    | sht4x.Sht4xConfig
    | simulator.SimulatorConfig
)

DRIVERS: dict[str, type[DeviceConfig]] = {
    kind.__struct_config__.tag: kind for kind in get_args(AnyDeviceConfig)
}
CHIPS = {driver: kind for driver, kind in DRIVERS.items() if issubclass(kind, I2cConfig)}


class FoundChip(NamedTuple):
    part: str
    address: int
    keys: dict[str, Any]  # with `name` and `bus`, an entry under `devices:`


def find_chips(bus: SMBus, skip: Collection[int] = ()) -> Iterator[FoundChip]:
    """The chips that we drive, at their usual addresses. An OSError is a fault of the whole bus."""
    taken = set(skip)
    for driver, kind in CHIPS.items():
        for address in sorted(set(kind.usual_addresses) - taken):
            try:
                part = kind.identify(bus, address)
            except OSError as error:
                if isinstance(error, ChipError) or unanswered(error) or error.errno == errno.EBUSY:
                    continue
                raise
            if part:
                taken.add(address)
                yield FoundChip(part.name, address, {"driver": driver, **part.keys})
