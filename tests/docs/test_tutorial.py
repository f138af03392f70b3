import os
import sys

from manual import ROOT, blocks
from terminals import terminal

HURRIED = ROOT / "tests" / "support" / "hurried_enose.py"
# Sleep by the hurried daemon's frames, ten to a second.
PRELUDE = """trap 'echo FAILED: $BASH_COMMAND' ERR
sleep() { enose watch 2> /dev/null | head -n "${1}0" > /dev/null; }
"""


def test_the_path_without_hardware_notices_learns_and_names(socket_path):
    folder = socket_path.parent
    install, *steps = blocks(ROOT / "docs" / "tutorial.md", "sh", under="Without hardware")
    assert "pip install" in install  # the one step that is left out
    script = "".join(steps).replace("enose record acetone", "enose record --seed 1 acetone")
    (folder / "enose").write_text(f'#!/bin/sh\nexec "{sys.executable}" "{HURRIED}" "$@"\n')
    (folder / "enose").chmod(0o755)
    env = {"PATH": f"{folder}:{os.environ['PATH']}"}

    with terminal("bash", "-ec", PRELUDE + script, cwd=folder, env=env) as screen:

        def see(pattern):
            assert "FAILED" not in (text := screen.expect(f"{pattern}|FAILED.*\n")), text[-2000:]

        for word in ("clear", "detected") * 2:
            see(rf"{word}\r")
        see(r" 1  .* A\r\n 2  .* B\r\n")
        see(r"knows acetone \(1 exposure\) and ethanol")
        see(r"ethanol \d+%   intensity")
        screen.type("q")
        see("Recorded [\\d,]+ frames")
        see("held out")
        see(r"Running model \w+: air, acetone, ethanol, toluene")
        assert screen.wait() == 0
    assert len(list((folder / "logs").glob("*.csv"))) == 3
    assert "toluene" in (folder / "report.html").read_text()
