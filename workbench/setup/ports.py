"""Looking for boards on serial ports, and for the entries that they already have."""

import errno
import os
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from pathlib import Path
from threading import Thread

from enose.core.names import listed
from enose.drivers.lines.serial_port import SerialConfig
from enose.workbench.doctor.ports import device_nodes, serial_ports
from enose.workbench.setup.boards import Board
from enose.workbench.setup.listening import BAUDS, Heard, listen
from enose.workbench.setup.occupancy import Occupancy
from enose.workbench.setup.questions import say

BLUETOOTH_PORT = "serial1"
SHOWN_LINES = 3


def usual_ports() -> list[str]:
    return [str(port) for port in serial_ports() if port.name != BLUETOOTH_PORT]


def search_ports(
    paths: Sequence[str], old: list[Board], use: Occupancy, baud: int | None, patience_s: float
) -> Iterator[Board]:
    """In `old`, an entry moves with its board, and goes if its port has another sketch now."""
    hearings = {}
    for path in {os.path.realpath(path): str(Path(path).absolute()) for path in paths}.values():
        known = _entry_on(path, old)
        if obstacle := use.obstacle(SerialConfig(name="port", channels=("any",), port=path)):
            say(f"{path}: left alone: {obstacle}")
        elif not (known and (known.start or known.poll)):  # that one speaks only when asked
            say(f"{path}: listening")
            bauds = [baud] if baud else [*dict.fromkeys([known.baud, *BAUDS] if known else BAUDS)]
            hearings[path] = _in_background(path, bauds, patience_s)
    for path, hearing in hearings.items():
        try:
            heard = hearing.result()
            if not (new := heard.board()):
                _explain(heard)
            elif not _match_entry(heard, new, old):
                yield new
        except OSError as error:
            cause = os.strerror(error.errno) if error.errno else "no serial port, or it has gone"
            busy = error.errno in (errno.EAGAIN, errno.EBUSY)
            say(f"{path}: {'another program has it open' if busy else cause}")
        except ValueError as error:
            say(f"{path}: cannot be used: {error}")


def _entry_on(port: str, old: Sequence[Board]) -> SerialConfig | None:
    entries = (board.config for board in old if isinstance(board.config, SerialConfig))
    return next((entry for entry in entries if Path(port).resolve() in device_nodes(entry)), None)


def _match_entry(heard: Heard, new: Board, old: list[Board]) -> bool:
    """Whether the port's entry, or else one whose port has gone, reads these lines."""
    known, samples = _entry_on(heard.port, old), len(heard.sample_times_s(new.config))
    for place, board in enumerate(old):
        if not isinstance(entry := board.config, SerialConfig):
            continue
        moved = not known and not any(map(Path.exists, device_nodes(entry)))
        if (entry is known or moved) and 2 * len(heard.sample_times_s(entry)) >= samples:
            port = {"port": heard.port} if moved else {}
            baud = {"baud": heard.baud} if heard.baud != entry.baud else {}
            old[place] = board.changed(**port, **baud)
            say(f"{heard.port}: {entry.name}, which is set up already")
            return True
    say(f"{heard.port}: at {heard.baud} baud, {listed(new.config.channels, 6)}")
    if known:
        say(f"  They replace {known.name}, whose keys do not fit these lines.")
        old[:] = [board for board in old if board.config is not known]
    return False


def _in_background(port: str, bauds: Sequence[int], patience_s: float) -> Future[Heard]:
    """Not an executor, which would hold Ctrl-C up until every port had been heard."""
    hearing: Future[Heard] = Future()

    def work() -> None:
        try:
            hearing.set_result(listen(port, bauds, patience_s))
        except Exception as error:
            hearing.set_exception(error)

    Thread(target=work, daemon=True).start()
    return hearing


def _explain(heard: Heard) -> None:
    if heard.garbled:
        say(f"{heard.port}: only noise. If the board prints text, name its rate with --baud")
    elif heard.lines or heard.after_boot:
        say(f"{heard.port}: no repeating lines of numbers at {heard.baud} baud")
        for line in heard.lines[-SHOWN_LINES:] or [heard.after_boot]:
            say(f"  | {line[:100].decode(errors='replace').strip()}")
    else:
        advice = "A slow board needs --seconds, and one that waits for a command `start` or `poll`"
        say(f"{heard.port}: silent. {advice}")
