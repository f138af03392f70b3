import pytest
from small_logs import read, refusal

# 2027-01-15 08:00:00 UTC, which is 09:00 in Berlin
MOMENT_S = 1_800_000_000


def log(cells, heading="time"):
    return f"{heading};label;a\n" + "".join(f"{cell};air;1\n" for cell in cells)


def times(folder, text, **options):
    return read(folder, text, **options)[0].time_s.tolist()


@pytest.mark.parametrize(
    "form",
    [
        "2027-01-15 09:00:0{}",
        "2027-01-15T08:00:0{}.000Z",
        "2027-01-15T03:00:0{}-05:00",
        "2027/1/15 8:00:0{} UTC",
        "15.01.2027 09:00:0{},0",
        "15.01.2027 09.00.0{}",
        "15/01/27 09:00:0{}",
        "1/15/2027 9:00:0{} AM",
        "Jan 15, 2027 09:00:0{}",
        "15-Jan-2027 09:00:0{}",
        "180000000{}000",
        "180000000{}000000000",
    ],
)
def test_dates_become_unix_time(tmp_path, berlin, form):
    assert times(tmp_path, log(map(form.format, (0, 2)))) == [MOMENT_S, MOMENT_S + 2]


def test_a_date_column_joins_a_time_column(tmp_path, berlin):
    text = "Date,Time,a\n2027-01-15,09:00:00,1\n2027-01-16,09:00:00,1\n"
    assert times(tmp_path, text) == [MOMENT_S, MOMENT_S + 86400]


def test_a_time_with_dots_is_told_from_a_date_by_its_column(tmp_path, berlin):
    text = "Date;Time;a\n15.01.27;09.00.00;1\n15.01.27;09.01.10;1\n"
    assert times(tmp_path, text) == [MOMENT_S, MOMENT_S + 70]
    assert "not a time with hours" in refusal(tmp_path, log(["15.01.27", "16.01.27"], "Date"))


def test_the_start_of_summer_time_leaves_no_gap(tmp_path, berlin):
    before, after = times(tmp_path, log(["2027-03-28 01:59:59", "2027-03-28 03:00:00"]))
    assert after - before == 1


def test_a_date_that_reads_two_ways_needs_the_order(tmp_path, berlin):
    text = log(["01/02/2027 09:00:00"])
    assert "--date-order" in refusal(tmp_path, text)
    assert times(tmp_path, text, date_order="dmy") == [MOMENT_S + 17 * 86400]
    assert times(tmp_path, text, date_order="mdy") == [MOMENT_S - 13 * 86400]


def test_a_spreadsheets_day_numbers_need_their_unit(tmp_path, berlin):
    text = log(["46402.375", "46402.375011574"])
    assert "--time-unit d" in refusal(tmp_path, text)
    assert times(tmp_path, text, time_unit="d") == [MOMENT_S, MOMENT_S + 1]


def test_times_of_day_run_on_past_midnight(tmp_path):
    assert times(tmp_path, log(["23:59:59", "00:00:00.5"])) == [86399, 86400.5]


@pytest.mark.parametrize("cells", [["2027-01-15 09:00"] * 3, ["03:21", "03:22"], ["03:21.5"]])
def test_times_that_lost_their_seconds_or_hours_are_refused(tmp_path, cells):
    assert "hours, minutes and seconds" in refusal(tmp_path, log(cells))
    assert times(tmp_path, log(cells), time_column="none", rate_hz=1) == list(range(len(cells)))


@pytest.mark.parametrize(
    ("heading", "seconds"), [("Time (ms)", 0.03), ("millis", 0.03), ("t [min]", 1800), ("t_s", 30)]
)
def test_a_heading_may_name_the_unit(tmp_path, heading, seconds):
    assert times(tmp_path, log([0, 30], heading)) == [0, seconds]


def test_times_may_repeat_and_leave_gaps(tmp_path):
    assert times(tmp_path, log([-1, 5, 5, 9000])) == [-1, 5, 5, 9000]


def test_the_rate_fills_missing_times_and_changes_no_other(tmp_path, small_blocks):
    assert times(tmp_path, log([10, "", "", 20, ""]), rate_hz=2) == [10, 10.5, 11, 20, 20.5]
    assert times(tmp_path, log([""] * 100), rate_hz=10) == [i / 10 for i in range(100)]


@pytest.mark.parametrize("rounded", ["1.7989E+12", "1,8E+09"])
def test_times_that_a_spreadsheet_rounded_are_refused(tmp_path, rounded):
    text = log([rounded] * 30)
    assert "--time-column none --rate HZ" in refusal(tmp_path, text)
    assert times(tmp_path, text, time_column="none", rate_hz=1) == list(range(30))


def test_times_in_full_scientific_notation_are_read(tmp_path):
    assert times(tmp_path, log(f"{second:.18e}" for second in range(30))) == list(range(30))
