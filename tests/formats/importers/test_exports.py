import pytest
from small_logs import read, refusal, rows_of
from tool_logs import EDGE_IMPULSE, HOME_ASSISTANT, PEN3, labview, workbook

MOMENT_S = 1_800_000_000


def test_home_assistants_entities_are_channels_that_hold_their_state(tmp_path):
    recording, notes = read(tmp_path, HOME_ASSISTANT)
    assert recording.channels == ("sensor.co2", "sensor.voc")
    assert rows_of(recording) == [
        (MOMENT_S, "", 400, 7),
        (MOMENT_S + 30, "", None, 7),
        (MOMENT_S + 60, "", 450.5, 9),
    ]
    assert "switch.lamp" in notes


@pytest.mark.parametrize("mark", ".,")
def test_a_pen3_gives_its_sensors_at_its_interval(tmp_path, mark):
    recording, notes = read(tmp_path, PEN3.replace(".", mark), "run.nos")
    assert recording.channels == ("W1C", "W5S")
    assert rows_of(recording) == [(0, "", 1, 1.1), (2, "", 0.75, 3.25)]
    assert "left out column 'ChamberFlow'" in notes


def test_edge_impulses_json_has_its_interval_and_the_label_in_the_name(tmp_path):
    recording, _ = read(tmp_path, EDGE_IMPULSE, "tea.3k2l1m9a.json")
    assert recording.channels == ("voc", "co")
    assert rows_of(recording) == [(0, "tea", 1.5, 2), (0.0625, "tea", 1.25, 3)]
    assert "entry 2 has 1 values" in refusal(tmp_path, EDGE_IMPULSE.replace("1.25, ", ""))
    assert "not whole" in refusal(tmp_path, EDGE_IMPULSE[:-9])


ONE_CLOCK = labview(("09:00:00", "0.0\t1.5\t2.0\tlid off\n0.5\t3.0\t4.0\n"))


@pytest.mark.parametrize(
    "text",
    [
        ONE_CLOCK,
        ONE_CLOCK.replace(".", ","),
        ONE_CLOCK.replace("\t", ",").replace("Tab", "Comma"),
        labview(("09:00:00", "\t1.5\t2\n\t3\t4\n")),
        labview(("09:00:00", "0\t1.5\t0\t2\n.5\t3\t.5\t4\n"), names="X_Value\tA\tX_Value\tB"),
        labview(("09:00:00", "0\t1.5\t2\n"), ("09:00:00.5", "0\t3\t4\n")),
        labview(("09:00:00", "0\t1.5\t2\n"), ("09:00:00.5", "0.5\t3\t4\n")),
    ],
    ids=["plain", "decimal commas", "commas", "no X", "an X each", "absolute", "relative"],
)
def test_labviews_forms_give_one_table(tmp_path, text):
    recording, _ = read(tmp_path, text, "run.lvm")
    assert recording.channels == ("A", "B")
    assert rows_of(recording) == [(0, "", 1.5, 2), (0.5, "", 3, 4)]


def test_a_workbook_gives_its_longest_table_or_the_chosen_sheet(tmp_path, berlin):
    content = workbook(
        Notes=[["Bottles from the cellar"]],
        Trial=[["time", "a"], [0, 9]],
        Run=[
            ["Run 3"],
            ["Time", "Label", "a", "b"],
            [(46402.375,), 1, 1.234, "#N/A"],
            [(46402.375 + 1 / 86400,), "tea", 1e-7, 5],
        ],
    )
    recording, notes = read(tmp_path, content, "run.xlsx")
    assert rows_of(recording) == [(MOMENT_S, "1", 1.234, None), (MOMENT_S + 1, "tea", 1e-7, 5)]
    assert "and not 'Trial'; --sheet" in notes
    assert rows_of(read(tmp_path, content, sheet="trial")[0]) == [(0, "", 9)]
    assert "only 'Notes', 'Trial' and 'Run'" in refusal(tmp_path, content, sheet="4")


def test_a_workbooks_broken_cell_is_named_by_its_row(tmp_path):
    content = workbook(Run=[[], ["time", "a"], [0, 1], [1, "#REF!"]])
    assert "line 4, column 2 ('a'): '#REF!' is not a number" in refusal(tmp_path, content)


def test_a_row_per_sensor_and_value_gives_a_channel_per_sensor(tmp_path):
    text = "time,sensor,value,unit\n0,mq2,5,V\n0.1,mq3,7,V\n1,mq2,6,V\n2,mq2,4,V\n2,mq3,8,V\n"
    recording, _ = read(tmp_path, text)
    assert recording.channels == ("mq2", "mq3")
    assert rows_of(recording) == [(0, "", 5, 7), (1, "", 6, None), (2, "", 4, 8)]
