import pytest
from small_logs import write
from tool_logs import bosch, workbook

from enose.core.errors import UserError
from enose.formats.options import LogOptions
from enose.formats.reader import find_logs

LOG = "time,label,a\n0,air,1\n"


def found(folder, **options):
    warnings = []
    logs = find_logs([folder], LogOptions(**options), warnings.append)
    return [str(log.relative_to(folder)) for log in logs], "\n".join(warnings)


def test_every_readable_log_is_found_in_counting_order(tmp_path):
    logs = ["day/a.csv.gz", "run-2.CSV", "run-10.txt", "tea"]
    for name in logs:
        write(tmp_path, LOG, name)
    write(tmp_path, workbook(Run=[["time", "a"], [0, 1]]), "z.xlsx")
    write(tmp_path, "", "._run-2.csv")
    (tmp_path / "day/loop").symlink_to(tmp_path)
    assert found(tmp_path) == ([*logs, "z.xlsx"], "")


def test_each_file_that_is_passed_over_is_named_with_the_reason(tmp_path):
    write(tmp_path, LOG, "1.csv")
    write(tmp_path, "a: 1\na: 2\n", "capture.txt")
    others = {"README.md": "# Tea\n", "x.png": b"\x89PNG\0\0\1", "kg.txt": "time,kg\n0,1\n"}
    for name, content in {**others, ".old/b.csv": LOG}.items():
        write(tmp_path, content, name)
    logs, warnings = found(tmp_path)
    assert logs == ["1.csv"]
    assert all(name in warnings for name in [*others, ".old"])
    assert "capture.txt: not readable as a log (no column is named time" in warnings
    assert found(tmp_path, rate_hz=1)[0] == ["1.csv", "capture.txt"]


def test_a_note_among_captures_is_no_log(tmp_path):
    for name in ("a.txt", "b.txt"):
        write(tmp_path, "CO: 1\nCO: 2\n", name)
    write(tmp_path, "Heated for 2 days\n", "README")
    logs, warnings = found(tmp_path, rate_hz=1)
    assert logs == ["a.txt", "b.txt"] and "README" in warnings


def test_a_kits_label_file_belongs_to_its_log(tmp_path):
    write(tmp_path, bosch(), "kit.bmerawdata")
    write(tmp_path, '{"labelInformation": []}', "kit.bmelabelinfo")
    assert found(tmp_path) == (["kit.bmerawdata"], "")


def test_an_empty_folder_or_an_absent_file_is_refused(tmp_path):
    with pytest.raises(UserError, match="holds no"):
        find_logs([tmp_path])
    with pytest.raises(UserError, match="no such file"):
        find_logs([tmp_path / "absent.csv"])
