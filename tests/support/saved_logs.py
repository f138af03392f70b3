"""Recordings as files, and under other labels."""

from dataclasses import replace

from enose.formats.writer import LogWriter


def save(folder, recordings):
    folder.mkdir(exist_ok=True)
    paths = [folder / f"{recording.name}.csv" for recording in recordings]
    for path, recording in zip(paths, recordings, strict=True):
        with path.open("w", newline="", encoding="utf-8") as file:
            with_amount = recording.amounts is not None
            LogWriter(file, recording.channels, with_amount=with_amount).write_recording(recording)
    return [str(path) for path in paths]


def renamed(recording, names):
    return replace(recording, label_names=tuple(names.get(n, n) for n in recording.label_names))
