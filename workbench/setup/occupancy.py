"""Which ports and addresses `enose setup` must keep off."""

import os
from typing import Any

from enose.client import Client
from enose.core.errors import UserError
from enose.drivers.config import DeviceConfig
from enose.drivers.i2c.bus import I2cConfig
from enose.drivers.lines.serial_port import SerialConfig
from enose.workbench.doctor import ports
from enose.workbench.doctor.service import check_access


def daemons_devices(socket_path: str) -> dict[str, dict[str, Any]]:
    """As in its status. Empty if no daemon answers, or if it plays a log."""
    try:
        with Client(socket_path) as client:
            status = client.status()
    except UserError:
        return {}
    return dict(status["devices"]) if status["source"] == "live" else {}


class Occupancy:
    def __init__(self, socket_path: str) -> None:
        self.running = daemons_devices(socket_path)
        places = (place for d in self.running.values() for place in d["place"].split(", "))
        self.held = set(map(os.path.realpath, filter(None, places)))
        self._processes = list(ports.other_processes())
        # A daemon that has named its addresses can share its bus: the kernel takes turns.
        self._shares_bus = self.running and sum(p.is_daemon for p in self._processes) <= 1

    def obstacle(self, device: DeviceConfig) -> str | None:
        """Why the device must not be opened."""
        nodes = ports.device_nodes(device)
        if self.held & {*map(os.path.realpath, device.places), *map(str, nodes)}:
            return "the daemon has it. To set it up anew, stop the daemon first"
        findings = [*map(check_access, nodes)]
        if isinstance(device, SerialConfig):
            findings += [found for found in ports.check_port(device) if found.level == "fail"]
        if not (isinstance(device, I2cConfig) and self._shares_bus):
            findings.append(ports.reason_to_keep_off(device, self._processes))
        finding = next(filter(None, findings), None)
        return f"{finding.text}; {finding.fix}" if finding else None
