"""The expected values are worked by hand from Bosch's formulas and the emulator's constants."""

import msgspec
import pytest
from rigs import device

from enose.drivers.emulators.bme68x import EmulatedBme68x

OHMS = [2.1e5, 3.6e7, 9e6, 7e5, 1.2e6, 4e5, 8.6e4, 2.4e4, 1e5, 2.37e5]
SHORT = [[320, 2], [100, 2], [200, 2]]


class Scanner:
    """The driver and its chip, on a clock that moves by one poll at a time."""

    def __init__(self, bus, smbus):
        self.bus, self.smbus, self.now = bus, smbus, 0.0

    def plug(self, part="BME688", ohms=OHMS, profile=None, **behaviour):
        self.chip = EmulatedBme68x(ohms.__getitem__, part, clock=lambda: self.now, **behaviour)
        self.bus.chips[0x76] = self.chip
        self.driver = device("bme68x", **{"profile": profile} if profile else {}).chip()

    def poll(self):
        self.now += self.driver.poll_s
        return self.driver.read(self.smbus)

    def scan(self):
        return next(filter(None, (self.poll() for _ in range(200))))


@pytest.fixture
def scanner(bus, smbus):
    return Scanner(bus, smbus)


def test_the_standard_profile_is_set_up_as_in_boschs_example(scanner):
    scanner.plug()
    scanner.poll()
    registers = scanner.chip.registers
    assert list(registers[0x5A:0x64]) == [115, 59, 59, 59, 84, 84, 84, 115, 115, 115]
    assert list(registers[0x64:0x6E]) == [5, 2, 10, 30, 5, 5, 5, 5, 5, 5]
    assert (
        bytes(registers[at] for at in (0x6E, 0x70, 0x71, 0x72, 0x74, 0x75)).hex() == "7300aa015600"
    )
    scanner.driver.rest(scanner.smbus)
    assert scanner.chip.mode == 0


@pytest.mark.parametrize(
    ("part", "gas", "expected"),
    [
        ("BME688", "767b", [32168.887, 26.540, 53.094]),
        ("BME690", "3a36", [1257985.26, 24.653, 49.082]),
        ("BME680", "9635", [232764, 26.540, 53.094]),
    ],
)
def test_each_part_has_its_own_formulas(scanner, part, gas, expected):
    scanner.plug(part, profile=[[320, 2]])
    scanner.chip.gas_bytes = bytes.fromhex(gas)
    assert scanner.scan().values == pytest.approx(expected, rel=3e-6, abs=1e-3)
    assert scanner.driver.part == part


@pytest.mark.parametrize(
    ("part", "sticky", "gas_each_cycle"),
    [("BME688", True, False), ("BME690", False, True), ("BME680", True, False)],
)
def test_a_scan_gives_each_step_its_channel_every_10_7_seconds(
    scanner, part, sticky, gas_each_cycle
):
    ohms = [min(value, 9e6) if part == "BME680" else value for value in OHMS]
    scanner.plug(part, ohms, sticky=sticky, gas_each_cycle=gas_each_cycle)
    scanner.scan()
    began = scanner.now
    for _ in range(4):  # past the wrap of the chip's counter
        assert scanner.scan().values[:10] == pytest.approx(ohms, rel=1e-3)
    assert (scanner.now - began) / 4 == pytest.approx(10.695, abs=0.04)


def test_a_value_without_both_flags_is_missing(scanner):
    scanner.plug(profile=SHORT)
    scanner.scan()
    scanner.chip.flags = {1: 0x20, 2: 0x10}
    assert scanner.scan().problems == {1: "heater unstable", 2: "invalid"}


def test_a_step_that_was_not_fetched_in_time_is_missing_and_not_the_last_scans(scanner):
    scanner.plug()
    scanner.scan()
    scanner.now += 0.7
    assert scanner.scan().problems == {1: "invalid"}


def test_a_chip_that_was_reset_is_set_up_again_and_warms_up(scanner):
    scanner.plug(profile=SHORT)
    scanner.scan()
    scanner.driver.lost_power = False
    scanner.chip.reset()
    assert scanner.scan().values[:3] == pytest.approx(OHMS[:3], rel=1e-3)
    assert scanner.driver.lost_power


def test_a_bme280_is_named_and_left_alone(scanner):
    scanner.plug()
    scanner.chip.registers[0xD0] = 0x60
    with pytest.raises(OSError, match="BME280"):
        scanner.poll()
    assert scanner.chip.registers[0xD0] == 0x60


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"rate": 1}, "as long as `profile`"),
        ({"channels": ["a"]}, "needs 10 names"),
        ({"profile": [[401, 1]]}, "<= 400"),
        ({"profile": [[300, 255]] * 4}, "takes 142 s"),
        ({"address": 0x48}, "0x76, 0x77"),
    ],
)
def test_keys_that_the_chip_cannot_follow_are_refused(keys, words):
    with pytest.raises(msgspec.ValidationError, match=words):
        device("bme68x", **keys)
