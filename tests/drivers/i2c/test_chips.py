"""The I²C drivers under the real smbus2. Tests named field_N reproduce a public bug report."""

import errno
import itertools
import math

import pytest
from rigs import device, running_rig

from enose.drivers.emulators.ads1115 import EmulatedAds1115
from enose.drivers.emulators.grove_multichannel_v2 import EmulatedGrove
from enose.drivers.emulators.i2c_bus import EmulatedBus
from enose.drivers.emulators.sht import EmulatedSht3x, EmulatedSht4x
from enose.drivers.i2c.ads1115 import Ads1115
from enose.drivers.i2c.grove_multichannel_v2 import GroveMultichannelV2
from enose.drivers.i2c.sensirion import crc8
from enose.drivers.i2c.sht3x import Sht3x
from enose.drivers.i2c.sht4x import Sht4x

VOLTS = [0.5, 2.0, 2.5, 1.0]
OHMS = [90e3, 15e3, 10e3, 40e3]
FOUR = ["a", "b", "c", "d"]


@pytest.fixture
def bus(bus):
    bus.chips[0x48] = EmulatedAds1115(VOLTS.__getitem__)
    return bus


def adc(**keys):
    return Ads1115(device("ads1115", **{"channels": FOUR} | keys))


class Scripted:
    def __init__(self, reply):
        self.reply, self.written = reply, []

    def write(self, data):
        self.written.append(data.hex())

    def read(self, length):
        return self.reply(bytes.fromhex(self.written[-1]))


def test_the_ads1115_gets_the_data_sheets_bytes_and_its_reply_is_high_byte_first(bus, smbus):
    def reply(last):
        config = next((text[2:] for text in reversed(chip.written) if len(text) == 6), "8583")
        return bytes.fromhex(config if last == b"\x01" else "1234")

    chip = bus.chips[0x48] = Scripted(reply)
    assert adc(load_ohms=None).read(smbus).values == pytest.approx([0.5825] * 4)
    assert [text for text in chip.written if len(text) == 6][-4:] == [
        "01c383",
        "01d383",
        "01e383",
        "01f383",
    ]


def test_the_emulated_ads1115_serves_a_stale_result_to_a_reader_that_does_not_wait(bus, smbus):
    adc().read(smbus)
    bus.chips[0x48].slowness = 1e6
    smbus.write_i2c_block_data(0x48, 1, [0xC3, 0x83])
    assert smbus.read_i2c_block_data(0x48, 1, 2) == [0x43, 0x83]
    assert smbus.read_word_data(0x48, 0) == 0x401F  # 1 V from the last input, bytes swapped


def test_field_1_a_slow_chip_never_gives_one_input_anothers_voltage(bus, smbus):
    bus.chips[0x48].slowness = 4
    assert adc().read(smbus) == (pytest.approx(OHMS), {})


def test_field_2_another_chip_at_the_address_is_a_fault(bus):
    bus.chips[0x48] = Scripted(lambda last: b"\x08\x00")
    with running_rig(device("ads1115", bus=bus.path, channels=FOUR)) as running:
        running.wait_for_faults({"board": "garbled"})
        assert "check that it is an ADS1115" in running.status()["detail"]
    assert not running.frames


@pytest.mark.parametrize("transfer", [1, 2, 3, 4, 5])
def test_field_3_an_error_in_mid_conversion_costs_that_sample_only(bus, smbus, transfer):
    bus.chips[0x48].slowness = 3
    driver = adc()
    driver.read(smbus)
    bus.failing = {bus.transfers + transfer}
    with pytest.raises(OSError):
        driver.read(smbus)
    assert driver.read(smbus) == (pytest.approx(OHMS), {})


def test_field_4_a_passing_nack_is_counted_and_is_no_fault(bus, caplog):
    with running_rig(device("ads1115", bus=bus.path, channels=FOUR)) as running:
        running.next_values()
        powered_at = running.rig.powered_at
        bus.failing = {bus.transfers + 40}
        running.wait(lambda: running.status()["errors"] == 1)
        running.next_values(2)
        assert running.rig.powered_at == powered_at
    assert all(frame.values == pytest.approx(OHMS) for frame in running.frames)
    assert not caplog.records


def test_field_5_a_garbage_register_gives_no_value_and_the_next_read_works(bus, smbus):
    driver, chip = adc(), bus.chips[0x48]
    driver.read(smbus)
    bus.chips[0x48] = Scripted(lambda last: b"\xff\xff")
    with pytest.raises(OSError, match="0xffff"):
        driver.read(smbus)
    bus.chips[0x48] = chip
    assert driver.read(smbus) == (pytest.approx(OHMS), {})


def test_field_6_a_chip_left_converting_a_pair_continuously_is_set_right(smbus):
    smbus.write_i2c_block_data(0x48, 1, [0x04, 0x03])
    assert adc().read(smbus) == (pytest.approx(OHMS), {})


def test_field_7_a_negative_code_does_not_overflow(bus, smbus):
    bus.chips[0x48].volts = lambda pin: -0.00025
    assert adc(load_ohms=None).read(smbus).values == pytest.approx([-0.00025] * 4)
    assert set(adc().read(smbus).problems.values()) == {"open"}


def test_field_8_a_wild_first_reading_is_dropped(bus, smbus):
    volts, counts = (itertools.chain([wild], itertools.repeat(x)) for wild, x in [(3, 2), (9, 341)])
    bus.chips = {
        0x48: EmulatedAds1115(lambda pin: next(volts)),
        0x08: EmulatedGrove(lambda sensor: next(counts)),
    }
    assert adc().read(smbus).values == pytest.approx([15e3] * 4)
    assert GroveMultichannelV2(device("grove_multichannel_v2")).read(smbus).values == [20e3] * 4


