"""A virtual machine with no network, whose disk forgets everything when it ends."""

import json
import shlex
import socket
import subprocess
import time
from contextlib import contextmanager

# Emulation is some twenty times slower than the host, which may be busy too.
COMMAND_TIMEOUT_S = 3600
WAIT_S = 900
START_AGENT = "mount -r /dev/vdb /mnt && systemd-run python3 /mnt/enose/tests/vm/agent.py"
KERNEL_ARGUMENTS = (
    "root=/dev/vda rw console=ttyS0 quiet mitigations=off systemd.unit=multi-user.target"
    " systemd.mask=serial-getty@ttyS0.service systemd.mask=getty.target"
    " systemd.wants=kernel-command-line.service systemd.run_success_action=none"
    f" systemd.run=\"/bin/sh -c '{START_AGENT}'\""
)


class Guest:
    def __init__(self, connection):
        connection.settimeout(COMMAND_TIMEOUT_S)
        self._connection = connection
        self._replies = connection.makefile()

    def attempt(self, script, user=None):
        """The script's exit status and all that it printed."""
        if user:
            identity = f"--reuid {user} --regid {user} --init-groups --reset-env"
            script = f"cd ~{user}; setpriv {identity} bash -e -o pipefail -c {shlex.quote(script)}"
        self._connection.sendall(json.dumps(script).encode() + b"\n")
        status, output = json.loads(self._replies.readline())
        return status, output.strip()

    def run(self, script, user=None):
        status, output = self.attempt(script, user)
        assert status == 0, f"status {status} from: {script}\n{output}"
        return output

    def refused(self, script, user=None):
        status, output = self.attempt(script, user)
        assert status != 0, f"this should have failed: {script}\n{output}"
        return output

    def wait_until(self, condition):
        deadline = time.monotonic() + WAIT_S
        while not (result := condition()):
            assert time.monotonic() < deadline, "the condition never came true"
            time.sleep(2)
        return result

    def await_boot(self):
        while "booted" not in (line := self._replies.readline()):
            assert line, "QEMU has ended"


@contextmanager
def booted(image, payload, scratch):
    """Boot `image`'s disk with the folder `payload` at /mnt. The console goes to console.log."""
    disk = scratch / "payload.ext4"
    subprocess.run(["mke2fs", "-q", "-t", "ext4", "-d", payload, disk, "1G"], check=True)
    ours, theirs = socket.socketpair()
    command = [
        *(
            "qemu-system-x86_64",
            "-accel",
            "tcg",
            "-smp",
            "1",
            "-m",
            "512",
        ),  # a Pi Zero 2 W, less its swap
        *("-cpu", "Nehalem"),  # the oldest that numpy's wheels run on, and the quickest to emulate
        # The guest's clock counts instructions, so a busy host cannot trip its timeouts.
        *("-icount", "shift=1"),
        *("-nic", "none", "-display", "none", "-snapshot"),
        *("-kernel", image / "vmlinuz", "-initrd", image / "initrd.img"),
        *("-append", KERNEL_ARGUMENTS),
        *("-drive", f"file={image / 'root.ext4'},format=raw,if=virtio"),
        *("-drive", f"file={disk},format=raw,if=virtio"),
        *("-serial", f"file:{image / 'console.log'}"),
        *("-chardev", f"socket,id=agent,fd={theirs.fileno()}", "-serial", "chardev:agent"),
    ]
    with ours, subprocess.Popen(command, pass_fds=[theirs.fileno()]) as qemu:
        theirs.close()
        try:
            guest = Guest(ours)
            guest.await_boot()
            yield guest
        finally:
            qemu.kill()
