"""What is scored: enose, or anything else with its command line."""

import json
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from sets import Log, write_log


@dataclass(frozen=True)
class Tool:
    command: Sequence[str] = (sys.executable, "-m", "enose")
    train_flags: Sequence[str] = ()

    def answers(self, training: list[Log], tests: list[Log]) -> Iterator[list[dict]]:
        """The readings of each test log, by a model of the training logs if there are any."""
        if not training:
            return self.classify(tests, None)
        with self.model("train", training, *self.train_flags) as model:
            return self.classify(tests, model)

    @contextmanager
    def model(self, verb: str, logs: list[Log], *flags: str) -> Iterator[str]:
        """The path of what `train` or `calibrate` makes of the logs."""
        with _written(logs, labelled=True) as paths:
            model = str(Path(paths[0]).with_name("model.npz"))
            self._run(verb, *paths, *flags, "-o", model)
            yield model

    def classify(self, logs: list[Log], model: str | None) -> Iterator[list[dict]]:
        with _written(logs, labelled=False) as paths:
            lines = self._run("classify", *paths, *["--model", model] * bool(model), "--json")
        if len(lines) != (rows := sum(len(log.time_s) for log in logs)):
            sys.exit(f"classify printed {len(lines)} readings for {rows} rows")
        readings = map(json.loads, lines)
        return (list(islice(readings, len(log.time_s))) for log in logs)

    def _run(self, verb: str, *arguments: str) -> list[str]:
        done = subprocess.run([*self.command, verb, *arguments], capture_output=True, text=True)
        if done.returncode:
            command = shlex.join([*self.command, verb])
            sys.exit(f"{done.stderr[-2000:]}\n{command} ended with status {done.returncode}")
        return done.stdout.splitlines()


@contextmanager
def _written(logs: list[Log], *, labelled: bool) -> Iterator[list[str]]:
    """The files are numbered, since a name could give away the odor."""
    with tempfile.TemporaryDirectory(prefix="enose-") as folder:
        paths = [Path(folder, f"{index:04}.csv") for index in range(len(logs))]
        for log, path in zip(logs, paths, strict=True):
            write_log(log, path, labelled=labelled)
        yield list(map(str, paths))
