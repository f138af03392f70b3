import pytest
from small_logs import labels_of, read, refusal, rows_of
from tool_logs import CAPTURE

from enose.drivers.lines.format import learn, protocol_line

VALUES = [(412, 1.5), (398, 1.75), (530, 2.25), (655, 3.5), (701, 3.25), (690, 3.75)]
BANNER = b"\0\xff\xfe\x8a\r\nrst:0x1 (POWERON_RESET),boot:0x13\r\nHeaters on, wait 4 s.\r\n"
PRINTS = {
    "commas": "{a},{b}",
    "spaces": "{a} {b}",
    "tabs with a last one": "{a}\t{b}\t",
    "a prefix": "OSM,{a},{b}",
    "bars": "|  {a}  |  {b}  |",
    "units": "{a} ppm, {b} V",
    "the plotter's keys": "LPG:{a},CO:{b}",
    "keys and units": "LPG: {a} ppm   CO: {b}ppm",
    "keys with a counter": "count={n},LPG={a},CO={b}",
    "a tag": "gas: LPG={a} CO={b}",
    "words": "LPG {a} ppm, CO is {b}",
    "a sensor a line": "LPG = {a} ppm\r\nCO = {b} ppm\r\n----------\r\n",
    "a tuple": "({a}, {b})",
    "the board's clock first": "[{n}250] LPG: {a} CO: {b}",
    "Teleplot": ">LPG:{a}\r\n>CO:{b}",
    "a tab after each key": "LPG:\t{a}\tCO: \t{b}",
    "JSON": '{{"LPG": {a}, "CO": {b}}}',
}


def printed(form):
    if form == "our protocol":
        return [protocol_line(n, values) for n, values in enumerate(VALUES)]
    return [
        (PRINTS[form].format(n=n, a=a, b=b) + "\r\n").encode() for n, (a, b) in enumerate(VALUES)
    ]


@pytest.mark.parametrize("stamp", [b"", b"09:00:00.250 -> ", b"[2027-01-15 09:00:00.250] "])
@pytest.mark.parametrize("name", ["log.txt", "log.csv"])
@pytest.mark.parametrize("form", [*PRINTS, "our protocol"])
def test_a_capture_with_a_reset_gives_what_the_live_driver_would(tmp_path, form, name, stamp):
    samples = printed(form)
    lines = b"".join([BANNER, *samples[:3], BANNER, *samples[3:]]).splitlines(keepends=True)
    recording, notes = read(tmp_path, b"".join(stamp + line for line in lines), name, rate_hz=1)
    assert [row[2:] for row in rows_of(recording)] == VALUES
    assert list(recording.channels) == learn(b"".join(samples).splitlines())["channels"]
    assert "lines with no sample" in notes


def test_a_monitors_stamps_are_the_times_and_two_values_are_not_one(tmp_path):
    recording, notes = read(tmp_path, CAPTURE)
    assert rows_of(recording)[::3] == [(32401.5, "", 1, 20), (32405.5, "", 5, 23)]
    assert "lines with no sample: 2, such as line 4" in notes


@pytest.mark.parametrize("stamp", ["09:00:0{}:250 -> ", "09:00:0{}.250 > ", "09:00:0{}.250\t"])
def test_other_monitors_stamp_otherwise(tmp_path, stamp):
    text = "".join(stamp.format(second) + "5,7,9\n" for second in range(3))
    assert rows_of(read(tmp_path, text)[0])[-1] == (32402.25, "", 5, 7, 9)


@pytest.mark.parametrize("start", ["load:0x3fff,len:12\nReady\n", "12,97\nmq2,mq3,mq4\n"])
def test_a_capture_named_csv_may_start_with_a_banner_or_a_torn_line(tmp_path, start):
    recording, _ = read(tmp_path, start + "5,7,9\n" * 6, rate_hz=1)
    assert recording.values.tolist() == [[5, 7, 9]] * 6


