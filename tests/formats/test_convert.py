import csv
import gzip
import io
import math
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from small_logs import labels_of, read, rows_of, write

from enose.cli.main import main
from enose.formats.reader import read_log
from enose.formats.writer import LogWriter

MOMENT_S = 1_800_000_000  # 2027-01-15 09:00:00 in Berlin


def minutes(count, start_s=MOMENT_S):
    return "time,label,a\n" + "".join(f"{start_s + 60 * i},air,1\n" for i in range(count))


def convert(folder, text, *flags, output="out.csv"):
    return main(["convert", str(write(folder, text)), "-o", str(folder / output), *flags])


def test_another_tools_log_becomes_our_form(tmp_path):
    assert convert(tmp_path, "A;B\n1,5;2\n;4\n", "--rate", "4", "--label", "tea") == 0
    assert (tmp_path / "out.csv").read_text() == "time,label,A,B\n0.0,tea,1.5,2.0\n0.25,tea,,4.0\n"


def test_every_digit_and_the_sample_column_are_kept(tmp_path, capsys):
    text = "time,label,sample,a,b\n" + "".join(
        f"{MOMENT_S + i / 7!r},air,jar {i % 2},{math.sqrt(i)!r},{0.001 / (i + 3) + 1e-4!r}\n"
        for i in range(200)
    )
    assert main(["convert", str(write(tmp_path, text))]) == 0
    assert capsys.readouterr().out == text


def test_a_name_ending_in_gz_is_compressed(tmp_path):
    convert(tmp_path, "time,label,a\n0,air,1\n", output="out.csv.gz")
    assert gzip.decompress((tmp_path / "out.csv.gz").read_bytes()) == b"time,label,a\n0.0,air,1.0\n"


@pytest.mark.parametrize(
    ("flags", "rows"),
    [
        (f"--from {MOMENT_S + 60} --to {MOMENT_S + 180}", [1, 2]),
        ("--from +60 --to +180", [1, 2]),
        ("--from 09:01 --to 9:03:00", [1, 2]),
        ("--from 09:01 --to +180", [1, 2]),
        ("--from 2027-01-15T09:01 --to 2027-01-15T08:03Z", [1, 2]),
        ("--from 08:30 --to 09:02", [0, 1]),
        ("--from 09:28", [28, 29]),
        ("--to 09:02", [0, 1]),
    ],
)
def test_a_stretch_is_labelled_by_seconds_or_the_clock(tmp_path, berlin, small_blocks, flags, rows):
    assert convert(tmp_path, minutes(30), "--label", "tea", *flags.split()) == 0
    expected = ["tea" if row in rows else "air" for row in range(30)]
    assert labels_of(read_log(tmp_path / "out.csv")) == expected


def test_a_stretch_may_cross_midnight(tmp_path, berlin):
    text = minutes(5, MOMENT_S + 15 * 3600 - 120)
    convert(tmp_path, text, "--label", "", "--from", "23:59", "--to", "00:01")
    assert labels_of(read_log(tmp_path / "out.csv")) == ["air", "", "", "air", "air"]


@pytest.mark.parametrize(
    ("count", "flags", "message"),
    [
        (5, "--label x --from 10 --to 20", "the log runs from 1800000000 s (2027-01-15 09:00:00)"),
        (5, "--label x --from 09:03 --to 09:01", "is not after"),
        (5, "--label x --from noon", "'noon' is no time"),
        (5, "--from 09:01", "need --label"),
        (1500, "--label x --from 09:01 --to 09:03", "more than once"),
    ],
)
def test_a_bad_stretch_leaves_the_old_output(tmp_path, berlin, capsys, count, flags, message):
    old = write(tmp_path, "old", "out.csv")
    assert convert(tmp_path, minutes(count), "--force", *flags.split()) == 1
    assert message in capsys.readouterr().err
    assert old.read_text() == "old"


def test_another_file_is_replaced_only_by_force(tmp_path, capsys):
    other = write(tmp_path, minutes(5), "out.csv")
    assert convert(tmp_path, minutes(2)) == 1
    assert "--force" in capsys.readouterr().err and other.read_text() == minutes(5)
    assert convert(tmp_path, minutes(2), "--force") == 0
    assert len(read_log(other).time_s) == 2


def test_a_fault_late_in_the_log_leaves_no_output(tmp_path, small_blocks):
    assert convert(tmp_path, minutes(100) + "broken\n") == 1
    assert [path.name for path in tmp_path.iterdir()] == ["log.csv"]


@pytest.mark.parametrize("output", ["log.csv", "link.csv"])
def test_the_input_is_never_replaced(tmp_path, output):
    (tmp_path / "link.csv").symlink_to("log.csv")
    assert convert(tmp_path, minutes(3), "--force", output=output) == 1
    assert (tmp_path / "log.csv").read_text() == minutes(3)


@given(name=st.text("=+-@'\",;#|xé1", min_size=1, max_size=6))
def test_no_name_becomes_a_formula_and_each_reads_back(tmp_path_factory, name):
    file = io.StringIO()
    LogWriter(file, [name], with_sample=True).write(0, name, [-1.5], sample=name)
    header, row = csv.reader(io.StringIO(file.getvalue()))
    assert not any(cell.startswith(tuple("=+-@")) for cell in [*header, *row[1:3]])
    recording, _ = read(tmp_path_factory.mktemp("names"), file.getvalue())
    assert rows_of(recording) == [(0, name, -1.5)]
    assert recording.channels == recording.sample_names == (name,)


def test_the_writer_leaves_missing_samples_empty():
    file = io.StringIO()
    LogWriter(file, "abcd").write(1, None, [None, math.nan, math.inf, 2])
    assert file.getvalue() == "time,label,a,b,c,d\n1.0,,,,,2.0\n"


def test_writing_and_the_flags_need_no_numpy():
    code = "import sys, enose.cli.convert; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_the_amount_is_no_channel_and_is_kept(tmp_path):
    assert convert(tmp_path, "time,a,Amount,label\n0,1,,air\n1,2,12.5,tea\n") == 0
    text = (tmp_path / "out.csv").read_text()
    assert text == "time,label,amount,a\n0.0,air,,1.0\n1.0,tea,12.5,2.0\n"
    recording, _ = read(tmp_path, text)
    assert recording.channels == ("a",)
    assert recording.amounts.tolist() == pytest.approx([math.nan, 12.5], nan_ok=True)
    file = io.StringIO()
    LogWriter(file, "a", with_sample=True, with_amount=True).write(0, "tea", [1], "jar", 5)
    assert file.getvalue() == "time,label,sample,amount,a\n0.0,tea,jar,5.0,1.0\n"


def test_a_sensor_named_amount_in_an_older_log_stays_a_channel(tmp_path):
    rows = "".join(f"{i},air,{i % 3},{math.sin(i)}\n" for i in range(20))
    recording, _ = read(tmp_path, "time,label,a,amount\n" + rows)
    assert (recording.channels, recording.amounts) == (("a", "amount"), None)
