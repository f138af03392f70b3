"""`enose classify`"""

import argparse
import sys
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from enose.cli.loading import loading
from enose.cli.log_flags import add_log_flags, log_options
from enose.client.text import clock, printable
from enose.core.episodes import Episode, EpisodeTracker
from enose.core.errors import UserError

if TYPE_CHECKING:
    from enose.formats.recording import Recording
    from enose.models import Nose
    from enose.models.weights import Array

Result = TypeVar("Result")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("logs", nargs="+", type=Path, metavar="LOG", help="a log, or a folder")
    parser.add_argument("--model", type=Path, help="the model file (default: only detect)")
    parser.add_argument("--json", action="store_true", help="print one reading per row")
    add_log_flags(parser)


def run(args: argparse.Namespace) -> None:
    with loading():
        from enose.formats.faults import EmptyLog
        from enose.formats.reader import find_logs, print_note, read_chunks
        from enose.models import Model, Nose

        trained, options = args.model and Nose(Model.load(args.model)), log_options(args)
    paths, empty = find_logs(args.logs, options), 0
    for path in paths:
        try:
            first = next(rest := read_chunks(path, options))
            nose, chunks = trained or Nose(Model.untrained(first.channels)), chain([first], rest)
            nose.reset()
            if args.json:
                _print_readings(nose, chunks)
            else:
                _print_episodes(path, list(_episodes(nose, chunks)))
        except EmptyLog as error:
            empty += 1
            if empty == len(paths):
                raise
            print_note(f"{error}; skipped")


def _print_readings(nose: "Nose", chunks: Iterable["Recording"]) -> None:
    import gc

    import msgspec

    gc.disable()  # readings hold no cycles, and looking for some takes a third of the time
    encoder = msgspec.json.Encoder()
    try:
        for _, readings in _beside_reading(nose, nose.readings, chunks):
            sys.stdout.buffer.write(encoder.encode_lines(readings))
    finally:
        gc.enable()


def _episodes(nose: "Nose", chunks: Iterable["Recording"]) -> Iterator[Episode]:
    from enose.models.runs import runs

    tracker = EpisodeTracker()
    for chunk, trace in _beside_reading(nose, nose.run, chunks):
        yield from filter(None, map(tracker.extend, runs(trace, chunk.time_s, nose.model.classes)))


def _beside_reading(
    nose: "Nose", step: Callable[["Array", "Array"], Result], chunks: Iterable["Recording"]
) -> Iterator[tuple["Recording", Result]]:
    """Step through each chunk on another core, while this one reads the next."""
    from concurrent.futures import Future, ThreadPoolExecutor

    waiting: list[tuple[Recording, Future[Result]]] = []
    with ThreadPoolExecutor(1) as worker:
        try:
            for chunk in chunks:
                waiting.append((chunk, worker.submit(step, chunk.time_s, nose.model.align(chunk))))
                if len(waiting) > 1:
                    chunk, result = waiting.pop(0)
                    yield chunk, result.result()
        except UserError:  # the rows above a broken one are still answered
            yield from ((chunk, result.result()) for chunk, result in waiting)
            raise
        yield from ((chunk, result.result()) for chunk, result in waiting)


def _print_episodes(path: Path, episodes: list[Episode]) -> None:
    print(printable(str(path)))
    if not episodes:
        print("  no episode of two seconds or more")
        return
    when = partial(clock, with_day=True, unit="")
    width = max(8, *(len(when(episode.end)) for episode in episodes))
    print(f"  {'start':>{width}}  {'end':>{width}}   seconds  peak  state     odor")
    for episode in episodes:
        peak = "" if episode.peak_confidence is None else f"{episode.peak_confidence:.0%}"
        print(
            f"  {when(episode.start):>{width}}  {when(episode.end):>{width}}"
            f"  {episode.duration_s:8.1f}  {peak:>4}  {episode.state:8}"
            f"  {printable(episode.odor or '')}".rstrip()
        )
