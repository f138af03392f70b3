"""A reading's faults, with the one that matters first and what to do about each."""

from typing import NamedTuple

from enose.client.follow import Message
from enose.core.fixes import cause_and_fix, channel_fix
from enose.core.names import listed

NAMES = 8
MODEL_FIX = "teach it again, or run `enose activate --previous` on the nose"


class Fault(NamedTuple):
    names: str
    reason: str
    cause: str
    fix: str


def explain_faults(faults: dict[str, str], status: Message) -> list[Fault]:
    """Whole devices, then the model, then one row for all the channels that share a reason."""
    whole, model = [], []
    channels: dict[str, list[str]] = {}
    for name, reason in faults.items():
        device = status.get("devices", {}).get(name, {})
        if device.get("fault") == reason:
            whole.append(Fault(name, reason, *cause_and_fix(device["detail"])))
        elif (name, reason) == ("model", "unusable"):
            model.append(Fault(name, reason, status.get("model_error") or "", MODEL_FIX))
        elif name in status["channels"]:
            channels.setdefault(reason, []).append(name)
        else:  # a device, of which the next status will say more
            whole.append(Fault(name, reason, *cause_and_fix("")))
    parts = [
        Fault(listed(names, NAMES), reason, "", channel_fix(reason))
        for reason, names in channels.items()
    ]
    return [*whole, *model, *sorted(parts, key=lambda fault: fault.reason == "missing")]
