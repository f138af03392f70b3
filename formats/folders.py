"""Finding the logs in a folder, and naming every file that is passed over."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from enose.core.errors import UserError
from enose.core.names import listed, match_channels
from enose.formats.importers.bosch import LABEL_SUFFIX

_LOG_NAME = re.compile(r".*\.([ct]sv|bmerawdata|lvm|nos)(\.gz)?", re.IGNORECASE)
_CLUTTER = re.compile(r"\._.*|~\$.*|\.~lock\..*|\.DS_Store|\..*\.tmp")  # systems leave these


def logs_in(
    folder: Path, channels_of: Callable[[Path], tuple[str, ...]], warn: Callable[[str], None]
) -> list[Path]:
    """A file that is named as a log is one, so its faults are errors. Any other file is tried."""
    passed_over: dict[str, list[str]] = defaultdict(list)
    files = []
    for path in _walk(folder, set()):
        if path.name.startswith("."):
            if path.is_dir() or _LOG_NAME.fullmatch(path.name):
                passed_over["it is hidden"].append(str(path))
        elif path.suffix != LABEL_SUFFIX or not path.with_suffix(".bmerawdata").exists():
            files.append(path)
    logs = {path for path in files if _LOG_NAME.fullmatch(path.name)}
    tried = {}
    for path in (path for path in files if path not in logs):
        try:
            if not path.is_file():
                raise UserError("no regular file")
            tried[path] = channels_of(path)
        except UserError as error:
            reason = str(error).removeprefix(str(path)).lstrip(",: ")
            passed_over[f"not readable as a log ({reason})"].append(str(path))
    # A page of notes may hold a few numbers too.
    counts = Counter(tried.values())
    usual = max(counts, key=lambda channels: (counts[channels], len(channels)), default=())
    if logs and tried:
        with suppress(UserError):
            usual = channels_of(min(logs))
    for path, channels in tried.items():
        if max(match_channels(usual, channels).columns) >= 0:
            logs.add(path)
        else:
            passed_over["it has none of the other logs' channels"].append(str(path))
    for reason, names in passed_over.items():
        warn(f"passed over {listed(names, len(names))}: {reason}")
    return [path for path in files if path in logs]


def _walk(folder: Path, visited: set[Path]) -> Iterator[Path]:
    """Files and hidden folders, with run-2 before run-10."""
    if folder.resolve() in visited:  # through a link
        return
    visited.add(folder.resolve())
    for path in sorted(
        folder.iterdir(), key=lambda p: (re.sub(r"\d+", lambda m: m[0].zfill(20), p.name), p.name)
    ):
        if path.is_dir() and not path.name.startswith("."):
            yield from _walk(path, visited)
        elif not _CLUTTER.fullmatch(path.name):
            yield path
