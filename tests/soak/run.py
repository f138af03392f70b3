"""Months in minutes: a long stream with accidents, then kills in the middle of writes."""

import argparse
import os
import random
import sys
import tempfile
import time
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # the kills fork this process
sys.path.insert(0, str(Path(__file__).parents[1] / "support"))

from feed import flood_feed
from kills import kill_writers
from sabotage import SABOTAGES
from station import SPEEDUP
from stream import ROUNDS_PER_CYCLE, stream
from teaching import keep_events, kill_event_writers

from enose.drivers.reference import CHANNELS
from enose.drivers.simulation import simulate_sessions
from enose.models import Nose
from enose.models.training import train


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--frames", type=int, default=10_000_000, help="at least this many; 0 skips the stream")
    add("--cycles", type=int, default=4, help=f"of {ROUNDS_PER_CYCLE} rounds; 2 at least")
    add("--events", type=int, default=3000, help="through one recorder; 0 skips them")
    add("--kills", type=int, default=200, help="0 skips them")
    add("--brokers", type=int, default=20, help="that the feed loses; 0 skips it")
    add("--seed", type=int, default=0, help="for the clients and the moments of the kills")
    add("--sabotage", nargs="+", default=[], choices=SABOTAGES, help="plant these bugs")
    args = parser.parse_args()
    if args.cycles < 2:
        parser.error("memory is compared between cycles, so --cycles must be 2 at least")
    return args


def main():
    args, started_at = parse_arguments(), time.monotonic()
    sys.stdout.reconfigure(line_buffering=True)
    rng, checks = random.Random(args.seed), []
    sessions = simulate_sessions(["acetone", "ethanol", "toluene"], 4, speedup=SPEEDUP, rate_hz=10)
    # With every channel in use, the MOX board alone is too few, and the polymer array is enough.
    models = [train(part, channels=len(CHANNELS)) for part in (sessions, sessions[1:])]
    # A daemon that had to compile would start with freed memory, in which a leak could hide.
    Nose(models[0])
    with tempfile.TemporaryDirectory(prefix="enose-") as name:
        if args.frames:
            folder = Path(name, "stream")
            checks += stream(folder, models, args.frames, args.cycles, rng, args.sabotage)
        if args.brokers:
            checks += flood_feed(Path(name), max(2, args.brokers))
        if args.events:
            checks += keep_events(Path(name, "weeks"), args.events, rng)
        if args.kills:
            checks += kill_writers(Path(name), sessions, models, args.kills, rng, args.sabotage)
            checks += kill_event_writers(Path(name), args.kills // 4, rng, args.sabotage)
    print()
    for passed, claim, evidence in checks:
        print(f"{'ok' if passed else 'FAILED':7}{claim}: {evidence}")
    print(f"\nIt took {(time.monotonic() - started_at) / 60:.1f} minutes.")
    return not all(passed for passed, _, _ in checks)


if __name__ == "__main__":
    sys.exit(main())
