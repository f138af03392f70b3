import pytest
from small_logs import labels_of, read, refusal, rows_of

PCNOSE = (
    '"PCNose+ export, unit 1"\n"1/5/2027","9:00 AM","Heater ON"\n'
    '"Time","","Ambient Temp [C]","Therm1 [volts]","Battery Raw Reading","Flag","S1","S2"\n'
    + "".join(
        f"{i + 0.5}, 64, 21.5, 1.1, 4000.0, {flag}, 1.5, 2.5\n"
        for i, flag in enumerate([0, 1, 3, 3, 6])
    )
)
HEADERLESS = "".join(
    f"{pump}\t{1800000000.5 + i}\t{a}\t4.5\n\n#### PUMP ####\n"
    for i, (pump, a) in enumerate([(1, "1.5e+04"), ("900.0", "1.2e+04"), (1, "1.3e+04")])
)


def test_edge_impulse_files_have_milliseconds_and_the_label_in_the_name(tmp_path):
    text = "timestamp,temp,voc\n1100,20.5,1.25\n1350,20.5,1.50"
    recording, notes = read(tmp_path, text, "tea.1800000000123.csv")
    assert rows_of(recording) == [(1.1, "tea", 20.5, 1.25), (1.35, "tea", 20.5, 1.5)]
    assert "milliseconds; --time-unit" in notes and "--label-from" in notes
    assert read(tmp_path, text, time_unit="s")[0].time_s.tolist() == [1100, 1350]


def test_a_log_with_no_times_needs_the_rate_and_loses_its_torn_first_row(tmp_path):
    text = "NO,CO,Humidity\n7,,\n10,20,40.5\n12,21,40.5\n11,20,40.5\n"
    assert "--rate" in refusal(tmp_path, text)
    recording, notes = read(tmp_path, text, "nuts/nuts-1.csv", rate_hz=2)
    assert recording.channels == ("NO", "CO", "Humidity")
    assert [row[:3] for row in rows_of(recording)] == [
        (0, "nuts", 10),
        (0.5, "nuts", 12),
        (1, "nuts", 11),
    ]
    assert "dropped line 2" in notes


def test_pcnose_exports_are_labelled_by_their_flag(tmp_path):
    recording, notes = read(tmp_path, PCNOSE, "sage/sage-1.csv")
    assert recording.channels == ("Ambient Temp [C]", "S1", "S2")
    assert labels_of(recording) == ["", "air", "sage", "sage", ""]
    assert "Battery" in notes and "--label-map" in notes
    assert labels_of(read(tmp_path, PCNOSE, label="rue")[0]) == ["", "air", "rue", "rue", ""]


def test_flags_choose_the_channels_and_map_the_phases(tmp_path):
    pairs = (("0.0", "air"), ("6", "rue"), ("9", "x"))
    recording, notes = read(
        tmp_path, PCNOSE, columns=("s1..S2", "4"), label_column="flag", label_map=pairs
    )
    assert recording.channels == ("S1", "S2", "Therm1 [volts]")
    assert labels_of(recording) == ["air", "", "", "", "rue"]
    assert "no row has the value '9'" in notes


def test_an_unmapped_phase_column_keeps_the_name_from_labelling_every_row(tmp_path):
    recording, notes = read(tmp_path, "time,phase,a\n0,1,5\n1,2,6\n", "sage/sage-1.csv")
    assert (labels_of(recording), recording.channels) == (["", ""], ("a",))
    assert "--label-map" in notes


def test_a_log_with_no_header_needs_its_time_column_named(tmp_path):
    assert "--time-column 2" in refusal(tmp_path, HEADERLESS)
    recording, _ = read(tmp_path, HEADERLESS, time_column="2")
    assert recording.channels == ("column3", "column4")
    assert rows_of(recording)[::2] == [(1800000000.5, "", 15e3, 4.5), (1800000002.5, "", 13e3, 4.5)]
    assert read(tmp_path, HEADERLESS, rate_hz=1)[0].channels == ("column3", "column4")


