import gzip
import tracemalloc

import pytest
from small_logs import read, refusal, write

from enose.formats import reader

HEAD = "time,label,a\n0,air,1\n"


@pytest.mark.parametrize(
    ("filler", "message"),
    [(b"1", "line 3: the line is over 65,536"), (b"\n", "lines with no data"), (b"\0", "over")],
)
def test_a_gzip_file_that_swells_is_refused_in_little_memory(tmp_path, filler, message):
    content = gzip.compress(HEAD.encode()) + gzip.compress(filler * 2**20) * 2000
    tracemalloc.start()
    try:
        assert message in refusal(tmp_path, content)
        assert tracemalloc.get_traced_memory()[1] < 50e6
    finally:
        tracemalloc.stop()


def test_channels_are_limited(tmp_path):
    def log(count):
        return f"time,label,{','.join(f'c{i}' for i in range(count))}\n0,air{',1' * count}\n"

    assert len(read(tmp_path, log(256))[0].channels) == 256
    assert "limit of 256" in refusal(tmp_path, log(257))
    assert len(read(tmp_path, log(257), columns=("c0..c9",))[0].channels) == 10


def test_labels_are_limited_in_number_and_length(tmp_path):
    many = HEAD + "".join(f"0,x{i},1\n" for i in range(1000))
    assert "line 1002, column 2 ('label'): over 1,000 different labels" in refusal(tmp_path, many)
    assert "at most 100 characters" in refusal(tmp_path, f"{HEAD}0,{'x' * 101},1\n")


def test_loading_stops_at_the_memory_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(reader, "MAX_LOADED_BYTES", 1000)
    assert "MB of memory" in refusal(tmp_path, HEAD + "0,air,1\n" * 100)


def test_a_long_log_streams_in_the_memory_of_a_short_one(tmp_path):
    def peak_bytes(rows):
        path = write(tmp_path, "time,label,a\n" + f"0,air,{'1234.5':>200}\n" * rows)
        tracemalloc.start()
        try:
            assert sum(len(chunk.time_s) for chunk in reader.read_chunks(path)) == rows
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak_bytes(60_000) < peak_bytes(6_000) + 2e5
