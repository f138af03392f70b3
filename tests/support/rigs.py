"""The real Rig on a loop of its own, for tests that drive emulators from the main thread."""

import asyncio
import threading
from contextlib import contextmanager

import msgspec
from daemons import wait_until

from enose.drivers.emulators.i2c_bus import attach
from enose.drivers.registry import AnyDeviceConfig
from enose.drivers.rig import Rig

DEADLINE_S = 30


def device(driver, name="board", **keys):
    keys = msgspec.to_builtins(keys, enc_hook=str)
    return msgspec.convert({"name": name, "driver": driver, **keys}, AnyDeviceConfig)


class RunningRig:
    def __init__(self, configs, loop):
        self.frames = []
        self.loop = loop
        self.rig = Rig(configs, loop, self.frames.append)

    def call(self, function):
        async def on_loop():
            return function()

        return asyncio.run_coroutine_threadsafe(on_loop(), self.loop).result(DEADLINE_S)

    def status(self, name="board"):
        return self.call(self.rig.status)[name]

    def wait(self, condition):
        try:
            return wait_until(condition, DEADLINE_S)
        except AssertionError as error:
            error.add_note(f"{self.call(self.rig.status)} {self.frames[-1:]}")
            raise

    def wait_for_faults(self, faults):
        self.wait(lambda: self.rig.faults() == faults)

    def next_values(self, count=1):
        """The values of the next `count` frames."""
        first = len(self.frames)
        self.wait(lambda: len(self.frames) >= first + count)
        return [list(frame.values) for frame in self.frames[first : first + count]]


@contextmanager
def running_rig(*configs):
    attach()
    loop = asyncio.new_event_loop()
    errors = []
    loop.set_exception_handler(lambda loop, context: errors.append(context))
    running = RunningRig(configs, loop)
    thread = threading.Thread(target=loop.run_forever)
    thread.start()
    try:
        running.call(running.rig.start)
        yield running
    finally:
        running.call(running.rig.close)
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()
    assert not errors
