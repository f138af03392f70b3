"""Seeded damage to small logs, and what must hold whatever the damage."""

import gzip
import random
import warnings
from unittest.mock import patch

import numpy as np
from small_logs import read, rows_of
from tool_logs import (
    CAPTURE,
    EDGE_IMPULSE,
    HEATER_STEPS,
    HOME_ASSISTANT,
    PEN3,
    bosch,
    labview,
    workbook,
)

from enose.core.errors import UserError
from enose.lab.tables import as_recordings, as_table

SEEDS = [
    "time,label,sample,a,b\n0.0,air,x,1.5,2\n0.5,,x,,3e2\n1.0,tea,y,-4.25,5\n2,tea,y,1,6\n",
    "Title;;\nTime;Label;a\n15.01.2027 09:00:00;air;1,5\n15.01.2027 09:00:01;tea;1.002,5\n",
    '"PCNose+"\n"Time","","Flag","S1"\n0.5, 0, 1, 1.5\n1.0, 0, 3, 2.5\n1.5, 0, 3, 2.5\n',
    "1\t1800000000.5\t1.5e+04\n\n###\n9\t1800000001.5\t1.6e+04\n1\t1800000002.5\t1e3\n",
    "date,time,a,notes\n1/15/2027,9:00:00 AM,1,x\nJan 16 2027,9:00:00 PM,2,\n",
    "timestamp a b\n100 1 2\n200 3 4\n300 5 6",
    "a,label,time\n1,x,2027-01-15T08:00:00Z\n2,y,2027-01-15T09:00:01+01:00\n",
    "a: 1 ppm\nb: 2 ppm\n-----\n" * 4,
    "time,a\n0,32000\n1,-32000\n2,-200\n",
    *(CAPTURE, EDGE_IMPULSE, HEATER_STEPS, HOME_ASSISTANT, PEN3, bosch(1)),
    "time,sensor,value\n" + "0,mq2,5\n0,mq3,7\n" * 4,
    "mq2\t5\nmq3\t7\n" * 4,
    labview(("09:00:00", "\t1.5\t2\n"), ("09:00:01", "0\t3\t4\n")),
]
SHEET = [["Run"], ["time", "label", "a"], [(46402.375,), "air", 1.5], [(46402.5,), 1, "#N/A"]]
PIECES = [*"\n\r\t\0\x0c\x1a,;|\"'#.-+:eE 09é\xa0\ufeff", "nan", "inf", "1e999", "9" * 25, "True"]
PIECES += ["time", "label", "\n\n", ",,", "0001-01-01 00:00:00", "9999-12-31", '""', "46402.5"]
OPTIONS = [
    {},
    {},
    {"rate_hz": 2},
    {"chip": 1, "sheet": "1"},
    {"time_column": "2"},
    {"time_unit": "d"},
    {"decimal": ","},
    {"label_column": "1", "rate_hz": 1},
    {"columns": ("2..3",), "rate_hz": 1},
    {"label_column": "2", "label_map": (("1", "*"),), "date_order": "mdy"},
]


def mutated_log(seed):
    """The bytes of a damaged log, and the options to read it with."""
    rng = random.Random(seed)
    if seed % 20 == 1:
        return _mutated_workbook(rng), rng.choice(OPTIONS)
    data = bytearray(rng.choice(SEEDS).encode())
    for _ in range(rng.randint(1, 4)):
        start, other = rng.randint(0, len(data)), rng.randint(0, len(data))
        pieces = [rng.choice(PIECES).encode(), b"", data[other : other + 20], rng.randbytes(1)]
        end = start + rng.choices([0, 1, 4, 999], [6, 6, 3, 1])[0]
        data[start:end] = rng.choices(pieces, [8, 3, 2, 1])[0]
    return gzip.compress(data) if seed % 20 == 0 else bytes(data), rng.choice(OPTIONS)


def _mutated_workbook(rng):
    rows = [list(row) for row in SHEET]
    for row in rng.choices(rows, k=2):
        row[rng.randrange(len(row))] = rng.choice([*PIECES, 1e300, (1e300,), (-1,), (0.5,)])
    data = bytearray(workbook(Run=rows))
    if rng.random() < 0.3:
        data[rng.randrange(len(data))] = rng.randrange(256)
    return bytes(data)


def check_log(folder, content, options):
    """Only a printable UserError comes out, and the quick and the careful parser agree."""

    def outcome():
        try:
            with warnings.catch_warnings(action="error"):
                recording, notes = read(folder, content, **options)
        except UserError as error:
            assert str(error).isprintable()
            return str(error)
        assert notes.replace("\n", "").isprintable()
        assert np.isfinite(recording.time_s).all() and (np.diff(recording.time_s) >= 0).all()
        return [f"{c:z.14g}" if isinstance(c, float) else c for r in rows_of(recording) for c in r]

    quick = outcome()
    with patch("enose.formats.table.parser.cut_plain", return_value=None):
        careful = outcome()
    assert quick == careful


def check_table(folder, content, options):
    """Whatever log opens is the same log after a round through a DataFrame."""
    try:
        recording, _ = read(folder, content, **options)
    except UserError:
        return "refused"
    (back,) = as_recordings(as_table(recording))
    np.testing.assert_equal(rows_of(back), rows_of(recording))
    return "read"
