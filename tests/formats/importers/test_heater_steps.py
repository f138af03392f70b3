import json

import pytest
from small_logs import labels_of, read, refusal, rows_of, write
from tool_logs import HEATER_STEPS, bosch

from enose.core.frame import scan_channels

NAME = "kit.bmerawdata"


def label_file(folder, *entries):
    keys = ("labelTag", "labelName", "labelDescription")
    labels = [dict(zip(keys, entry, strict=True)) for entry in [(0, "Initial", "x"), *entries]]
    write(folder, json.dumps({"labelInformation": labels}), "kit.bmelabelinfo")


@pytest.mark.parametrize("dumping", [{}, {"indent": "\t"}, {"sort_keys": True, "indent": 1}])
def test_a_scan_of_the_first_chip_is_a_row(tmp_path, small_blocks, dumping):
    recording, notes = read(tmp_path, bosch(**dumping), NAME)
    assert recording.channels == scan_channels()
    assert recording.values.ravel().tolist() == [step + 0.5 for step in range(30)]
    assert recording.time_s.tolist() == [1_800_000_009, 1_800_000_019, 1_800_000_029]
    assert "--chip" in notes and "cut short" not in notes


def test_another_chip_and_the_climate_are_taken_on_request(tmp_path):
    recording, _ = read(tmp_path, bosch(), NAME, chip=1, columns=("gas0", "temperature"))
    assert recording.values[0].tolist() == [1000.5, 21.5]
    assert "the log has 0 and 1" in refusal(tmp_path, bosch(), chip=2)


@pytest.mark.parametrize(
    ("last", "label"),
    [
        (("Specimen 1001", "lime"), "lime"),
        (("tea", "a bag"), "tea"),
        (("Button 1", ""), "Button 1"),
    ],
)
def test_a_tags_last_entry_labels_the_scans_that_have_it_throughout(tmp_path, last, label):
    label_file(tmp_path, (1001, "old", ""), (1001, *last))
    assert labels_of(read(tmp_path, bosch(), NAME)[0]) == ["", "", label]
    assert labels_of(read(tmp_path, bosch(), NAME, label_from="file")[0]) == ["kit"] * 3


def test_tags_with_no_label_file_can_be_mapped(tmp_path):
    recording, notes = read(tmp_path, bosch(), NAME, label_map=(("0", "air"), ("1001", "tea")))
    assert labels_of(recording) == ["air", "", "tea"]
    assert "found no .bmelabelinfo" in notes


def test_a_failed_or_missed_step_is_a_missing_sample(tmp_path):
    text = bosch(1).replace(" 1.5, 1, 0, 0]", " 1.5, 1, 0, 4294967286]").replace(" 2.5,", " null,")
    text = text.replace("[0, 8000, 1800000003, 21.5, 3.5, 3, 0, 0], ", "")
    assert rows_of(read(tmp_path, text, NAME)[0])[0][2:7] == (0.5, None, None, None, 4.5)


def test_a_power_cut_costs_only_the_torn_row(tmp_path):
    recording, notes = read(tmp_path, bosch(2)[:-12] + "\0" * 99, NAME)
    assert rows_of(recording)[-1][-2:] == (18.5, None)
    assert "cut short" in notes


@pytest.mark.parametrize("stamp", ["", "09:00:00.000 -> "])
def test_a_sketchs_steps_become_scans_with_the_drivers_names(tmp_path, stamp):
    text = "".join(stamp + line for line in HEATER_STEPS.splitlines(keepends=True))
    recording, _ = read(tmp_path, text, time_column="TimeStamp(ms)")
    assert recording.channels == ("gas0", "gas1", "gas2", "temperature")
    assert rows_of(recording)[:2] == [
        (1, "", None, 1001, 1002, 21.5),
        (2.5, "", 1003, 1004, 1005, 21.5),
    ]


def test_a_steps_status_says_whether_it_counts(tmp_path):
    text = HEATER_STEPS.replace("1004.00, B0", "1004.00, A0") + "4100, 21.5, 9.00, 80, 0\n"
    assert [row[3] for row in rows_of(read(tmp_path, text)[0])] == [1001, None, 1007]


def test_sensirions_gas_index_is_no_heater_step(tmp_path):
    recording, _ = read(tmp_path, "time,gas,gas_index\n0,5,0\n1,6,1\n2,5,100\n")
    assert recording.channels == ("gas", "gas_index")


@pytest.mark.parametrize(("heading", "first"), [("heater_step", 1), ("step", 0), ("Step", 1)])
def test_a_scripts_steps_may_count_from_one(tmp_path, heading, first):
    rows = "".join(f"{n},{n % 10 + first},320,{n + 0.5}\n" for n in range(20))
    recording, _ = read(tmp_path, f"time,{heading},heater_temp,gas_ohm\n{rows}")
    assert recording.channels == scan_channels()
    assert recording.values.ravel().tolist() == [n + 0.5 for n in range(20)]


@pytest.mark.parametrize("steps", [range(8), [0, 0, 0, 1, 1, 1, 0, 0]])
def test_a_step_that_counts_rows_or_phases_is_no_heaters(tmp_path, steps):
    text = "step,gas\n" + "".join(f"{step},5\n" for step in steps)
    assert read(tmp_path, text, rate_hz=1)[0].values.tolist() == [[5]] * 8


def test_chips_are_told_apart_by_their_id_too(tmp_path):
    rows = "".join(f"{n},{701 + n % 2},{n // 2 % 2},{n}\n" for n in range(8))
    recording, _ = read(tmp_path, f"time,sensor_id,gas_index,gas\n{rows}")
    assert recording.values.tolist() == [[0, 2], [4, 6]]
