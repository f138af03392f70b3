"""`enose doctor` on what the devices sent, whether to the daemon or to the doctor itself."""

import math
import statistics
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from smbus2 import SMBus

from enose.core.fixes import cause_and_fix, channel_fix
from enose.core.frame import is_context
from enose.drivers.config import DeviceConfig
from enose.drivers.i2c.ads1115 import Ads1115Config
from enose.drivers.i2c.bus import I2cConfig
from enose.drivers.registry import find_chips
from enose.workbench.doctor.findings import Finding, Findings
from enose.workbench.doctor.ports import absent_alternatives

STILL_SAMPLES = 20
LOSSY_SHARE = 0.05
STARTUP_LINES = 10  # banners and a torn first line, which are no sign of trouble


class Observation(NamedTuple):
    devices: dict[str, dict[str, Any]]  # as in the daemon's status
    values: dict[str, list[float]]  # by channel, with NaN for a missing one
    faults: dict[str, str]
    seconds: float


def check_device(device: DeviceConfig, seen: Observation) -> Findings:
    status = seen.devices[device.name]
    unparsed = tuple(
        f"{entry['line']}   <- {entry['reason']}" for entry in status.get("unparsed", ())
    )
    if status["fault"]:
        cause, fix = cause_and_fix(status["detail"])
        if status["fault"] == "no permission":
            fix += "; the service may open only ttyACM, ttyUSB, ttyAMA, ttyS and i2c devices"
        lines = absent_alternatives(device) or unparsed
        yield Finding("fail", device.name, f"{status['fault']}: {cause}", fix, lines)
        return
    if not status["samples"]:
        text, fix = "no sample has come yet", "listen for longer with --seconds"
        yield Finding("warn", device.name, text, fix, unparsed)
        return
    rate = ""
    if hz := status["rate_hz"]:
        rate = f", {hz:.3g} samples a second" if hz > 1.5 else f", a sample every {1 / hz:.3g} s"
    part = f"{status['part']} on " if status.get("part") else ""
    yield Finding("ok", device.name, part + _working_place(device, status) + rate)
    if status.get("part") == "SGP41" and len(device.channels) == 1:
        fix = f"set `channels: [{device.channels[0]}, nox_ticks]`"
        yield Finding("warn", device.name, "its NOx pixel is not read", fix)
    lost = (
        status.get("skipped_lines", 0) - status.get("prose_lines", 0) + status.get("lost_lines", 0)
    )
    if lost > STARTUP_LINES + LOSSY_SHARE * status["samples"]:
        text = f"{lost:,} lines skipped or lost, against {status['samples']:,} read"
        fix = "if these should be samples, check the cable, `baud` and the format's keys"
        yield Finding("warn", device.name, text, fix, unparsed)
    if status.get("errors", 0) > 1 + LOSSY_SHARE * status["samples"]:
        text = f"{status['errors']:,} bus errors, against {status['samples']:,} samples"
        yield Finding("warn", device.name, text, "shorten the I²C wires, and check their ground")
    yield from _check_channels(device, seen)


def _working_place(device: DeviceConfig, status: dict[str, Any]) -> str:
    if not isinstance(device, I2cConfig):
        return str(status["place"] or status["driver"])
    faults = status["channel_faults"]
    reasons = {_reason(device, channel, faults) for channel in device.channels}
    addresses = [f"{address:#04x}" for address in device.wired_addresses]
    answering = [address for address in addresses if f"no answer at {address}" not in reasons]
    return f"{device.bus_path} at {' and '.join(answering)}"


def _check_channels(device: DeviceConfig, seen: Observation) -> Findings:
    status = seen.devices[device.name]
    faults = seen.faults | status["channel_faults"]
    samples = (status["rate_hz"] or 0) * seen.seconds
    faulty: dict[str, list[str]] = {}
    working, gappy, still = [], [], []
    for channel in device.channels:
        values = seen.values.get(channel, [])
        numbers = [value for value in values if math.isfinite(value)]
        if channel in faults or (values and not numbers):
            faulty.setdefault(_reason(device, channel, faults), []).append(channel)
            continue
        working.append(f"{channel}={statistics.median(numbers):.6g}" if numbers else channel)
        # Before a slower device's first sample, its channels are empty.
        since_first = len(values) - values.index(numbers[0]) if numbers else 0
        if since_first - len(numbers) > 1 + LOSSY_SHARE * since_first:
            gappy.append(channel)
        elif samples >= STILL_SAMPLES and len(set(numbers)) == 1 and not is_context(channel):
            still.append(channel)
    if working:
        count = f"{len(working)} of {len(device.channels)} channels read"
        yield Finding("ok", device.name, f"{count}: {' '.join(working)}")
    for reason, names in faulty.items():
        fix = channel_fix(reason.partition(" at ")[0])
        yield Finding("fail", device.name, f"{', '.join(names)}: {reason}", fix)
    if gappy:
        text = f"{', '.join(gappy)}: missing now and then"
        yield Finding("warn", device.name, text, "look for a loose wire")
    if still:
        text = f"{', '.join(still)}: no change in {seen.seconds:.3g} s"
        fix = "a coarse sensor in still air may do that; breathe on it, and see that it moves"
        yield Finding("warn", device.name, text, fix)


def _reason(device: DeviceConfig, channel: str, faults: dict[str, str]) -> str:
    reason = faults.get(channel, "missing")
    if isinstance(device, Ads1115Config) and reason in ("no answer", "garbled"):
        wired = device.wired_inputs[device.channels.index(channel)]
        return f"{reason} at {device.addresses[wired // 4]:#04x}"
    return reason


def check_addresses(
    device: DeviceConfig, seen: Observation, devices: Sequence[DeviceConfig]
) -> Findings:
    """Look for what is there in place of a chip that does not answer. This uses the bus."""
    status = seen.devices[device.name]
    if status["fault"] != "absent" and "no answer" not in status["channel_faults"].values():
        return
    if not isinstance(device, I2cConfig):
        return
    taken = {
        address
        for other in devices
        if other is not device
        and isinstance(other, I2cConfig)
        and other.bus_path == device.bus_path
        for address in other.wired_addresses
    }
    with suppress(OSError), SMBus(device.bus_path) as bus:
        for chip in find_chips(bus, taken):
            if chip.keys["driver"] != device.driver or chip.address not in device.wired_addresses:
                text = f"{chip.part}, not in the configuration, answers at {chip.address:#04x}"
                fix = f"if it is this one, set that address and `driver: {chip.keys['driver']}`"
                yield Finding("warn", device.name, text, fix)
