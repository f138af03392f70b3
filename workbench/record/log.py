"""The recorder's files: always new, in whole lines, and on the disk within a second."""

import csv
import io
import itertools
import os
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from enose.core.atomic import atomic_write
from enose.core.errors import UserError
from enose.core.frame import AIR
from enose.formats.writer import LogWriter

SYNC_EVERY_S = 0.5


class LogFile:
    """A new log at the first of `paths` that is free. Each odor's rows get the `amount`."""

    def __init__(
        self, paths: Iterable[Path], channels: Sequence[str], amount: float | None = None
    ) -> None:
        self.channels, self._amount = list(channels), amount
        self.size = 0
        self._text = io.StringIO()  # the header waits here, to go out with the first row
        self._writer = LogWriter(
            self._text, channels, with_sample=True, with_amount=amount is not None
        )
        for self.path in paths:
            with suppress(FileExistsError):
                self._fd = os.open(self.path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o666)
                break
        else:
            raise _exists(self.path)
        self._error: OSError | None = None
        self._lock, self._closed = threading.Lock(), threading.Event()
        # A memory card may take a second over a sync, and the frames must not wait for it.
        self._syncer = threading.Thread(target=self._keep_synced, daemon=True)
        self._syncer.start()

    def write(self, time_s: float, label: str, values: Iterable[float | None], sample: str) -> None:
        amount = None if label in ("", AIR) else self._amount
        self._writer.write(time_s, label, values, sample, amount)
        data = self._text.getvalue().encode()
        self._text.seek(0)
        self._text.truncate()
        try:
            if self._error:
                raise self._error
            written = 0
            while written < len(data):
                written += os.pwrite(self._fd, data[written:], self.size + written)
        except OSError as error:
            with suppress(OSError):
                os.ftruncate(self._fd, self.size)  # half a number would read as a wrong one
            raise self._failure(error) from None
        self.size += len(data)

    def unlabel(self, from_s: float) -> None:
        """Take back the labels from this time on, when they turn out to be untrue."""
        try:
            with self.path.open("rb") as old, atomic_write(self.path) as new:
                new.write(old.readline())
                for line in old:
                    if float(line[: line.index(b",")]) >= from_s:
                        time_cell, *cells = next(csv.reader([line.decode()]))
                        blanks = [""] * (len(cells) - len(self.channels))
                        line = (
                            ",".join([time_cell, *blanks, *cells[len(blanks) :]]).encode() + b"\n"
                        )
                    new.write(line)
                size = new.tell()
            with self._lock:
                replaced, self._fd, self.size = self._fd, os.open(self.path, os.O_WRONLY), size
                os.close(replaced)
        except OSError as error:
            raise UserError(
                f"cannot correct {self.path}: {error.strerror}. Its labels from {from_s} on are"
                f" wrong: remove them with `enose convert --label '' --from {from_s}`."
            ) from None

    def close(self) -> None:
        self._closed.set()
        self._syncer.join()
        os.close(self._fd)
        if not self.size:
            self.path.unlink(missing_ok=True)
        elif self._error:
            raise self._failure(self._error)

    def _keep_synced(self) -> None:
        synced, last = 0, False
        try:
            folder = os.open(self.path.parent, os.O_RDONLY)
            try:
                os.fsync(folder)
            finally:
                os.close(folder)
            while not last:
                last = self._closed.wait(SYNC_EVERY_S if synced else 0.01)
                with self._lock:
                    if synced != self.size:
                        synced = self.size
                        os.fdatasync(self._fd)
        except OSError as error:
            self._error = error

    def _failure(self, error: OSError) -> UserError:
        return UserError(
            f"cannot write {self.path}: {error.strerror}. The rows so far are kept."
            " Make room or check the disk, and record again."
        )


class Logs:
    """Where a recording goes: one named file, or new files in a folder, made when a row comes."""

    def __init__(self, target: Path, amount: float | None = None) -> None:
        self._amount = amount
        self.paths: list[Path] = []
        self.file: LogFile | None = None
        self._named = target if target.suffix.casefold() == ".csv" and not target.is_dir() else None
        self.folder = target.parent if self._named else target
        if self._named and os.path.lexists(target):
            raise _exists(target)
        if (
            not self._named
            and not target.is_dir()
            and (target.suffix[1:].isalpha() or target.exists())
        ):
            raise UserError(f"{target} is neither a folder nor a new name that ends in .csv.")
        self.folder.mkdir(parents=True, exist_ok=True)
        if not os.access(self.folder, os.W_OK | os.X_OK):
            raise UserError(f"no permission to write in {self.folder}. Name another folder.")

    def write(
        self, time_s: float, label: str, values: dict[str, float | None], sample: str
    ) -> None:
        if not self.file:
            self.file = LogFile(self._names(time_s), list(values), self._amount)
            self._opened(self.file)
        self.file.write(time_s, label, values.values(), sample)

    def wants_new_clock(self, time_s: float, wall_s: float) -> bool:
        """Whether a file has ended here, so that the next can start from the wall clock."""
        return False

    def unlabel(self, from_s: float) -> None:
        if self.file:
            self.file.unlabel(from_s)

    def start_round(self) -> None:
        """A log for each round lets training and evaluation hold out whole recordings."""
        if not self._named:
            self.close()

    def channels_changed(self) -> None:
        raise UserError("the daemon came back with other channels. Start a new recording.")

    def close(self) -> None:
        file, self.file = self.file, None
        if file:
            file.close()

    def _opened(self, file: LogFile) -> None:
        self.paths.append(file.path)

    def _names(self, time_s: float) -> Iterator[Path]:
        if self._named:
            yield self._named
            return
        stem = file_stamp(time_s)
        yield self.folder / f"{stem}.csv"
        yield from (self.folder / f"{stem}_{number}.csv" for number in itertools.count(2))


def file_stamp(time_s: float) -> str:
    return time.strftime("%Y-%m-%d_%H%M%S", time.localtime(time_s))


def _exists(path: Path) -> UserError:
    return UserError(
        f"{path} exists, and a log is never overwritten. Name a new file, or a folder."
    )
