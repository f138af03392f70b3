import gzip

import pytest
from small_logs import labels_of, read, refusal, rows_of, write

from enose.core.errors import UserError
from enose.formats.reader import read_chunks, read_logs

CLEAN = "time,label,a,b\n0.0,air,1234.5,-2.25\n0.5,,3.5,\n1.0,mint,5.5,6.75\n"
ROWS = [(0.0, "air", 1234.5, -2.25), (0.5, "", 3.5, None), (1.0, "mint", 5.5, 6.75)]
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
LINES = CLEAN.splitlines()

SAVED_AS = {
    "gzip": gzip.compress(CLEAN.encode()),
    "byte-order mark": "\ufeff" + CLEAN,
    "Unicode text": CLEAN.replace(",", "\t").encode("utf-16"),
    "title in a code page": ("Café, 20 °C\n" + CLEAN).encode("cp1252"),
    "units as dashes": CLEAN.replace("b\n", "b\n-,,-,-\n"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no final line end": CLEAN.rstrip(),
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": GERMAN,
    "sep line": "sep=;\n" + GERMAN,
    "thousands points": GERMAN.replace("1234", "1.234"),
    "thousands spaces": GERMAN.replace("1234", "1\u202f234"),
    "thousands commas": CLEAN.replace("1234.5", '"1,234.5"'),
    "quoted decimal commas": "".join(
        '"' + line.replace(";", '","') + '"\n' for line in GERMAN.splitlines()
    ),
    "title": "Run 3,2027,,\n,,,\n" + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n,,,\n\n"),
    "comments": CLEAN.replace("\n", "\n# pump on, 5 V\n"),
    "units row": CLEAN.replace("b\n", "b\ns,,ohm,ohm\n"),
    "header again": CLEAN.replace("\n1.0", "\ntime,label,a,b\n1.0"),
    "spaces": CLEAN.replace(",", " , "),
    "upper case": CLEAN.replace("time,label", "TIME,Label").replace("air", "Air"),
    "trailing delimiters": CLEAN.replace("\n", ",\n"),
    "trailing delimiters in rows only": LINES[0] + "\n" + ",\n".join(LINES[1:]) + ",\n",
    "row numbers": "".join(f"{n},{line}\n" for n, line in zip(["", 0, 1, 2], LINES, strict=True)),
    "notes": CLEAN.replace("b\n", "b,notes\n").replace("25\n", '25,"lid\noff"\n'),
    "label first": "label,b,time,a\nair,-2.25,0,1234.5\n,,0.5,3.5\nmint,6.75,1,5.5\n",
    "missing as text": CLEAN.replace("3.5,", "3.5,#N/A"),
    "infinite": CLEAN.replace("3.5,", "3.5,inf"),
}


def test_a_clean_log_is_read_with_no_note(tmp_path):
    recording, notes = read(tmp_path, CLEAN)
    assert (recording.channels, rows_of(recording), notes) == (("a", "b"), ROWS, "")
    assert recording.values.flags.c_contiguous and recording.values.flags.writeable


@pytest.mark.parametrize("form", SAVED_AS)
def test_everyday_forms_give_the_clean_result(tmp_path, form):
    columns = ("a", "b") if form == "label first" else ()
    recording, _ = read(tmp_path, SAVED_AS[form], columns=columns)
    assert (recording.channels, rows_of(recording)) == (("a", "b"), ROWS)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("2,air,1,abc", "line 5, column 4 ('b'): 'abc' is not a number"),
        ("2,air,True,1", "line 5, column 3 ('a'): 'True' is not a number"),
        ("2,air,1_0,1", "line 5, column 3 ('a'): '1_0' is not a number"),
        ('2,air,"1,234",1', "line 5, column 3 ('a'): '1,234' can be read in two ways"),
        ("2,air,1", "line 5, column 4 ('b'): the row has 3 cells where the log has 4"),
        ("2,air,1,2,3", "line 5, column 5: the row has 5 cells"),
        (",air,1,2", "line 5, column 1 ('time'): the row has no time"),
        ("#REF!,air,1,2", "line 5, column 1 ('time'): '#REF!' is not a number"),
        ("0.25,air,1,2", "line 5, column 1 ('time'): time goes back by 0.75 s"),
        ("1e999,air,1,2", "line 5, column 1 ('time'): the time is too large"),
        ("2,\x1b[0m,1,2", "line 5, column 2 ('label'): '\\x1b[0m' holds a control character"),
        ('2,"air,1,2', "line 5: a quote"),
        ("2,air,1\0,2", "line 5: NUL bytes"),
    ],
)
def test_a_broken_row_is_named_by_file_line_and_column(tmp_path, row, message):
    assert refusal(tmp_path, f"{CLEAN}{row}\n3,air,1,2\n").startswith(f"log.csv, {message}")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no rows of data"),
        ("time,label,a\n", "no rows of data"),
        ("NO2,CO,VOC\n", "no rows of data"),
        ("Dear all,\nthe log follows.\n", "no rows of numbers"),
        ("time,label\n0,air\n", "no column of sensor values"),
        ("time,label,a,A\n0,air,1,2\n", "line 1, column 4 ('A'): column 3 has this name too"),
        ("time,label,a,Time\n0,air,1,2\n", "column 1 has this name too"),
        (CLEAN.encode("utf-16-le"), "CSV UTF-8"),
        (CLEAN.encode("utf-16")[:-1], "UTF-16 text is damaged"),
        (CLEAN.replace("mint", "café").encode("latin-1"), "('label'): this is not UTF-8"),
        (b"PK\x03\x04....", "workbook"),
        (gzip.compress(CLEAN.encode())[:-12], "gzip data is damaged"),
    ],
)
def test_a_file_that_is_no_log_is_told_why(tmp_path, content, message):
    assert message in refusal(tmp_path, content)


