"""Putting a model into the running daemon. The daemon only reads; every write happens here."""

import fcntl
import filecmp
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from enose.client import Client, Refused
from enose.core.errors import UserError
from enose.core.replacing import is_model, set_aside
from enose.models import Model


class ModelSlot:
    """The daemon's model file. Making one checks all that can be checked without a model."""

    def __init__(self, socket_path: str) -> None:
        self._socket_path = socket_path
        with Client(socket_path) as client:
            named = client.status()["model_path"]
        if not named:
            raise UserError(
                "the daemon has no place for a model. Add `model: model.npz` to its"
                " configuration, and restart it."
            )
        self.path = Path(named)
        self.previous = self.path.with_name(f"{self.path.stem}.previous{self.path.suffix}")
        # Only renames touch the lasting names: a link there is replaced, and never written through.
        self._incoming, self._outgoing, self._displaced = (
            self.path.with_name(f".{self.path.name}.{word}") for word in ("new", "old", "older")
        )
        if not self.path.parent.is_dir():
            raise UserError(
                f"the daemon's model belongs in {self.path.parent}. Create that folder."
            )
        if not os.access(self.path.parent, os.R_OK | os.W_OK | os.X_OK):
            raise UserError(
                f"no permission to write in {self.path.parent}. Join its group"
                " (`sudo usermod -aG enose $USER`) and log in again."
            )
        if self.path.exists() and not self.path.is_file():
            raise UserError(f"the daemon's model {self.path} is not a file. Correct `model:`.")

    def activate(self, model: Model) -> Path | None:
        """Returns where the file that it replaced is now, if there was one."""
        with self._locked() as folder:
            return self._swap(model, folder)

    def go_back(self) -> tuple[Model, Path | None]:
        """The model that is left becomes the previous one, so this undoes itself."""
        with self._locked() as folder:
            if not self.previous.exists():
                raise UserError(f"there is no previous model: {self.previous} does not exist.")
            model = Model.load(self.previous)
            return model, self._swap(model, folder)

    def clear(self) -> None:
        """Leave the daemon untrained. Its model becomes the previous one."""
        with self._locked() as folder, Client(self._socket_path) as client:
            client.unload()
            with suppress(FileNotFoundError):
                self.path.replace(self.previous)
            os.fsync(folder)

    def _swap(self, model: Model, folder: int) -> Path | None:
        """At every instant the old model is in place, or in the previous one's, or in both."""
        with Client(self._socket_path) as client:
            model.columns(client.status()["channels"], "the daemon")
        old = None
        with suppress(UserError):
            old = Model.load(self.path)
        kept, placed = None, None
        try:
            model.save(self._incoming)
            self._share(self._incoming)
            if old and old.digest != model.digest:
                kept = self._keep_as_previous(folder)
            elif not old and os.path.lexists(self.path):
                kept = set_aside(self.path)  # it must not displace a good model to go back to
            placed = self._incoming.replace(self.path)
            os.fsync(folder)
            self._reload(model)
        except BaseException as error:
            if kept:
                kept.replace(self.path)
            elif placed and not old:
                self.path.unlink()
            self._tidy(folder)
            with suppress(UserError), Client(self._socket_path) as client:
                client.reload()  # clears the error from its status
            if isinstance(error, UserError):
                verb = "refused the model" if isinstance(error, Refused) else "did not take it"
                raise UserError(f"nothing has changed, for the daemon {verb}: {error}") from None
            raise
        self._displaced.unlink(missing_ok=True)
        return kept

    def _keep_as_previous(self, folder: int) -> Path:
        """The one that was previous waits under a hidden name until the swap has succeeded."""
        with self.path.open("rb") as old, self._outgoing.open("xb") as copy:
            shutil.copyfileobj(old, copy)
        self._share(self._outgoing)
        if self.previous.is_file() and is_model(self.previous):
            self.previous.replace(self._displaced)
        elif os.path.lexists(self.previous):
            set_aside(self.previous)
        self._outgoing.replace(self.previous)
        os.fsync(folder)
        return self.previous

    def _tidy(self, folder: int) -> None:
        """After a swap that failed or was killed. One that never took place displaces nothing."""
        if self._displaced.exists() and (
            not self.previous.exists()
            or (self.path.exists() and filecmp.cmp(self.path, self.previous, shallow=False))
        ):
            self._displaced.replace(self.previous)
        for path in (self._incoming, self._outgoing, self._displaced):
            path.unlink(missing_ok=True)
        os.fsync(folder)

    def _reload(self, model: Model) -> None:
        with Client(self._socket_path) as client:
            if client.reload()["model"]["hash"] != model.digest:
                raise UserError(f"it sees another file at {self.path}. Is it in a container?")

    def _share(self, path: Path) -> None:
        """Make it readable by the folder's group, which is the service's, whatever the umask."""
        file = os.open(path, os.O_RDONLY | os.O_NOFOLLOW)
        try:
            with suppress(PermissionError):
                os.fchown(file, -1, self.path.parent.stat().st_gid)
            os.fchmod(file, os.fstat(file).st_mode & 0o666 | 0o640)
            os.fsync(file)
        finally:
            os.close(file)

    @contextmanager
    def _locked(self) -> Iterator[int]:
        folder = os.open(self.path.parent, os.O_RDONLY)
        try:
            fcntl.flock(folder, fcntl.LOCK_EX)
            self._tidy(folder)
            yield folder
        finally:
            os.close(folder)
