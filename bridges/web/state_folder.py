"""The folder in which the server and `enose web --pair` meet, and which holds the history."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec

from enose.client.events import INSTALLED_FOLDER

INSTALLED = INSTALLED_FOLDER.with_name("web")
ADDRESS = "address.json"


def default_folder() -> Path:
    """On an installed nose it is the same for the service, for root and for any user."""
    if INSTALLED.parent.is_dir():
        return INSTALLED
    return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state", "enose/web")


def history_path(folder: Path, socket_path: str) -> Path:
    """Two noses on one machine have a history each."""
    digest = hashlib.sha256(os.fsencode(Path(socket_path).absolute())).hexdigest()
    return folder / f"history-{digest[:8]}.jsonl"


@contextmanager
def address_posted(folder: Path, bind: str, port: int) -> Iterator[None]:
    """The service's options are in a file that `--pair` may not be allowed to read."""
    with suppress(OSError):
        (folder / ADDRESS).unlink(missing_ok=True)  # it may be another user's
        (folder / ADDRESS).write_bytes(msgspec.json.encode((bind, port)))
    try:
        yield
    finally:
        if posted_address(folder) == (bind, port):
            with suppress(OSError):
                (folder / ADDRESS).unlink()


def posted_address(folder: Path) -> tuple[str, int] | None:
    with suppress(OSError, ValueError):
        return msgspec.json.decode((folder / ADDRESS).read_bytes(), type=tuple[str, int])
    return None
