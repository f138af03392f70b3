"""`enose doctor` on the systemd service and on the user's groups."""

import grp
import os
import pwd
import subprocess
from pathlib import Path
from typing import NamedTuple

from enose.daemon.errors import ConfigError
from enose.workbench.doctor.findings import Finding, Findings

RESTART = "sudo systemctl restart enose"
JOURNAL = "sudo journalctl -u enose -n 30"
CONTROLLERS = Path("/sys/fs/cgroup/cgroup.controllers")
_KEYS = "LoadState,ActiveState,SubState,UnitFileState,ExecMainStatus,NRestarts"


class Service(NamedTuple):
    state: str  # systemd's ActiveState
    phase: str  # and its SubState
    enabled: bool
    exit_status: int
    restarts: int

    @property
    def alive(self) -> bool:
        """Whether it has the devices, or is about to."""
        return self.state not in ("inactive", "failed")


def find_service() -> Service | None:
    """None where there is no systemd, or no such unit."""
    command = ["systemctl", "show", f"--property={_KEYS}", "enose.service"]
    try:
        output = subprocess.run(command, capture_output=True, text=True, timeout=30).stdout
    except (OSError, subprocess.TimeoutExpired):
        return None
    unit = dict(line.split("=", 1) for line in output.splitlines() if "=" in line)
    if unit.get("LoadState", "not-found") == "not-found":
        return None
    return Service(
        unit["ActiveState"],
        unit["SubState"],
        unit["UnitFileState"] == "enabled",
        int(unit["ExecMainStatus"]),
        int(unit["NRestarts"]),
    )


def check_service(service: Service | None) -> Findings:
    if service is None:
        yield Finding("warn", "service", "not installed", "in a clone: sudo deploy/install.sh")
        return
    if service.state == "failed" and service.exit_status == ConfigError.exit_status:
        text = "it refused the configuration"
        yield Finding("fail", "service", text, f"once that is mended: {RESTART}")
    elif service.state == "failed" or service.phase.startswith("auto-restart"):
        text = f"it ended with status {service.exit_status}"
        yield Finding("fail", "service", text, f"read why: {JOURNAL}")
    elif service.state == "inactive":
        yield Finding("fail", "service", "stopped", "sudo systemctl start enose")
    elif service.state == "activating":
        yield Finding("warn", "service", "starting", "wait: it may be compiling the kernel")
    elif service.restarts:
        text = f"running, after {service.restarts} automatic restart{'s' * (service.restarts > 1)}"
        yield Finding("warn", "service", text, "read why: sudo journalctl -u enose")
    else:
        yield Finding("ok", "service", service.phase)
    if not service.enabled:
        yield Finding("warn", "service", "will not start at boot", "sudo systemctl enable enose")


def check_memory_limits() -> Findings:
    """A Pi's kernel boots with the memory controller off, and then ignores `MemoryMax`."""
    if CONTROLLERS.exists() and "memory" not in CONTROLLERS.read_text().split():
        fix = "add cgroup_enable=memory to the line in /boot/firmware/cmdline.txt, and reboot"
        yield Finding(
            "warn", "service", "the kernel does not enforce the units' memory limits", fix
        )


def check_access(path: Path) -> Finding | None:
    """Why this user may not use the path, if that is so."""
    if os.access(path, os.R_OK | os.W_OK):
        return None
    # The path itself, or the folder that hides it.
    barrier = next(place for place in (path, *path.parents) if os.path.exists(place))  # noqa: PTH110
    if barrier != path and os.access(barrier, os.X_OK):
        return None  # it is simply absent
    info = barrier.stat()
    text = f"you may not use {path}"
    try:
        group, user = grp.getgrgid(info.st_gid), pwd.getpwuid(os.getuid()).pw_name
    except KeyError:
        return Finding("fail", "groups", text, f"join the group {info.st_gid}")
    if info.st_gid in (0, os.getgid(), *os.getgroups()):
        fix = f"open it to a group of yours; see its owner and mode with: ls -ldL {barrier}"
    elif user in group.gr_mem:
        fix = f"log out and in again: you joined the group {group.gr_name} after this login"
    else:
        fix = f"sudo usermod -aG {group.gr_name} {user}, then log out and in again"
    return Finding("fail", "groups", text, fix)
