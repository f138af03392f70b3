"""Bugs to plant in the process under test, which show that the soak's checks can fail."""

import itertools
import os
import sys
from contextlib import contextmanager


def _on_each_frame(action):
    from enose.daemon.step_times import StepTimes

    add, count = StepTimes.add, itertools.count()
    StepTimes.add = lambda *arguments: (action(next(count)), add(*arguments))


def leak_memory():
    kept = []
    _on_each_frame(kept.append)


def leak_descriptors():
    _on_each_frame(lambda count: count % 50_000 or os.dup(2))


def lose_a_reading():
    from enose.daemon.socket.server import Server

    publish, count = Server.publish, itertools.count(1)
    Server.publish = lambda *arguments: next(count) % 50_000 and publish(*arguments)


def keep_stale_values():
    from enose.drivers.device import Device

    fail = Device.fail

    def fail_and_keep(device, *arguments):
        values = device.values
        fail(device, *arguments)
        device.values = values

    Device.fail = fail_and_keep


def starve_the_watchdog():
    from enose.daemon import systemd

    systemd.feed_watchdog = lambda: systemd.notify("WATCHDOG=1")


def write_in_place():
    @contextmanager
    def in_place(path):
        with path.open("wb") as file:
            yield file

    for name, module in list(sys.modules.items()):
        if name.startswith("enose.") and hasattr(module, "atomic_write"):
            module.atomic_write = in_place


def write_half_rows():
    pwrite = os.pwrite
    os.pwrite = lambda fd, data, offset: pwrite(fd, data[:50], offset)


def leave_drafts():
    unlink = os.unlink
    os.unlink = lambda path, **options: str(path).endswith(".tmp") or unlink(path, **options)


SABOTAGES = {
    bug.__name__.replace("_", "-"): bug
    for bug in (
        *(leak_memory, leak_descriptors, lose_a_reading, keep_stale_values, starve_the_watchdog),
        *(write_in_place, write_half_rows, leave_drafts),
    )
}
