"""What every driver promises, each on its emulated hardware."""

import itertools
import json
import logging
import os
import threading
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple

import pytest
from daemons import wait_until
from rigs import device, running_rig

from enose.drivers.emulators.ads1115 import EmulatedAds1115
from enose.drivers.emulators.bme68x import EmulatedBme68x
from enose.drivers.emulators.grove_multichannel_v2 import EmulatedGrove
from enose.drivers.emulators.i2c_bus import EmulatedBus
from enose.drivers.emulators.iio import EmulatedIioAdc
from enose.drivers.emulators.serial_board import SerialBoard
from enose.drivers.emulators.sgp4x import EmulatedSgp4x
from enose.drivers.emulators.sht import EmulatedSht3x, EmulatedSht4x
from enose.drivers.registry import DRIVERS
from enose.drivers.simulation import CLEAN_OHMS


class Hardware(NamedTuple):
    """It starts disconnected."""

    config: object
    values: list
    connect: object
    disconnect: object
    reason: str = "unplugged"
    warms_up: bool = True


def serial(folder, stack):
    board = SerialBoard(folder / "port", lambda count: b"1,2\n", 50)
    stack.callback(board.unplug)
    config = device("serial", port=board.path, channels=["a", "b"])
    return Hardware(config, [1, 2], board.plug, board.unplug)


def pipe(folder, stack):
    path, writing, done = folder / "pipe", threading.Event(), threading.Event()

    def write():
        while not done.wait(0.02):
            if writing.is_set():
                with suppress(OSError):
                    fd = os.open(path, os.O_WRONLY | os.O_NONBLOCK)
                    os.write(fd, b"1,2\n")
                    os.close(fd)

    writer = threading.Thread(target=write)
    writer.start()
    stack.callback(writer.join)
    stack.callback(done.set)
    config = device("pipe", path=path, channels=["a", "b"], timeout=1, boot=0)
    return Hardware(config, [1, 2], writing.set, writing.clear, "silent", False)


def simulator(folder, stack):
    def present(text):
        (folder / "draft").write_text(text)
        (folder / "draft").replace(folder / "control")

    present("no such vapor")
    config = device("simulator", control=folder / "control", channels=["p2", "p1"], rate=50)
    values = CLEAN_OHMS[1::-1].tolist()
    return Hardware(config, values, lambda: present("air"), lambda: present("x"), "unusable", False)


def iio(folder, stack):
    adc = EmulatedIioAdc(folder, [512, 256], scale=3.22265625)
    config = device("iio", path=adc.root, channels=["a", "b"])
    return Hardware(config, [1.65, 0.825], adc.plug, adc.unplug)


def on_bus(driver, chips, values, warms_up, **keys):
    def build(folder, stack):
        bus = stack.enter_context(EmulatedBus(folder / "i2c"))
        config = device(driver, bus=bus.path, **(keys or {"rate": 10}))
        return Hardware(
            config, values, lambda: bus.chips.update(chips()), bus.chips.clear, warms_up=warms_up
        )

    return build


def two_adcs():
    return {
        0x48: EmulatedAds1115([0.5, 2.0, 2.5, 1.0].__getitem__),
        0x49: EmulatedAds1115([1.25, 3.125].__getitem__),
    }


def bosch():
    clock = itertools.count(0, 0.07).__next__  # a cycle a poll, however busy the machine is
    return {0x76: EmulatedBme68x([5e4, 2e6].__getitem__, clock=clock)}


HARDWARE = {
    "iio": iio,
    "bme68x": on_bus("bme68x", bosch, [5e4, 2e6, 26.54, 53.09], True, profile=[[320, 1], [99, 1]]),
    "sgp4x": on_bus("sgp4x", lambda: {0x59: EmulatedSgp4x(lambda: (30000, 1))}, [30000], True),
    "serial": serial,
    "pipe": pipe,
    "simulator": simulator,
    "ads1115": on_bus("ads1115", two_adcs, [90e3, 15e3, 10e3, 40e3, 30e3, 6e3], True),
    "grove_multichannel_v2": on_bus(
        "grove_multichannel_v2",
        lambda: {0x08: EmulatedGrove([93, 341, 682, 300].__getitem__)},
        [100e3, 20e3, 5e3, 24.1e3],
        True,
    ),
    "sht3x": on_bus("sht3x", lambda: {0x44: EmulatedSht3x(lambda: (25, 40))}, [25, 40], False),
    "sht4x": on_bus("sht4x", lambda: {0x44: EmulatedSht4x(lambda: (25, 40))}, [25, 40], False),
}


@pytest.fixture(params=DRIVERS)
def hardware(request, tmp_path):
    with ExitStack() as stack:
        yield HARDWARE[request.param](tmp_path, stack)


def test_frames_hold_the_channels_in_order_and_closing_frees_everything(hardware):
    def descriptors():
        return len(list(Path("/proc/self/fd").iterdir()))

    hardware.connect()
    before = descriptors(), threading.active_count()
    with running_rig(hardware.config) as running:
        running.next_values(3)
        status = json.loads(json.dumps(running.status(), allow_nan=False))
    assert (status["state"], status["fault"]) == ("ok", None)
    for frame in running.frames:
        assert frame.values == pytest.approx(hardware.values, rel=1e-3)
    times = [frame.time_s for frame in running.frames]
    assert times == sorted(times)
    wait_until(lambda: descriptors() <= before[0] and threading.active_count() <= before[1], 30)


def test_a_missing_device_is_a_fault_that_is_logged_once_and_heals(hardware, caplog):
    with running_rig(hardware.config) as running:
        rig = running.rig
        running.wait_for_faults({"board": hardware.reason.replace("unplugged", "absent")})
        assert not running.frames
        hardware.connect()
        running.next_values()
        running.wait_for_faults({})

        caplog.clear()
        powered_at = rig.powered_at
        hardware.disconnect()
        running.wait_for_faults({"board": hardware.reason})
        assert running.status()["state"] == "fault" and running.status()["detail"]
        assert rig.stale_after_s == 0
        hardware.connect()
        assert running.next_values(2)[1] == pytest.approx(hardware.values, rel=1e-3)
        running.wait_for_faults({})
        assert (rig.powered_at > powered_at) == hardware.warms_up
    warnings = [record.message for record in caplog.records if record.levelno >= logging.WARNING]
    assert len([text for text in warnings if f"board: {hardware.reason}" in text]) == 1
