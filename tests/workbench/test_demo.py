import subprocess
import sys

import pytest


@pytest.mark.services  # it takes a minute of real time
def test_the_demo_notices_learns_names_survives_the_plug_and_cleans_up(socket_path):
    folder = socket_path.parent
    command = ["env", f"TMPDIR={folder}", sys.executable, "-m", "enose", "demo"]
    demo = subprocess.run(command, capture_output=True, text=True, check=True)
    answers = [line[40:] for line in demo.stdout.splitlines() if line[8:40].isspace()]
    assert answers[:5] == ["clear", "detected", "clear", "detected", "clear"]
    assert {"air", "ethanol", "acetone"} <= set(answers[5:])
    assert any("polymer: unplugged" in answer for answer in answers)
    assert "simulated" in demo.stdout and "\x1b" not in demo.stdout
    assert not demo.stderr and not list(folder.iterdir())