def test_a_first_label_is_no_prefix(tmp_path):
    text = "air,5,7\n" * 700 + "tea,6,8\n" * 5
    assert labels_of(read(tmp_path, text, "a.txt", rate_hz=1, label_column="1")[0])[-1] == "tea"


def test_torn_lines_are_skipped_and_counted(tmp_path):
    text = "7,15\nmq2,mq3,mq4\n" + "100,200,300\n" * 5 + "100,2100,200,300\n1x0,200,300\n100,200,3"
    recording, notes = read(tmp_path, text, "log.txt", rate_hz=1)
    assert recording.channels == ("mq2", "mq3", "mq4")
    assert recording.values.tolist() == [[100, 200, 300]] * 5
    assert "such as line 8" in notes and "dropped line 10" in notes


def test_time_runs_on_when_a_reset_starts_the_boards_clock_again(tmp_path):
    run = "Booting\nmillis,a,b\n1000,5,7\n1500,6,7\n2000,5,8\n"
    recording, notes = read(tmp_path, run * 2)
    assert recording.time_s.tolist() == [1, 1.5, 2, 2.5, 3, 3.5]
    assert "reset" in notes


def test_a_board_may_print_the_label(tmp_path):
    text = "a: 1 b: 2 label:\n" * 5 + "a: 1 b: 2 label: air\na: 3 b: nan label: green tea\n"
    recording, _ = read(tmp_path, text, rate_hz=1)
    assert labels_of(recording) == [""] * 5 + ["air", "green tea"]
    assert rows_of(recording)[-1][2:] == (3, None)


@pytest.mark.parametrize("name", ["log.txt", "log.csv"])
def test_a_typing_error_in_a_table_is_still_refused(tmp_path, name):
    text = "Time\ta\tb\n" + "1\t2\t3\n" * 5 + "2\t1.2.3\t4\n"
    assert "line 7, column 2" in refusal(tmp_path, text, name=name)


@pytest.mark.parametrize("gap", ["\t", ";"])
def test_decimal_commas_in_a_text_file_part_no_values(tmp_path, gap):
    recording, _ = read(tmp_path, f"a{gap}b\n" + f"1,5{gap}2,25\n" * 4, "log.txt", rate_hz=1)
    assert recording.values.tolist() == [[1.5, 2.25]] * 4


def test_a_countdown_is_no_sensor_however_long_it_runs(tmp_path):
    countdown = "".join(f"Warming up: {left} s\n" for left in range(60, 0, -1))
    recording, _ = read(tmp_path, countdown + "MQ2: 5 MQ3: 7\n" * 6, "a.txt", rate_hz=1)
    assert (recording.channels, recording.values.tolist()) == (("MQ2", "MQ3"), [[5, 7]] * 6)
    assert learn(countdown.encode().splitlines()) is None


@pytest.mark.parametrize(
    "form", ["s1,{a}\ns2,{b}", "s1\t{a}\ns2\t{b}", "Sensor: 1 Value: {a}\nSensor: 2 Value: {b}"]
)
def test_sensors_that_take_turns_are_not_one_channel(tmp_path, form):
    text = "".join(form.format(a=a, b=b) + "\n" for a, b in VALUES)
    assert [row[2:] for row in rows_of(read(tmp_path, text, "a.txt", rate_hz=1)[0])] == VALUES


def test_a_key_that_comes_late_is_named(tmp_path):
    _, notes = read(tmp_path, "a: 1, b: 2\n" * 9 + "a: 1, b: 2, c: 3\n" * 3, rate_hz=1)
    assert "left out the key 'c'" in notes


def test_a_degree_sign_of_one_byte_is_a_unit(tmp_path):
    recording, _ = read(tmp_path, b"a: 1 Temp: 21.5\xb0C\n" * 3, rate_hz=1)
    assert recording.values.tolist() == [[1, 21.5]] * 3
