"""Time enose beside peers and floors. A full run rewrites the tables in docs/performance.md."""

import argparse
import os
import pkgutil
import platform
import re
import sys
import tempfile
import time
from importlib.metadata import version
from pathlib import Path

from inputs import Inputs
from results import Tables

PAGE = Path(__file__).resolve().parent.parent / "docs" / "performance.md"
BLOCK = re.compile(r"(?<=<!-- timings -->).*?(?=<!-- /timings -->)", re.DOTALL)
BENCHMARKS = {
    "step": "step:default_models",
    "sweep": "step:sweep",
    "latency": "live:latency",
    "query": "live:queries",
    "start": "live:start_up",
    "cpu": "both_boards:cpu",
    "rates": "live:rates",
    "logs": "commands:logs",
    "importers": "importers:importers",
    "train": "commands:training",
    "teach": "teaching:teaching",
    "replay": "commands:replay",
    "clients": "clients:clients",
    "station": "station:station",
    "faults": "detection:faults",
}


def versions(*packages: str) -> str:
    return ", ".join(f"{package} {version(package)}" for package in packages)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"only: {', '.join(BENCHMARKS)}")
    parser.add_argument("--data", type=Path, help="the folder that holds uma, cyranose and dynamic")
    args = parser.parse_args()
    if unknown := set(args.names) - set(BENCHMARKS):
        parser.error(f"no benchmark {unknown.pop()}: choose from {', '.join(BENCHMARKS)}")
    if not (args.data and args.data.is_dir()):
        args.data = None
        print("No real recordings (--data): all models are simulated ones.", file=sys.stderr)

    tables = Tables()
    with tempfile.TemporaryDirectory(prefix="enose-") as folder:
        inputs = Inputs(Path(folder), args.data)
        for name in args.names or BENCHMARKS:
            started = time.monotonic()
            for row in pkgutil.resolve_name(BENCHMARKS[name])(inputs):
                tables.add(row)
            print(f"({name} took {time.monotonic() - started:.0f} s)", file=sys.stderr)
    if not args.names:
        machine = f"{os.cpu_count()} {platform.machine()} cores, Python {platform.python_version()}"
        block = f"\nMeasured on {machine}, {versions('numba', 'pandas', 'onnxruntime')}.\n"
        block += tables.text
        page = BLOCK.sub(lambda _: block, PAGE.read_text(encoding="utf-8"))
        PAGE.write_text(page, encoding="utf-8")


if __name__ == "__main__":
    main()
