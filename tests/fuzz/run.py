"""Feed damaged input to each of our parsers for a while. A seed always makes the same case."""

import argparse
import logging
import multiprocessing
import os
import resource
import signal
import sys
import tempfile
import time
import traceback
from collections import Counter
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

ROOT = Path(__file__).parents[2]
# The kernel checks no index, so here numba does. Its cache does not know of that option.
os.environ |= {"NUMBA_BOUNDSCHECK": "1", "OPENBLAS_NUM_THREADS": "1"}
os.environ.setdefault("NUMBA_CACHE_DIR", str(ROOT / "build" / "numba-boundscheck"))
sys.path.insert(0, str(ROOT / "tests" / "support"))

MEMORY_CAP_BYTES = 1500 * 2**20
CASE_TIMEOUT_S = 60


@contextmanager
def lines(folder):
    from input_mutations import check_lines

    yield lambda seed: check_lines(folder, seed)


@contextmanager
def chips(folder):
    from chip_mutations import check_chip

    yield lambda seed: check_chip(folder, seed)


@contextmanager
def requests(folder):
    from daemons import live_daemon
    from input_mutations import check_requests

    with live_daemon(folder, folder / "enose.sock") as daemon:
        yield lambda seed: check_requests(daemon, seed)


@contextmanager
def logs(folder):
    from log_mutations import check_log, mutated_log

    yield lambda seed: check_log(folder, *mutated_log(seed)) or {"read or refused": 1}


@contextmanager
def tables(folder):
    from log_mutations import check_table, mutated_log

    yield lambda seed: [check_table(folder, *mutated_log(seed))]


@contextmanager
def configuration(folder):
    from input_mutations import check_config, mutated_config

    yield lambda seed: check_config(folder, mutated_config(seed))


@contextmanager
def events(folder):
    from event_bench import EventBench
    from event_mutations import check_folder

    EventBench(folder / "good", period_s=5).expose("ethanol", "acetone").end()
    labels = '{"now": {"events": {"1": "wine"}}, "before": {"events": {"2": "air"}}}'
    (folder / "good" / "labels.json").write_text(labels)
    yield lambda seed: check_folder(folder / "good", folder / "events", seed)


@contextmanager
def page(folder):
    from web_mutations import check_site

    yield lambda seed: check_site(folder, seed)


@contextmanager
def feed(folder):
    from board_mutations import check_feed

    yield check_feed


@contextmanager
def setup(folder):
    from board_mutations import check_setup

    yield lambda seed: check_setup(folder, seed)


def trained():
    from enose.drivers.simulation import simulate_sessions
    from enose.models.training import train
    from enose.models.transfer import calibrate

    sessions = simulate_sessions(["acetone", "ethanol"], 4, climate=True)
    sessions = [replace(x, amounts=0 * x.time_s + n) for n, x in enumerate(sessions, 1)]
    return calibrate(train(sessions, sniff_s=20), sessions[:1])[0], sessions[0]


@contextmanager
def models(folder):
    from array_mutations import arrays_of, check_model, mutated_archive

    model, recording = trained()
    model.save(folder / "good.npz")
    arrays = arrays_of(folder / "good.npz")
    yield lambda seed: check_model(folder, mutated_archive(arrays, seed), recording)


@contextmanager
def state(folder):
    from array_mutations import check_state, mutated_archive, saved_arrays

    model, recording = trained()
    arrays = saved_arrays(folder, model, recording)
    yield lambda seed: check_state(folder, mutated_archive(arrays, seed), model, recording)


TARGETS = {
    f.__name__: f
    for f in (
        *(lines, chips, feed, requests, page, logs, tables),
        *(models, state, events, configuration, setup),
    )
}


def fuzz(name, folder, seed, seconds):
    """In a process of its own. `seed` is shared, so that the parent can name a crash's."""
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP_BYTES, MEMORY_CAP_BYTES))
    logging.disable()
    outcomes, findings = Counter(), Counter()
    with TARGETS[name](folder) as check:
        end = time.monotonic() + seconds
        while True:
            signal.alarm(CASE_TIMEOUT_S)
            try:
                outcomes.update(check(seed.value))
            except Exception as error:
                frame = traceback.extract_tb(error.__traceback__)[-1]
                place = f"{Path(frame.filename).name}:{frame.lineno}"
                findings[place] += 1
                if findings[place] == 1:
                    print(f"{name}, seed {seed.value}, {place}: {error!r:.300}", flush=True)
            if time.monotonic() > end:
                break
            seed.value += 1
    tally = ", ".join(f"{count:,} {outcome}" for outcome, count in outcomes.most_common())
    print(f"{name}: {tally}; {findings.total():,} failed", flush=True)
    sys.exit(bool(findings))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", help=f"of {', '.join(TARGETS)} (default: all)")
    parser.add_argument("--seconds", type=float, default=120, help="for each; 0 runs one case")
    parser.add_argument("--seed", type=int, default=0, help="of the first case")
    args = parser.parse_args()
    if not TARGETS.keys() >= set(args.targets):
        parser.error(f"the targets are {', '.join(TARGETS)}")
    failed = False
    for name in args.targets or TARGETS:
        with tempfile.TemporaryDirectory(prefix="enose-") as folder:
            seed = multiprocessing.RawValue("q", args.seed)
            arguments = (name, Path(folder), seed, args.seconds)
            process = multiprocessing.Process(target=fuzz, args=arguments)
            process.start()
            process.join()
        if process.exitcode < 0:
            print(f"{name}, seed {seed.value}: {signal.strsignal(-process.exitcode)}", flush=True)
        failed |= bool(process.exitcode)
    return failed


if __name__ == "__main__":
    sys.exit(main())
