"""The commands that work on logs, each as a whole process."""

import sys

from processes import ENOSE, NUMBA, connect, cost, floor, in_turn, peak_bytes, running
from results import Row

MILLION = 1_000_000


def logs(inputs):
    log, model = inputs.log(MILLION), inputs.made_model(16, 4)
    classify = [ENOSE, "classify", log, "--model", model]
    cost([ENOSE, "classify", inputs.log(10), "--model", model])
    read, episodes, readings, convert = in_turn(
        [sys.executable, "-c", "import sys, pandas; pandas.read_csv(sys.argv[1])", log],
        classify,
        [*classify, "--json"],
        [ENOSE, "convert", log, "-o", inputs.folder / "converted.csv", "--force"],
    )
    beside = ("`pandas.read_csv`", read.seconds, "s")
    yield Row("`classify`, 1,000,000 rows", episodes.seconds, *beside, target=2)
    yield Row("`classify --json`", readings.seconds, *beside, target=3)
    yield Row("`convert`, 1,000,000 rows", convert.seconds, *beside)


def training(inputs):
    small, large = ([inputs.log(rows, seed) for seed in range(5)] for rows in (10_000, 100_000))
    train = [ENOSE, "train", "-o", inputs.folder / "trained.npz"]
    numba, few, many = in_turn(floor("cached_function"), [*train, *small], [*train, *large])
    yield Row("`train`, 50,000 rows", few.seconds, NUMBA, numba.seconds, "s", target=10)
    yield Row("`train`, 500,000 rows", many.seconds, "50,000 rows", few.seconds, "s", target=10)
    yield Row("Its memory", many.peak_bytes, "50,000 rows", few.peak_bytes, "bytes", limit=300e6)

    evaluate, model = [ENOSE, "evaluate", *small], inputs.folder / "sniff.npz"
    for path, command in {
        "`evaluate --report`, 50,000 rows": [*evaluate, "--report", inputs.folder / "report.html"],
        "`train --sniff 15`": [ENOSE, "train", *small, "--sniff", 15, "-o", model],
    }.items():
        yield Row(path, cost(command).seconds, "`train` on them", few.seconds, "s")
    sniff = [ENOSE, "sniff", inputs.log(100), "--at", 20, "--model", model]
    ours, numba = in_turn(sniff, floor("cached_function"))
    yield Row("`sniff` on a log", ours.seconds, NUMBA, numba.seconds, "s")


def replay(inputs):
    short, long = (replayed_peak_bytes(inputs, rows) for rows in (10, MILLION))
    yield Row("Replay of 1,000,000 rows: memory", long, "10 rows", short, "bytes", "more", 20e6)


def replayed_peak_bytes(inputs, rows: int) -> int:
    path = inputs.folder / f"replay-{rows}"
    # With --loop the daemon is still there to be measured after the last row.
    command = [ENOSE, "run", "--replay", inputs.log(rows), "--speed", "max", "--wait", "--loop"]
    command += ["--model", inputs.made_model(16, 4), "--socket", path]
    with running(command) as daemon, connect(path, daemon) as client:
        client.sendall(b'{"method":"watch"}\n')
        while rows > 0:
            data = client.recv(1 << 20)
            assert data, "the replay has ended early"
            rows -= data.count(b"\n")
        return peak_bytes(daemon)
