"""Replacing only the files that enose wrote. Any other may be a user's only copy."""

import itertools
import os
import zipfile
from collections.abc import Callable
from pathlib import Path

from enose.core.errors import UserError


def check_replaceable(path: Path, is_ours: Callable[[Path], bool], kind: str) -> None:
    """Raise UserError unless `path` is new, empty, or a file of ours that is not read-only."""
    if not path.exists():
        return
    if not path.is_file() or (path.stat().st_size and not is_ours(path)):
        raise UserError(f"{path} exists and is not {kind}. Choose another name, or remove it.")
    if not path.stat().st_mode & 0o222:
        raise UserError(f"{path} is read-only. Choose another name, or remove it.")


def check_model_output(path: Path) -> None:
    """Call this before the wait for a model, and again before it is saved."""
    if not path.parent.is_dir():
        raise UserError(f"cannot write {path}: there is no folder {path.parent}")
    if not os.access(path.resolve().parent, os.W_OK | os.X_OK):
        raise UserError(f"no permission to write in {path.resolve().parent}. Name another folder.")
    check_replaceable(path, is_model, "a model from enose")


def is_model(path: Path) -> bool:
    """Of any release, so also one that this release cannot load."""
    return has_array(path, "enose_format")


def has_array(path: Path, name: str) -> bool:
    """Whether the file is an .npz archive with that array."""
    try:
        with zipfile.ZipFile(path) as archive:
            return f"{name}.npy" in archive.namelist()
    except (OSError, zipfile.BadZipFile, ValueError, NotImplementedError):
        return False


def set_aside(path: Path) -> Path:
    """Move a file that is in the way to NAME.unusable.EXT, or the next such name that is free."""
    return path.rename(free_name(path, "unusable"))


def free_name(path: Path, word: str) -> Path:
    """The first of NAME.WORD.EXT, NAME.WORD-2.EXT and so on that no file has."""
    words = itertools.chain([word], (f"{word}-{number}" for number in itertools.count(2)))
    names = (path.with_name(f"{path.stem}.{word}{path.suffix}") for word in words)
    return next(name for name in names if not os.path.lexists(name))
