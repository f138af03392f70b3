"""Install enose in Debian under QEMU, and put it through its paces.

Each public function of first_install.py, station.py and service.py is a step, and starts from
where the one before it ended.

Needs mmdebstrap, qemu-system-x86 and e2fsprogs. The first run builds an image, as root, in build/.
The kernel's own stand-ins play the boards.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import first_install
import numpy as np
import service
import station
from guest import booted
from image import PYTHONS, ROOT, build_disk, download_wheels

from enose.drivers.reference import POLYMER_CHANNELS
from enose.drivers.simulation import simulate_recording, simulate_sessions
from enose.formats.writer import LogWriter
from enose.models.training import train

PARTS = {"station": station, "service": service}


def polymers_of(recording):
    values = recording.values[:, : len(POLYMER_CHANNELS)].copy()
    return replace(recording, channels=POLYMER_CHANNELS, values=values)


def fill_payload(payload, wheels):
    """The source, its dependencies, two models, and clean air as a log and as a board's lines."""
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    for name in subprocess.check_output(listing, cwd=ROOT, text=True).split("\0"):
        if (ROOT / name).is_file():
            (payload / "enose" / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, payload / "enose" / name)
    shutil.copytree(wheels, payload / "wheels")
    for vapor in ("ethanol", "toluene"):
        sessions = [polymers_of(session) for session in simulate_sessions([vapor], 4)]
        train(sessions).save(payload / f"{vapor}.npz")
    air = polymers_of(simulate_recording([("air", 20)], rate_hz=10))
    np.savetxt(payload / "lines.txt", air.values, fmt="%.2f", delimiter=",")
    with (payload / "air.csv").open("w", newline="") as file:
        LogWriter(file, air.channels).write_recording(air)
    subprocess.run(["chmod", "-R", "a+rX", payload], check=True)


def steps_of(module):
    public = (value for name, value in vars(module).items() if not name.startswith("_"))
    return [value for value in public if getattr(value, "__module__", "") == module.__name__]


def play(guest, steps):
    for step in steps:
        started = time.monotonic()
        name = step.__name__.replace("_", " ")
        try:
            remark = step(guest)
        except AssertionError:
            print(f"FAILED {name}\n{guest.attempt('journalctl -n 60 -u enose*')[1]}")
            raise
        remark = f": {remark}" if remark else ""
        print(f"ok {time.monotonic() - started:4.0f} s  {name}{remark}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--suite", choices=PYTHONS, default="bookworm", help="Debian's release")
    parser.add_argument("--only", choices=PARTS, help="the part to play after the first install")
    args = parser.parse_args()
    suite, parts = args.suite, [PARTS[args.only]] if args.only else PARTS.values()
    steps = [step for part in (first_install, *parts) for step in steps_of(part)]
    for program in ("mmdebstrap", "qemu-system-x86_64", "mke2fs"):
        if not shutil.which(program):
            sys.exit(f"{program} is missing: sudo apt install mmdebstrap qemu-system-x86 e2fsprogs")
    os.nice(max(0, 10 - os.nice(0)))
    image = build_disk(suite)
    with tempfile.TemporaryDirectory() as scratch:
        payload = Path(scratch) / "payload"
        fill_payload(payload, download_wheels(suite))
        with booted(image, payload, Path(scratch)) as guest:
            print(guest.run("systemctl --version | sed -n 1p; python3 --version"), flush=True)
            play(guest, steps)
    print(f"All {len(steps)} steps passed on {suite}.")


if __name__ == "__main__":
    main()