@pytest.mark.parametrize(
    ("heading", "cells"),
    [
        ("", [0, 1, 2]),
        ("", [1000, 1251, 1499]),
        ("Unnamed: 0", [0, 1, 2]),
        ("No.", [1, 2, 3]),
        ("Sample", [1, 2, 3]),
        ("frame_count", [5, 9, 11]),
        ("vbat", [3.7, 3.7, 3.6]),
        ("gps_time", [5, 6, 8]),
        ("x", [1800000000, 1800000001, 1800000003]),
        ("operator", ["Kim", "Kim", "Lee"]),
        ("Label_Tag", [0, 1, 1]),
        ("gas_id", [2, 2, 5]),
        ("Reading #", [7, 8, 9]),
        ("Flow Rate (mL/min)", [199.5, 200.1, 200]),
        ("latitude", [52.1, 52.2, 52.1]),
        ("heater setpoint", [200, 200, 300]),
        ("Heater voltage (V)", [0.2, 0.9, 0.2]),
        ("Sample", [10, 20, 30]),
        ("ppm", [0] * 6),
        ("CO conc (ppm)", [0] * 300 + [50] * 5),
        ("ethanol_ppm", [0] * 6 + [20] * 6),
    ],
)
def test_counters_clocks_and_housekeeping_are_left_out_with_a_note(tmp_path, heading, cells):
    text = f"{heading},voc_index,adc_count\n" + "".join(f"{cell},5,7\n" for cell in cells)
    recording, notes = read(tmp_path, text, rate_hz=1)
    assert recording.channels == ("voc_index", "adc_count")
    assert "left out column 1" in notes


@pytest.mark.parametrize(
    ("heading", "cells"),
    [
        ("ppm", [3, 4, 3, 3, 5, 9, 8, 9]),
        ("LPG (ppm)", [0] * 8),
        ("LPG (ppm)", [0] * 20 + [1, 0] + [1] * 20),
        ("eCO2 (ppm)", [400] * 8),
        ("x", [5, 7, 6]),
        ("sensor.alarm_clock_co2", [500, 700, 600]),
    ],
)
def test_a_sensor_with_a_like_name_stays(tmp_path, heading, cells):
    text = f"{heading},b\n" + "".join(f"{cell},5\n" for cell in cells)
    assert read(tmp_path, text, rate_hz=1)[0].channels == (heading, "b")


def test_x_and_y_together_are_a_position(tmp_path):
    assert read(tmp_path, "time,x (m),y (m),a\n0,1,2,3\n")[0].channels == ("a",)


def test_a_channel_that_counts_up_is_pointed_out(tmp_path):
    text = "time,label,k\n" + "".join(f"{i},air,{i}\n" for i in range(12))
    assert "rises like a row number" in read(tmp_path, text)[1]


@pytest.mark.parametrize(
    "text",
    ["# time a b\n0.0 1.5 2.5\n1.0 3.5 4.5\n", "t   a  b\n 0  1.5   2.5 \n 1  3.5   4.5 \n"],
)
def test_columns_may_be_parted_by_spaces(tmp_path, text):
    assert rows_of(read(tmp_path, text)[0]) == [(0, "", 1.5, 2.5), (1, "", 3.5, 4.5)]


@pytest.mark.parametrize(("source", "label"), [(None, ""), ("file", "tea"), ("folder", "herbs")])
def test_an_ordinary_name_is_a_label_only_on_request(tmp_path, source, label):
    recording, _ = read(tmp_path, "time,a\n0,1\n", "herbs/tea-03.csv", label_from=source)
    assert labels_of(recording) == [label]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"columns": ("S9",)}, "--columns: there is no column 'S9'"),
        ({"time_column": "99"}, "a number from 1 to 8"),
        ({"time_column": "1", "columns": ("1..8",)}, "take it out of --columns"),
        ({"columns": ("S1", "s1")}, "give it once"),
        ({"label": "x", "label_map": (("1", "air"),)}, "which value gets --label"),
    ],
)
def test_flags_that_do_not_fit_the_log_are_refused(tmp_path, options, message):
    assert message in refusal(tmp_path, PCNOSE, **options)


def test_a_sample_that_numbers_labelled_rows_is_no_bottle(tmp_path):
    text = "sample,time,label,a\n" + "".join(f"{n + 1},{n},air,5\n" for n in range(12))
    recording, _ = read(tmp_path, text)
    assert recording.samples is None and recording.channels == ("a",)


@pytest.mark.parametrize(
    ("cell", "value"),
    [("+1.0E3", 1000), ('"+2"', 2), (".5", 0.5), ("007", 7), ("nan", None), ('""', None)],
)
def test_numbers_may_be_signed_padded_or_quoted(tmp_path, cell, value):
    recording, _ = read(tmp_path, f'time,label,a,b\n"0","",{cell},"3"\n"1","tea",4,{cell}\n')
    assert rows_of(recording) == [(0, "", value, 3), (1, "tea", 4, value)]


@pytest.mark.parametrize("cell", ["+-1", "+ 1", "+", '"1,5,"', "1_0", "na1"])
def test_what_only_resembles_a_number_is_refused(tmp_path, cell):
    assert "line 3" in refusal(tmp_path, f"time,label,a\n0,air,+1\n1,air,{cell}\n")
