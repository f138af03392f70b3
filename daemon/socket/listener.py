"""Claiming the socket's path, and giving it back."""

import errno
import fcntl
import os
import socket
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from enose.core.errors import UserError
from enose.daemon.errors import ConfigError

MAX_PATH_BYTES = 107


@contextmanager
def listening(path: Path) -> Iterator[socket.socket]:
    """A non-blocking listener that only the owner and the group may connect to."""
    if len(bytes(path)) > MAX_PATH_BYTES:
        raise ConfigError(f"the socket's path is over {MAX_PATH_BYTES} bytes. Shorten {path}.")
    with socket.socket(socket.AF_UNIX) as listener:
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with _locked(path.parent):
                _remove_if_stale(path)
                listener.bind(str(path))
                path.chmod(0o660)  # nobody can connect before `listen`
                listener.listen(1024)
        except OSError as error:
            passing = error.errno in (errno.ENOSPC, errno.ENOMEM, errno.ENFILE)
            raise (UserError if passing else ConfigError)(
                f"cannot create the socket {path}: {error.strerror}."
                " Choose a folder that you may write to, with --socket or `socket:`."
            ) from None
        listener.setblocking(False)
        ours = path.lstat()
        try:
            yield listener
        finally:
            with suppress(OSError):
                if os.path.samestat(ours, path.lstat()):
                    path.unlink()


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """Of two daemons that start at once, neither may take the other's new socket for stale."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def _remove_if_stale(path: Path) -> None:
    try:
        mode = path.lstat().st_mode
    except FileNotFoundError:
        return
    if not stat.S_ISSOCK(mode):
        raise ConfigError(f"{path} exists and is not a socket. Move it, or choose another path.")
    with socket.socket(socket.AF_UNIX) as probe:
        probe.setblocking(False)
        try:
            probe.connect(str(path))
        except ConnectionRefusedError:
            path.unlink()
            return
        except BlockingIOError:
            pass  # alive, with a full queue
    raise UserError(f"another daemon is running on {path}. Stop it, or choose another socket.")
