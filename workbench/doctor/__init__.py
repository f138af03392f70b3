"""`enose doctor`: ask the daemon if there is one, and read the devices only if there is none."""

import logging
import math
import os
import time
from collections.abc import Callable, Generator, Sequence
from pathlib import Path
from typing import Any

from enose.client import Client, DaemonGone, default_socket
from enose.core.errors import UserError
from enose.daemon.config import Config, load_config
from enose.drivers.config import DeviceConfig
from enose.drivers.device import MIN_TIMEOUT_S, TIMEOUT_PERIODS
from enose.drivers.lines.config import LinesConfig
from enose.drivers.lines.serial_port import SerialConfig
from enose.drivers.rig import probe
from enose.workbench.doctor import ports
from enose.workbench.doctor.devices import Observation, check_addresses, check_device
from enose.workbench.doctor.findings import Finding, Findings
from enose.workbench.doctor.model import check_model
from enose.workbench.doctor.service import (
    JOURNAL,
    RESTART,
    check_access,
    check_memory_limits,
    check_service,
    find_service,
)

SERVICE_CONFIG = Path("/etc/enose/enose.yaml")
LISTEN_S = 3.0

Status = dict[str, Any]


class Doctor:
    def __init__(
        self,
        config_path: Path | None,
        socket_path: str | None,
        seconds: float | None,
        progress: Callable[[str], None],
    ) -> None:
        self._config_path = config_path or SERVICE_CONFIG
        self._socket_path = socket_path
        self._seconds = seconds
        self._progress = progress
        self._for_service = self._config_path.resolve() == SERVICE_CONFIG.resolve()
        self._restart = RESTART if self._for_service else "restart the daemon"

    def examine(self) -> Findings:
        config = yield from self._read_config()
        service = find_service() if self._for_service else None
        if self._for_service:
            yield from check_service(service)
        if service:
            yield from check_memory_limits()
        socket_path = self._socket_path or (config.socket if config else default_socket())
        occupied = bool(service and service.alive)
        status = seen = None
        if barred := check_access(Path(socket_path)):
            yield barred
        else:
            try:
                status, seen = self._ask_daemon(socket_path)
            except UserError as error:
                if service and service.state == "active":
                    yield Finding("fail", "daemon", str(error), f"read why: {JOURNAL}")
        if status:
            yield from self._check_daemon(status, socket_path)
        if not config:
            return
        for device in config.devices:
            if isinstance(device, SerialConfig):
                yield from ports.check_port(device)
        if status and seen:
            yield from self._check_running_devices(config, status, seen)
        elif occupied:
            text = "not read, because the service has them"
            yield Finding("warn", "devices", text, "run enose doctor again after the above")
        else:
            yield from self._read_devices(config.devices)
        yield from check_model(config, status if seen else None, sandboxed=service is not None)

    def _read_config(self) -> Generator[Finding, None, Config | None]:
        try:
            config = load_config(self._config_path)
        except UserError as error:
            fix = f"{'sudoedit' if self._for_service else 'edit'} {self._config_path}"
            if not os.path.lexists(self._config_path):
                fix = "name the daemon's file with --config; deploy/examples has some to start from"
            yield Finding("fail", "config", str(error), fix)
            return None
        names = ", ".join(device.name for device in config.devices)
        yield Finding("ok", "config", f"{self._config_path}: {names}")
        return config

    def _ask_daemon(self, socket_path: str) -> tuple[Status, Observation | None]:
        """A replay reads no devices, so it gives no observation."""
        with Client(socket_path) as client, Client(socket_path) as stream:
            status = client.status()
            if status["source"] != "live":
                return status, None
            seconds = self._seconds or max(LISTEN_S, 1.2 * (status.get("period_s") or 0))
            values: dict[str, list[float]] = {name: [] for name in status["channels"]}
            self._progress(f"listening to the daemon for {seconds:.3g} s")
            stream.send("frames")
            end = time.monotonic() + seconds
            while (left_s := end - time.monotonic()) > 0 and (frame := stream.receive(left_s)):
                if frame["type"] == "error":
                    raise DaemonGone(frame["message"])
                for name, value in frame["values"].items():
                    values[name].append(math.nan if value is None else value)
            status = client.status()
        return status, Observation(status["devices"], values, status["faults"], seconds)

    def _check_daemon(self, status: Status, socket_path: str) -> Findings:
        text = f"enose {status['version']} answers at {socket_path}"
        if status["source"] != "live":
            yield Finding("warn", "daemon", f"{text}, from a replay", "stop it to run the devices")
        elif status["state"] == "fault":
            yield Finding("fail", "daemon", f"{text}: fault", "mend the devices below")
        else:
            left = f", {status['warmup_left_s']:.0f} s left" if status["warmup_left_s"] else ""
            yield Finding("ok", "daemon", f"{text}: {status['state']}{left}")

    def _check_running_devices(self, config: Config, status: Status, seen: Observation) -> Findings:
        for device in config.devices:
            running = seen.devices.get(device.name, {})
            same = running.get("place") == ", ".join(device.places)
            if same and running["driver"] == device.driver and {*device.channels} <= {*seen.values}:
                yield from check_device(device, seen)
            else:
                text = "the daemon runs with other settings than the configuration's"
                yield Finding("fail", device.name, text, self._restart)
        age_s = time.time() - self._config_path.stat().st_mtime
        if 0 <= age_s < status["uptime_s"]:
            yield Finding("warn", "config", "edited since the daemon started", self._restart)

    def _read_devices(self, devices: Sequence[DeviceConfig]) -> Findings:
        processes, free = list(ports.other_processes()), []
        for device in devices:
            barred = next(filter(None, map(check_access, ports.device_nodes(device))), None)
            if obstacle := barred or ports.reason_to_keep_off(device, processes):
                yield obstacle
            else:
                free.append(device)
        if not free:
            return
        seconds = self._seconds or max(map(_time_to_judge_s, free))
        self._progress(f"no daemon answers, so reading the devices for {seconds:.3g} s")
        # The drivers would log each fault, which the findings tell anyway.
        logging.getLogger("enose.drivers").addHandler(logging.NullHandler())
        try:
            frames, statuses = probe(free, seconds)
        except UserError as error:
            yield Finding("fail", "config", str(error), f"edit {self._config_path}")
            return
        channels = [channel for device in free for channel in device.channels]
        values = {name: [frame.values[at] for frame in frames] for at, name in enumerate(channels)}
        seen = Observation(statuses, values, {}, seconds)
        for device in free:
            yield from check_device(device, seen)
            yield from check_addresses(device, seen, devices)


def _time_to_judge_s(device: DeviceConfig) -> float:
    """Long enough for the driver to have either samples or a fault."""
    wait_s = max(MIN_TIMEOUT_S, TIMEOUT_PERIODS * device.period_s)
    if isinstance(device, LinesConfig):
        return device.boot_s + (device.timeout or wait_s) + 0.5
    return (device.boot_s or wait_s) + 0.5
