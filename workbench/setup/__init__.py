"""`enose setup`: find the boards, show their values, and write the configuration."""

import os
import shlex
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from enose.client import default_socket
from enose.core.errors import UserError
from enose.daemon.config import load_config
from enose.workbench.doctor import SERVICE_CONFIG
from enose.workbench.doctor.service import find_service
from enose.workbench.setup.boards import Board
from enose.workbench.setup.chips import search_adcs, search_buses, usual_buses
from enose.workbench.setup.config_file import ConfigFile
from enose.workbench.setup.occupancy import Occupancy, daemons_devices
from enose.workbench.setup.ports import search_ports, usual_ports
from enose.workbench.setup.questions import Questions, say
from enose.workbench.setup.values import show_values

SERVICE_FOLDER = "/var/lib/enose/"
OWN_CONFIG = Path("enose.yaml")
PLACEHOLDER = "/dev/serial/by-id/YOUR-BOARD"  # in the configuration that the installer writes
GONE = ("absent", "unplugged")


class Scope(NamedTuple):
    """Where to look. With no port and no bus: everywhere."""

    ports: Sequence[str]
    buses: Sequence[str]
    baud: int | None
    patience_s: float


def set_up(path: Path | None, socket_path: str | None, scope: Scope, asking: bool) -> Path:
    """Returns the configuration's path."""
    installed = find_service() is not None
    path = path or (SERVICE_CONFIG if installed else OWN_CONFIG)
    for_service = installed and path.resolve() == SERVICE_CONFIG.resolve()
    if not os.access(path.resolve().parent, os.W_OK):
        advice = "Run: sudo enose setup" if for_service else "Name another file with --config."
        raise UserError(f"cannot write in {path.resolve().parent}. {advice}")
    file = ConfigFile(path, _first_keys(for_service, socket_path))
    if file.mistake:
        say(f"{file.mistake} So this starts from nothing, and keeps a copy of that file.")
    socket_path = socket_path or (file.config.socket if file.config else default_socket())
    use, questions = Occupancy(socket_path), Questions(asking)
    boards = _choose(file, use, scope, questions)
    if boards == file.boards:
        say(f"{path} needs no change.")
        return path
    print(f"\n{file.text(boards)}")
    if not questions.confirm(f"Write this to {path}{', and restart the service' * for_service}?"):
        raise UserError("nothing has changed.")
    kept = file.write(boards)
    say(f"Wrote {path}." + (f" The old one is {kept}." if kept else ""))
    if for_service:
        _restart(socket_path)
    elif not use.running:
        say(f"To start the nose: enose run --config {shlex.quote(str(path))}")
        if (socket_path := load_config(path).socket) != default_socket():
            say(f"For the other commands: export ENOSE_SOCKET={shlex.quote(socket_path)}")
    return path


def _first_keys(for_service: bool, socket_path: str | None) -> dict[str, str]:
    folder = SERVICE_FOLDER if for_service else ""
    keys = {"model": f"{folder}model.npz", "state": f"{folder}state.npz"}
    if socket_path:
        keys["socket"] = str(Path(socket_path).absolute())
    elif not for_service and "ENOSE_SOCKET" not in os.environ:
        keys["socket"] = "enose.sock"  # only root may write where the service's is
    return keys


def _choose(file: ConfigFile, use: Occupancy, scope: Scope, questions: Questions) -> list[Board]:
    old = [board for board in file.boards if board.config.places != [PLACEHOLDER]]
    new = sorted(_search(scope, old, use), key=lambda board: board.precedence)
    faults = _read([*old, *new], use, questions.asking and sys.stdin.isatty())
    # A model may need the channels of a board that is only unplugged.
    trained = bool(file.config and file.config.model and Path(file.config.model).exists())
    boards = []
    for board, fault in zip(old, faults, strict=False):
        name, wanted = board.config.name, True
        if new and board.config.driver == "simulator":
            wanted = questions.confirm(f"Keep {name}, which is simulated?", default=False)
        elif new and fault.get(name) in GONE:
            wanted = questions.confirm(f"Keep {name}, which is not there?", default=trained)
        if wanted:
            boards.append(board)
        else:
            say(f"Leaving {name} out.")
    for board, fault in zip(new, faults[len(old) :], strict=True):
        if described := questions.describe(board, fault, boards):
            boards.append(described)
    if not boards:
        raise UserError(
            "there is no board to use, and nothing has changed. Plug one in, or name its place"
            " with --port or --bus. docs/devices.md lists what works."
        )
    return boards


def _search(scope: Scope, old: list[Board], use: Occupancy) -> list[Board]:
    everywhere = not (scope.ports or scope.buses)
    ports, buses = (usual_ports(), usual_buses()) if everywhere else (scope.ports, scope.buses)
    return [
        *search_buses(buses, old, use),
        *(search_adcs(old) if everywhere else ()),
        *search_ports(ports, old, use, scope.baud, scope.patience_s),
    ]


def _read(boards: Sequence[Board], use: Occupancy, until_enter: bool) -> list[dict[str, str]]:
    """Each board's faults: from reading it or, if the daemon has it, from the daemon."""
    free = {
        place: board.config
        for place, board in enumerate(boards)
        if board.config.driver not in ("pipe", "simulator") and not use.obstacle(board.config)
    }
    seen = dict(zip(free, show_values([*free.values()], until_enter) if free else (), strict=True))
    told = {name: device["fault"] for name, device in use.running.items()}
    return [seen.get(place, told) for place in range(len(boards))]


def _restart(socket_path: str) -> None:
    """Returns once each device has a sample or a fault, so that the doctor can judge it."""
    say("Restarting the service.")
    subprocess.run(["systemctl", "restart", "enose.service"], check=False)  # the doctor says why
    while any(device["state"] == "starting" for device in daemons_devices(socket_path).values()):
        time.sleep(0.5)
