import fcntl
import math
import os
import signal
import subprocess
import sys

import pytest
from daemons import wait_until
from rigs import device, running_rig

from enose.drivers.emulators.sgp4x import EmulatedSgp4x
from enose.drivers.emulators.sht import EmulatedSht4x
from enose.drivers.i2c import sgp4x

BOTH = ["voc_ticks", "nox_ticks"]
CONDITION = "26128000a2666693"


def plug(bus, part="SGP41"):
    bus.chips[0x59] = EmulatedSgp4x(lambda: (30000, 15000), part)
    return bus.chips[0x59]


def driver(bus, climate=lambda: None, **keys):
    return sgp4x.Sgp4x(device("sgp4x", bus=bus.path, **keys), climate)


@pytest.mark.parametrize(("part", "command"), [("SGP40", "260f"), ("SGP41", "2619")])
def test_compensation_follows_the_climate_and_outlasts_a_gap(bus, smbus, part, command):
    chip, climates = plug(bus, part), [None]
    reader = driver(bus, lambda: climates[-1])
    for climate, words in [
        (None, "8000a2666693"),
        ((20, 40), "6666935f161a"),
        ((math.nan, math.nan), "6666935f161a"),
        ((-99, 104), "ffffac000081"),
    ]:
        climates.append(climate)
        assert reader.read(smbus) == ([30000], {})
        assert chip.commands[-1].hex() == command + words


def test_the_climate_comes_from_another_device_and_the_heater_ends_off(bus):
    chip = plug(bus)
    bus.chips[0x44] = EmulatedSht4x(lambda: (20, 40))
    with running_rig(device("sgp4x", bus=bus.path), device("sht4x", "s", bus=bus.path)) as running:
        running.wait(lambda: chip.commands and chip.commands[-1].hex() == "26196666935f161a")
    wait_until(lambda: not chip.heating)


def test_what_a_chip_cannot_give_is_missing(bus, smbus):
    chip = plug(bus, "SGP40")
    assert driver(bus, channels=BOTH).read(smbus).problems == {1: "not an SGP41"}
    chip.healthy = False
    assert driver(bus).read(smbus).problems == {0: "failed self-test"}


def test_conditioning_comes_once_and_not_again_after_a_fault(bus, smbus, monkeypatch):
    monkeypatch.setattr(sgp4x, "CONDITIONING_S", 1.0)
    chip, reader = plug(bus), driver(bus, channels=BOTH)
    assert wait_until(lambda: reader.read(smbus)) == ([30000, 15000], {})
    assert chip.commands[0].hex() == "3615" and chip.commands[3].hex() == CONDITION
    reader.lose()
    assert reader.read(smbus) == ([30000, 15000], {})
    assert len(chip.conditionings_s) == 1 and not chip.conditioning_since


@pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGSTOP])
def test_conditioning_ends_though_the_daemon_is_killed_or_hangs(bus, blow):
    assert sgp4x.CONDITIONING_S + 1 < sgp4x.GUARD_S < 10
    chip = plug(bus)
    program = f"""
from enose.drivers import rig
from enose.drivers.emulators.i2c_bus import attach
from enose.drivers.i2c import sgp4x
attach()
sgp4x.GUARD_S = 2
rig.probe([sgp4x.Sgp4xConfig(bus="{bus.path}", channels=("a", "b"))], 60)
"""
    with subprocess.Popen([sys.executable, "-c", program], process_group=0) as daemon:
        try:
            wait_until(lambda: chip.conditioning_since)
            # Between transfers, because the kernel would finish one and the emulator cannot.
            with os.fdopen(os.open(bus.path, os.O_RDONLY | os.O_NOCTTY)) as adapter:
                fcntl.flock(adapter, fcntl.LOCK_EX)
                os.killpg(daemon.pid, blow)
            wait_until(lambda: not chip.heating)
        finally:
            daemon.kill()
    assert not chip.damaged
