import sys

import pytest
from daemons import wait_until

from enose.bridges.web.teaching import Teacher, Undo

WAITS_FOR_A_FILE = """
import os, sys, time
print('{"type": "progress", "stage": "Fitting", "done": 0.5}', flush=True)
while not os.path.exists(sys.argv[1]): time.sleep(0.01)
print('{"type": "result", "change": "undid it"}')
"""


def ending(teacher):
    return wait_until(lambda: teacher.news["type"] != "progress" and teacher.news)


def test_one_change_at_a_time_shows_its_progress_and_then_its_result(tmp_path):
    teacher = Teacher("sock", [sys.executable, "-c", WAITS_FOR_A_FILE, str(tmp_path / "go")])
    assert teacher.start(Undo(), tmp_path)
    wait_until(lambda: teacher.news["stage"] == "Fitting")
    assert not teacher.start(Undo(), tmp_path)
    (tmp_path / "go").touch()
    first = ending(teacher)
    assert first["change"] == "undid it"
    wait_until(lambda: teacher.start(Undo(), tmp_path))
    assert ending(teacher)["id"] != first["id"]


@pytest.mark.parametrize(
    ("command", "cause"),
    [(["sh", "-c", "kill -9 $$"], "memory"), (["false"], "log"), (["./absent"], "not start")],
)
def test_a_training_that_dies_is_reported(tmp_path, command, cause):
    teacher = Teacher("sock", command)
    teacher.start(Undo(), tmp_path)
    assert cause in ending(teacher)["message"]