@pytest.mark.parametrize(("decimal", "value"), [(".", 1.234), (",", 1234)])
def test_a_number_that_reads_two_ways_needs_the_decimal_mark(tmp_path, decimal, value):
    text = "time;label;a\n0;air;1.234\n"
    assert "--decimal" in refusal(tmp_path, text)
    assert rows_of(read(tmp_path, text, decimal=decimal)[0]) == [(0, "air", value)]


def test_words_for_nothing_and_numbers_are_labels(tmp_path):
    labels = ["NA", "None", "nan", "1", "1.0", "01", "True", "null", "#2"]
    text = "time,label,a\n" + "".join(f"0,{label},1\n" for label in labels)
    assert labels_of(read(tmp_path, text)[0]) == labels


def test_a_quoted_label_does_not_decide_the_delimiter(tmp_path):
    assert labels_of(read(tmp_path, 'Time,Label,a\n0,"mix 1;2",5\n')[0]) == ["mix 1;2"]


def test_an_empty_label_column_never_takes_the_files_name(tmp_path):
    recording, notes = read(tmp_path, "time,label,a\n0,,1\n", "mint/mint.1657588594274.csv")
    assert (labels_of(recording), notes) == ([""], "")


def test_labels_that_differ_in_case_or_spaces_are_one(tmp_path):
    text = "time,label,a\n0,Green Tea,1\n0, green  tea ,1\n9,AIR,1\n"
    recording, notes = read(tmp_path, text)
    assert labels_of(recording) == ["Green Tea", "Green Tea", "air"]
    assert "'green tea' as 'Green Tea'" in notes


@pytest.mark.parametrize("padding", ["", "\0" * 100_000])
@pytest.mark.parametrize(
    ("text", "last"),
    [
        ("time,label,a,b\n" + "1,thé,1.25,2.50\n" * 5, "2,thé,3.75,4.25"),
        ("time,label,a\n1,air,2.5\n" + "1,air,2.5125\n" * 12, "2,air,2.5375"),
        ("time,a,label\n" + "1,1.25,air\n1,1.25,ethanol\n" * 3, "2,3.75,ethanol"),
    ],
)
def test_a_last_line_torn_at_any_byte_is_dropped_with_a_note(tmp_path, text, last, padding):
    whole = rows_of(read(tmp_path, text)[0])
    for cut in range(1, len(last.encode())):
        recording, notes = read(tmp_path, text.encode() + last.encode()[:cut] + padding.encode())
        assert rows_of(recording) == whole
        assert f"dropped line {len(whole) + 2}" in notes


def test_a_last_line_at_full_precision_needs_no_line_end(tmp_path):
    values = [1.234567890123456] + [1.2345678901234567] * 12 + [1.234567890123456]
    text = "time,label,a\n" + "\n".join(f"{row},air,{value}" for row, value in enumerate(values))
    assert len(read(tmp_path, text)[0].time_s) == len(values)


def test_nuls_after_a_whole_line_cost_no_row(tmp_path):
    assert rows_of(read(tmp_path, CLEAN + "\0" * 3_000_000)[0]) == ROWS


def test_chunks_number_their_labels_and_lines_from_the_start(tmp_path, small_blocks):
    text = "time,label,sample,a\n" + "".join(f"{i},x{i // 40},s{i // 50},7\n" for i in range(100))
    chunks = list(read_chunks(write(tmp_path, text)))
    assert len(chunks) > 3
    assert [i for chunk in chunks for i in chunk.labels] == [i // 40 for i in range(100)]
    assert chunks[-1].sample_names == ("s0", "s1")
    for row in range(1, 100):
        broken = text.replace(f"\n{row},", "\n-1,")
        assert f"line {row + 2}, column 1 ('time'): time goes back" in refusal(tmp_path, broken)


def test_logs_take_the_first_ones_order_and_spelling(tmp_path):
    write(tmp_path, "time,label,a,B\n0,Mint,1,2\n", "1.csv")
    write(tmp_path, "time,label,b,A\n0,mint,2,1\n", "2.csv")
    write(tmp_path, "time,label,b,A\n", "3.csv")
    notes = []
    logs = read_logs([tmp_path], notify=notes.append)
    assert [(log.channels, rows_of(log)) for log in logs] == [(("a", "B"), [(0, "Mint", 1, 2)])] * 2
    assert "3.csv: skipped" in notes[-1]


def test_logs_of_different_devices_are_refused(tmp_path):
    write(tmp_path, "time,label,a,b\n0,x,1,2\n", "1.csv")
    write(tmp_path, "time,label,a,c\n0,x,1,2\n", "2.csv")
    with pytest.raises(UserError, match=r"2\.csv: .* lacks b and adds c"):
        read_logs([tmp_path])


def test_a_note_that_many_logs_share_is_given_once(tmp_path):
    for number in range(3):
        write(tmp_path, "Title\n" + CLEAN, f"{number}.csv")
    notes = []
    read_logs([tmp_path], notify=notes.append)
    assert notes == [f"{tmp_path}/0.csv and 2 more: took the text above line 2 for a title"]
