"""What to do about a fault, for `enose doctor` and the page."""

_CHANNEL_FIXES = {
    "open": "check the sensor's socket, its 5 V supply and its wire to the ADC",
    "shorted": "check the load resistor's ground, and look for a solder bridge",
    "saturated": "lower the input's voltage with a divider (docs/devices.md), or check `range`",
    "no answer": "check that chip's power, SDA, SCL and ADDR pin",
    "garbled": "shorten the I²C wires, and check that no other program uses the chip",
    "heater unstable": "give that step more cycles in `profile`, and check the chip's supply",
    "failed self-test": "switch the chip off and on; if that does not help, replace it",
    "not an SGP41": "an SGP40 has no NOx pixel: leave the second name out of `channels`",
    "stuck": "check the sensor's heater and wire; reset the board if all its channels are stuck",
    "missing": "check the board or chip that it belongs to",
}
_OTHER_FIX = "check the sensor, and what the board sends for it"


def channel_fix(reason: str) -> str:
    return _CHANNEL_FIXES.get(reason, _OTHER_FIX)


def cause_and_fix(detail: str) -> tuple[str, str]:
    """From a device's `detail`, in which its driver may have put a fix after a semicolon."""
    cause, _, fix = detail.rpartition("; ")
    return (cause, fix) if cause else (fix, "check the device, and its keys in the configuration")