def test_a_conversion_that_never_ends_is_given_up(bus, smbus):
    bus.chips[0x48].slowness = 1e6
    with pytest.raises(OSError, match="never ends"):
        adc().read(smbus)


def test_saturation_shows_below_the_top_code_on_a_chip_at_3_3_volts(bus, smbus):
    bus.chips[0x48].volts = [4.5, 2.5, 0.0, 3.2].__getitem__
    values, problems = adc().read(smbus)
    assert problems == {0: "saturated", 2: "open"}
    assert values == pytest.approx([math.nan, 10e3, math.nan, 5625], nan_ok=True)


def test_each_channel_has_its_own_divider_and_the_supply_can_be_measured(bus, smbus):
    bus.chips[0x48].volts = [1.0, 1.0, 2.4, 2.4].__getitem__
    driver = adc(
        channels=["a", "b", "c"],
        load_ohms=[1000, 3800, 1000],
        across=["load", "sensor", "load"],
        input_ratio=[1, 1, 0.5],
        supply_input=3,
    )
    values, problems = driver.read(smbus)
    assert (values[:2], problems) == (pytest.approx([3800, 1000]), {2: "shorted"})
    bus.chips[0x48].volts = lambda pin: 0.1
    with pytest.raises(OSError, match=r"supply reads 0\.2 V"):
        driver.read(smbus)


def test_one_dead_chip_leaves_the_other_working(bus):
    with running_rig(device("ads1115", bus=bus.path)) as running:
        running.wait_for_faults({"m5": "no answer", "m6": "no answer"})
        assert running.next_values()[0] == pytest.approx([*OHMS, math.nan, math.nan], nan_ok=True)
        bus.chips[0x49] = EmulatedAds1115(VOLTS.__getitem__)
        running.wait_for_faults({})


def test_sensors_whose_supply_returns_warm_up_again(bus):
    with running_rig(device("ads1115", bus=bus.path, channels=FOUR, rate=25)) as running:
        bus.chips[0x48].volts = lambda pin: 0.0
        running.wait_for_faults(dict.fromkeys(FOUR, "open"))
        powered_at = running.rig.powered_at
        bus.chips[0x48].volts = VOLTS.__getitem__
        running.wait_for_faults({})
        assert running.rig.powered_at > powered_at


def test_a_bus_that_appears_later_is_found(tmp_path):
    bus = EmulatedBus(tmp_path / "late", {0x44: EmulatedSht4x(lambda: (25, 40))})
    with running_rig(device("sht4x", bus=bus.path)) as running:
        running.wait_for_faults({"board": "absent"})
        assert "raspi-config" in running.status()["detail"]
        with bus:
            running.wait_for_faults({})


def test_grove_counts_at_the_ends_or_past_them_are_no_values(bus, smbus):
    driver = GroveMultichannelV2(device("grove_multichannel_v2"))
    bus.chips[0x08] = EmulatedGrove([0, 1023, 300, 300].__getitem__)
    assert driver.read(smbus).problems == {0: "open", 1: "saturated"}
    bus.chips[0x08].counts = lambda sensor: 0xFFFFFFFF
    with pytest.raises(OSError, match="past 10 bits"):
        driver.read(smbus)


@pytest.mark.parametrize(
    ("reply", "celsius", "sht3x", "sht4x"),
    [
        ("66 66 93 80 00 A2", 25.000, 50.001, 56.501),
        ("5A 3C 30 A1 B2 57", 16.685, 63.163, 72.954),
        ("00 00 81 00 00 81", -45.000, 0, 0),
    ],
)
def test_sht_replies_decode_and_a_wrong_crc_is_refused(bus, smbus, reply, celsius, sht3x, sht4x):
    assert crc8(b"\xbe\xef") == 0x92
    for driver, chip, humidity in [
        (Sht3x(device("sht3x")), EmulatedSht3x(lambda: (0, 0)), sht3x),
        (Sht4x(device("sht4x")), EmulatedSht4x(lambda: (0, 0)), sht4x),
    ]:
        bus.chips[0x44], chip.reply = chip, bytes.fromhex(reply)
        assert driver.read(smbus).values == pytest.approx([celsius, humidity], abs=1e-3)
        chip.reply = chip.reply[:5] + b"\0"
        with pytest.raises(OSError, match="CRC"):
            driver.read(smbus)


def test_a_timeout_of_the_bus_ends_the_sample_without_trying_the_other_chip(bus, smbus):
    bus.chips[0x49] = EmulatedAds1115(VOLTS.__getitem__)
    driver = Ads1115(device("ads1115"))
    driver.read(smbus)
    bus.stuck, before = True, bus.transfers
    with pytest.raises(TimeoutError):
        driver.read(smbus)
    assert bus.transfers == before + 1


@pytest.mark.parametrize("number", [errno.EIO, errno.EREMOTEIO])
def test_a_held_bus_that_fails_at_once_gets_its_advice(bus, number):
    bus.chips[0x44] = EmulatedSht4x(lambda: (25, 40))
    devices = (
        device("ads1115", bus=bus.path, channels=FOUR),
        device("sht4x", bus=bus.path, name="s"),
    )
    with running_rig(*devices) as running:
        running.next_values()
        bus.stuck_errno, bus.stuck = number, True
        running.wait_for_faults({"board": "unplugged", "s": "unplugged"})
        running.wait(lambda: "the bus may be held" in running.status()["detail"])


def test_a_chip_that_is_missing_beside_a_working_one_does_not_blame_the_bus(bus):
    devices = device("sht4x", bus=bus.path), device("ads1115", "adc", bus=bus.path, channels=FOUR)
    with running_rig(*devices) as running:
        running.wait(lambda: running.status()["detail"].endswith("the wiring and the address"))
