"""The whole reference device on emulated hardware: a serial polymer array and an I²C MOX board."""

import threading
import time
from functools import partial
from pathlib import Path
from typing import Any, Self

from enose.drivers.emulators.ads1115 import EmulatedAds1115
from enose.drivers.emulators.i2c_bus import EmulatedBus
from enose.drivers.emulators.serial_board import SerialBoard
from enose.drivers.lines.format import protocol_line
from enose.drivers.reference import MOX_CHANNELS, POLYMER_CHANNELS
from enose.drivers.simulation import SimulatedArray

LOAD_OHMS = 10_000.0
SUPPLY_VOLTS = 5.0


class Bench:
    """`devices` is the configuration that reads it. As a context manager it is plugged in."""

    def __init__(self, folder: Path, *, rate_hz: float = 10.0, speedup: float = 1.0) -> None:
        self._array = SimulatedArray(speedup=speedup)
        self._lock = threading.Lock()
        self._started_at = time.monotonic()
        self.board = SerialBoard(folder / "ttyACM0", self._line, rate_hz)
        self.bus = EmulatedBus(folder / "i2c-1")
        for chip, address in enumerate((0x48, 0x49)):
            self.bus.chips[address] = EmulatedAds1115(partial(self._volts, chip))
        self.devices: list[dict[str, Any]] = [
            {
                "name": "polymer",
                "driver": "serial",
                "port": str(self.board.path),
                "channels": list(POLYMER_CHANNELS),
                "prefix": "ENOSE",
                "counter": True,
                "checksum": True,
            },
            {
                "name": "mox",
                "driver": "ads1115",
                "bus": str(self.bus.path),
                "channels": list(MOX_CHANNELS),
                "rate": min(rate_hz, 20.0),
            },
        ]

    def __enter__(self) -> Self:
        self.board.plug()
        self.bus.plug()
        return self

    def __exit__(self, *exception: object) -> None:
        self.board.unplug()
        self.bus.unplug()

    def present(self, vapor: str, concentration: float = 1.0) -> None:
        with self._lock:
            self._array.present(time.monotonic() - self._started_at, vapor, concentration)

    def _ohms(self) -> list[float]:
        with self._lock:
            return list(self._array.sample([time.monotonic() - self._started_at])[0])

    def _line(self, count: int) -> bytes:
        return protocol_line(count, self._ohms()[: len(POLYMER_CHANNELS)])

    def _volts(self, chip: int, pin: int) -> float:
        sensor = 4 * chip + pin
        if sensor >= len(MOX_CHANNELS):
            return 0.0
        return SUPPLY_VOLTS * LOAD_OHMS / (LOAD_OHMS + self._ohms()[len(POLYMER_CHANNELS) + sensor])
