import pytest
from rigs import device, running_rig

from enose.drivers.emulators.iio import EmulatedIioAdc
from enose.drivers.iio import IioAdc, find_adcs


def plug(sysfs, counts=(512, 256), **keys):
    adc = EmulatedIioAdc(sysfs, counts, **keys)
    adc.plug()
    return adc


def read(path, **keys):
    driver = IioAdc(device("iio", path=path, **{"channels": ["a", "b"]} | keys))
    return driver.read(driver.find())


def test_an_inputs_own_scale_and_offset_go_before_the_shared_ones(tmp_path):
    adc = plug(tmp_path, scale=3.22265625)
    (adc.folder / "in_voltage1_scale").write_text("2\n")
    (adc.folder / "in_voltage1_offset").write_text("-6\n")
    assert read(adc.root / "iio:device0").values == pytest.approx([1.65, 0.5])


def test_a_scale_that_fails_gives_way_to_the_reference_and_the_bits(tmp_path):
    assert read(plug(tmp_path / "a").root).values == pytest.approx([1.65, 0.825])
    root = plug(tmp_path / "b", part="mcp3208").root
    assert read(root, reference_volts=4.096).values == pytest.approx([0.512, 0.256])
    root = plug(tmp_path / "c", part="other").root
    with pytest.raises(OSError, match="`reference_volts` and `bits`"):
        read(root)
    assert read(root, reference_volts=2.048, bits=11).values == pytest.approx([0.512, 0.256])


def test_dividers_give_ohms_and_name_the_rails(tmp_path):
    adc = plug(tmp_path, [256, 0, 1023])
    keys = {"channels": ["a", "b", "c"], "load_ohms": 10e3, "supply_volts": 5}
    values, problems = read(adc.root, **keys)
    assert (values[0], problems) == (pytest.approx(50606.06), {1: "open", 2: "saturated"})
    with pytest.raises(OSError, match="no input 3"):
        read(adc.root, inputs=[0, 3])


def test_twins_need_their_place_and_are_followed_when_they_swap_numbers(tmp_path):
    first, second = plug(tmp_path), plug(tmp_path, [128, 64], place="spi0.1")
    with pytest.raises(OSError, match=r"mcp3008 at spi0\.0 and mcp3008 at spi0\.1"):
        read(first.root, chip="mcp3008")
    found = [adc.keys for adc in find_adcs(first.root)]
    assert [keys["chip"] for keys in found] == ["spi0.0", "spi0.1"]
    with running_rig(device(**found[0])) as running:
        running.next_values()
        for step in (first.unplug, second.unplug, second.plug):
            step()
        running.wait_for_faults({"board": "unplugged"})
        first.plug()
        running.next_values()
    assert all(frame.values == pytest.approx([1.65, 0.825]) for frame in running.frames)
