"""A Debian disk with systemd, and the wheels that the installer needs there. Both are cached."""

import re
import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PYTHONS = {"bookworm": "3.11", "trixie": "3.13"}
PACKAGES = (
    "systemd,systemd-sysv,udev,dbus,kmod,linux-image-amd64,initramfs-tools,python3,python3-venv"
    ",mosquitto,mosquitto-clients"
)


def cache_folder(suite):
    folder = ROOT / "build" / "vm" / suite
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def build_disk(suite):
    """The folder that holds root.ext4, vmlinuz and initrd.img."""
    folder = cache_folder(suite)
    listing = folder / "packages.txt"
    if listing.exists() and listing.read_text() == PACKAGES:
        return folder
    print(f"Building the {suite} image in {folder}", file=sys.stderr)
    with tempfile.TemporaryDirectory() as scratch:
        tree = Path(scratch) / "root"
        subprocess.run(
            ["mmdebstrap", "--quiet", "--variant=minbase", f"--include={PACKAGES}", suite, tree],
            check=True,
        )
        shutil.copy(tree / "vmlinuz", folder)
        shutil.copy(tree / "initrd.img", folder)
        partial = folder / "root.partial"
        partial.unlink(missing_ok=True)
        subprocess.run(["mke2fs", "-q", "-t", "ext4", "-d", tree, partial, "6G"], check=True)
        partial.rename(folder / "root.ext4")
    listing.write_text(PACKAGES)
    return folder


def download_wheels(suite):
    """The folder of wheels for the guest's Python, fetched again when the requirements change."""
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text())
    project = settings["project"]
    extras = project["optional-dependencies"]
    wanted = [*settings["build-system"]["requires"], *project["dependencies"]]
    for extra in re.findall(r"\w+", extras["all"][0])[1:]:
        wanted += extras[extra]
    folder = cache_folder(suite) / "wheels"
    listing, text = folder / "requirements.txt", "\n".join(wanted)
    if listing.exists() and listing.read_text() == text:
        return folder
    shutil.rmtree(folder, ignore_errors=True)
    command = [sys.executable, "-m", "pip", "download", "--quiet", "--only-binary=:all:"]
    command += [f"--python-version={PYTHONS[suite]}", "--platform=manylinux2014_x86_64"]
    command += [f"--platform=manylinux_2_{minor}_x86_64" for minor in range(17, 37)]
    subprocess.run([*command, "--dest", folder, *wanted], check=True)
    listing.write_text(text)
    return folder
