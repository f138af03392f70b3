import pytest
from small_logs import read, refusal, rows_of


def log(values):
    return "time,a\n" + "".join(f"{row},{value}\n" for row, value in enumerate(values))


@pytest.mark.parametrize(
    ("written", "right"),
    [
        ([-200, 1100.5, -200, -3.5], [None, 1100.5, None, -3.5]),
        ([5, -9999, 6], [5, None, 6]),
        ([-190, -200, -210], [-190, -200, -210]),
        ([32000, -32536, "", -30000, 31000], [32000, 33000, None, 35536, 31000]),
        ([-32536, 32000], [33000, 32000]),
        ([3000, 100, -2500], [3000, 100, -2500]),
        ([30000.5, -30000.5], [30000.5, -30000.5]),
    ],
)
def test_marks_and_wraps_are_mended_and_true_negatives_kept(tmp_path, written, right):
    recording, notes = read(tmp_path, log(written))
    assert [row[2] for row in rows_of(recording)] == right
    assert ("missing sample" in notes or "wraps" in notes) == (written != right)


def test_a_wrap_is_followed_from_chunk_to_chunk(tmp_path, small_blocks):
    recording, _ = read(tmp_path, log([32000] * 50 + [-32536] * 50 + [-50] * 50))
    assert recording.values.ravel().tolist() == [32000] * 50 + [33000] * 50 + [65486] * 50


def test_a_wrap_that_shows_too_late_is_refused(tmp_path, small_blocks):
    assert "line 52: 'a' wraps at 32767" in refusal(tmp_path, log([-32536] * 50 + [32000]))
