"""Sensirion's SGP40 and SGP41. Their ticks rise with the logarithm of the film's resistance."""

import math
import os
import signal
import time
import warnings
from asyncio import AbstractEventLoop
from collections.abc import Callable
from contextlib import suppress
from typing import Annotated

from msgspec import Meta
from smbus2 import SMBus

from enose.drivers.config import Name
from enose.drivers.device import Device, Listener, Sample
from enose.drivers.i2c.bus import I2cDevice, OneChipConfig, Part
from enose.drivers.i2c.sensirion import crc8, read_words
from enose.drivers.polling import Chip, ChipError

ADDRESS = 0x59
PARTS = {0x20: "SGP40", 0x40: "SGP41"}  # by the low nine bits of the feature set
FEATURE_SET, SELF_TEST, HEATER_OFF, CONDITION = 0x202F, 0x280E, 0x3615, 0x2612
MEASURE = {"SGP40": 0x260F, "SGP41": 0x2619}
UNCOMPENSATED = (0x8000, 0x6666)  # 50 %RH and 25 °C
MEASURE_S, SELF_TEST_S, HEAT_UP_S = 0.05, 0.32, 0.17
LATE_HYGROMETER_S = 30.0  # an earlier start of the compensation falls into the first warm-up
CHANNELS = ("voc_ticks", "nox_ticks")

# More than 10 s of conditioning damages an SGP41. The driver ends it at its first poll after the
# one time, and a guard at the other, should the daemon have been killed or have hung.
CONDITIONING_S = 6.5
GUARD_S = 9.0


class Sgp4xConfig(OneChipConfig, tag="sgp4x", kw_only=True):
    usual_addresses = (ADDRESS,)
    channels: Annotated[tuple[Name, ...], Meta(min_length=1, max_length=2)] = CHANNELS[:1]
    address: int = ADDRESS
    rate: Annotated[float, Meta(ge=1, le=10)] = 1.0
    compensate: bool = True

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check_address("address", self.address)

    @property
    def reads_nox(self) -> bool:
        return len(self.channels) == 2

    @property
    def boot_s(self) -> float:
        return 2.0 + (CONDITIONING_S + 1 if self.reads_nox else 0)

    @staticmethod
    def identify(bus: SMBus, address: int) -> Part | None:
        _send(bus, FEATURE_SET, wait_s=0.01)
        part = PARTS.get(read_words(bus, address, 1)[0] & 0x1FF)
        channels = list(CHANNELS if part == "SGP41" else CHANNELS[:1])
        return Part(part, {"channels": channels}) if part else None

    def device(self, loop: AbstractEventLoop, listener: Listener) -> Device:
        return I2cDevice(self, loop, listener, Sgp4x(self, listener.climate))


class Sgp4x(Chip[SMBus]):
    def __init__(
        self, config: Sgp4xConfig, climate: Callable[[], tuple[float, float] | None]
    ) -> None:
        self._config = config
        self._climate = climate
        self._compensation: tuple[int, int] | None = None
        self._ready = self._passed = self._settled = False
        self._began_at = 0.0
        self._conditioning_ends_at: float | None = None  # it is done once, and never on a retry
        self._guard_pid: int | None = None

    def read(self, bus: SMBus) -> Sample | None:
        if not self._ready:
            self._begin(bus)
        if time.monotonic() < (self._conditioning_ends_at or 0):
            _send(bus, CONDITION, *UNCOMPENSATED, wait_s=MEASURE_S)
            read_words(bus, ADDRESS, 1)
            return None
        settled, self._settled = self._settled, False
        if not settled:  # the first measurement only switches the heater on
            self._measure(bus)
            self._dismiss_guard()
            time.sleep(HEAT_UP_S)
        ticks = self._measure(bus)
        self._settled = True
        results = [tick if 0 < tick < 0xFFFF else "saturated" for tick in map(float, ticks)]
        results = [*results, "not an SGP41"][: len(self._config.channels)]
        return Sample.of(result if self._passed else "failed self-test" for result in results)

    def lose(self) -> None:
        self._ready, self.lost_power = False, True

    def rest(self, bus: SMBus) -> None:
        if self.part:
            _send(bus, HEATER_OFF, wait_s=0)
            self._dismiss_guard()

    def _begin(self, bus: SMBus) -> None:
        _send(bus, HEATER_OFF, wait_s=0.002)  # another program may have left it conditioning
        part = self._config.identify(bus, ADDRESS)
        if not part:
            raise ChipError("no SGP40 or SGP41; check that `driver` names this chip")
        self.part = part.name
        _send(bus, SELF_TEST, wait_s=SELF_TEST_S)
        (outcome,) = read_words(bus, ADDRESS, 1)
        self._passed = outcome == 0xD400 if self.part == "SGP40" else not outcome & 15
        self._ready, self._settled, self._began_at = True, False, time.monotonic()
        if self.part == "SGP41" and self._config.reads_nox and not self._conditioning_ends_at:
            with suppress(OSError):  # with no guard, no conditioning: NOx then settles later
                self._guard_pid = _fork_guard(self._config.bus_path)
                self._conditioning_ends_at = self._began_at + CONDITIONING_S

    def _dismiss_guard(self) -> None:
        if pid := self._guard_pid:
            self._guard_pid = None
            os.kill(pid, signal.SIGKILL)
            os.waitpid(pid, 0)

    def _measure(self, bus: SMBus) -> list[int]:
        self._follow_climate()
        words = self._compensation or UNCOMPENSATED
        _send(bus, MEASURE[str(self.part)], *words, wait_s=MEASURE_S)
        return read_words(bus, ADDRESS, 2 if self.part == "SGP41" else 1)

    def _follow_climate(self) -> None:
        """A switch to or from the defaults moves the signal, so the last good values stand."""
        climate = self._climate() if self._config.compensate else None
        if not climate or math.isnan(sum(climate)):
            return
        if not self._compensation:
            self.lost_power |= time.monotonic() > self._began_at + LATE_HYGROMETER_S
        celsius, humidity = climate
        self._compensation = _word(humidity / 100), _word((celsius + 45) / 175)


def _word(share: float) -> int:
    return round(65535 * min(max(share, 0.0), 1.0))


def _send(bus: SMBus, command: int, *words: int, wait_s: float) -> None:
    data = command.to_bytes(2)
    for word in words:
        data += word.to_bytes(2) + bytes([crc8(word.to_bytes(2))])
    bus.write_i2c_block_data(ADDRESS, data[0], list(data[1:]))
    time.sleep(wait_s)


def _fork_guard(bus_path: str) -> int:
    """A process that switches the heater off. A new interpreter could take too long to start."""
    with warnings.catch_warnings(action="ignore"):  # about other threads' locks; it takes none
        pid = os.fork()
    if pid:
        os.setpgid(pid, pid)  # out of reach of Ctrl-C and Ctrl-Z
        return pid
    try:
        # systemd sends SIGTERM once the daemon has died.
        signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
        os.closerange(0, os.sysconf("SC_OPEN_MAX"))  # the next daemon needs the ports and locks
        time.sleep(GUARD_S)
        for _ in range(50):
            with suppress(OSError), SMBus(bus_path) as bus:
                _send(bus, HEATER_OFF, wait_s=0)
                break
            time.sleep(0.1)
    finally:
        os._exit(0)
