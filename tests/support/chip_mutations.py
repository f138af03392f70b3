"""Seeded damage to what chips answer. Each reading must be a clean sample or an OSError."""

import itertools
import math
import random
import tempfile
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

from input_mutations import mutated
from rigs import device
from smbus2 import SMBus

from enose.drivers.emulators.bme68x import EmulatedBme68x
from enose.drivers.emulators.i2c_bus import EmulatedBus, attach, nack
from enose.drivers.emulators.iio import EmulatedIioAdc
from enose.drivers.emulators.sgp4x import EmulatedSgp4x
from enose.drivers.i2c.sgp4x import Sgp4x


class NoisyWire:
    def __init__(self, chip, rng, share):
        self.write, self._read, self._rng, self._share = chip.write, chip.read, rng, share

    def read(self, length):
        reply, rng = bytearray(self._read(length)), self._rng
        if rng.random() < self._share:
            if rng.random() < 0.2:
                raise nack()
            for at in rng.sample(range(length), rng.choice([1, 1, length])):
                reply[at] = rng.choice([0, 0x80, 0xFF, rng.randrange(256)])
        return bytes(reply)


@contextmanager
def on_bus(folder, config, driver, chip):
    attach()
    with EmulatedBus(folder / "i2c", {config.address: chip}) as bus, SMBus(str(bus.path)) as smbus:
        yield config, lambda: driver.read(smbus)


def bme68x(folder, rng):
    part, clock = rng.choice(["BME680", "BME688", "BME690"]), itertools.count(0, 0.07).__next__
    chip = EmulatedBme68x(lambda step: 10 ** rng.uniform(2, 9), part, clock=clock)
    config = device("bme68x", profile=[[320, rng.randint(1, 3)]] * rng.randint(1, 10))
    return on_bus(folder, config, config.chip(), NoisyWire(chip, rng, 0.1))


def sgp4x(folder, rng):
    chip = EmulatedSgp4x(lambda: rng.choices([0, 1, 30000, 0xFFFF], k=2))
    config = device("sgp4x")
    driver = Sgp4x(config, lambda: rng.choices([math.nan, -1e308, 1e308, 20.0], k=2))
    return on_bus(folder, config, driver, NoisyWire(chip, rng, 0.2))


@contextmanager
def iio(folder, rng):
    adc = EmulatedIioAdc(folder, [512, 256])
    adc.plug()
    config = device("iio", path=adc.root, channels=["a", "b"], load_ohms=[None, 1e4])
    driver = config.device(None, None).chip
    files = {"in_voltage0_raw": b"512", "in_voltage1_raw": b"256", "name": b"mcp3008"}
    files |= {"in_voltage0_scale": b"3.2", "in_voltage1_scale": b"3.2", "in_voltage_offset": b"0"}

    def read():
        for name, text in files.items():
            damaged = rng.choice([mutated(rng, text), b"1e308", b"-1e308", b"1e-320"])
            (adc.folder / name).write_bytes(damaged if rng.random() < 0.3 else text)
        return driver.read(driver.find())

    yield config, read


def check_chip(folder, seed):
    build, readings = [(bme68x, 300), (sgp4x, 8), (iio, 100)][seed % 3]
    outcomes = Counter()
    with (
        tempfile.TemporaryDirectory(dir=folder) as name,
        build(Path(name), random.Random(seed)) as (config, read),
    ):
        for _ in range(readings):
            try:
                sample = read()
            except OSError:
                outcomes["refused"] += 1
                continue
            if sample:
                outcomes["taken"] += 1
                assert len(sample.values) == len(config.channels)
                bad = {at for at, value in enumerate(sample.values) if not math.isfinite(value)}
                assert bad == sample.problems.keys(), sample
    return outcomes
