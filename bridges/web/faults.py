"""A reading's faults, with the one that matters first and what to do about each."""

from typing import NamedTuple

from enose.client.follow import Message
from enose.core.fixes import channel_fix
from enose.core.names import listed

NAMES = 8
DOCTOR = "Run `enose doctor` on the nose."

DEVICE_ADVICE = {
    "absent": "Check that the board is plugged in and has power.",
    "unplugged": "Plug the board in again. It is picked up by itself.",
    "silent": "Check the board's power and cable, or reset it.",
    "babbling": "Check the baud rate and the line's format in the configuration.",
    "frozen": "Reset the board.",
    "garbled": "Check the chip's address, and that no other program uses it.",
    "bus stuck": "Cut the power to the board for a moment, and shorten its wires.",
    "bad supply": "Check the sensors' power supply.",
    "busy": "Stop the other program that uses its port.",
}


class Fault(NamedTuple):
    names: str
    reason: str
    advice: str
    detail: str = ""  # in the daemon's words


def explain_faults(faults: dict[str, str], status: Message) -> list[Fault]:
    """Whole devices, then the model, then one row for all the channels that share a reason."""
    devices = status.get("devices") or {}
    whole, model = [], []
    channels: dict[str, list[str]] = {}
    for name, reason in faults.items():
        if name in devices and devices[name]["fault"] == reason:
            advice = DEVICE_ADVICE.get(reason, DOCTOR)
            whole.append(Fault(name, reason, advice, devices[name]["detail"]))
        elif (name, reason) == ("model", "unusable"):
            advice = "Teach it again, or run `enose activate --previous` on the nose."
            model.append(Fault(name, reason, advice, status.get("model_error") or ""))
        elif name in status["channels"]:
            channels.setdefault(reason, []).append(name)
        else:  # a device, of which the next status will say more
            whole.append(Fault(name, reason, DEVICE_ADVICE.get(reason, DOCTOR)))
    parts = [
        Fault(listed(names, NAMES), reason, _sentence(channel_fix(reason)))
        for reason, names in channels.items()
    ]
    return [*whole, *model, *sorted(parts, key=lambda fault: fault.reason == "missing")]


def _sentence(words: str) -> str:
    return f"{words[0].upper()}{words[1:]}."
