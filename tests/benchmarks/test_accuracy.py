import shlex
import subprocess
import sys

from manual import ROOT

# Sure of air below 15, and of mint above. It would crash on a log that still had its labels.
THRESHOLD = """
import json, sys
for path in sys.argv[2:] if sys.argv[1] == "classify" else []:
    for line in list(open(path))[1:] if path.endswith(".csv") else []:
        name = "mint" if float(line.split(",,", 1)[1].strip() or 0) > 15 else "air"
        state = "odor" if name == "mint" else "air"
        print(json.dumps({"state": state, "odor": name, "belief": {name: 1.0}}))
"""


def test_any_folder_of_sets_is_scored_as_by_hand(tmp_path):
    rows = [("air", 10)] * 10 + [("mint", 10)] * 4 + [("mint", 20)] * 8
    text = "".join(f"{time},{label},{value}\n" for time, (label, value) in enumerate(rows))
    for fold in ("monday", "tuesday"):
        (tmp_path / "mine" / fold).mkdir(parents=True)
        (tmp_path / "mine" / fold / "a.csv").write_text("time,label,s1\n" + text)
    (tmp_path / "mine" / "set.json").write_text('{"settle": 2, "continuous": false}')
    tool = shlex.join([sys.executable, "-c", THRESHOLD])
    command = [sys.executable, ROOT / "benchmarks/accuracy", "--data", tmp_path, "--command", tool]
    header, _, row = subprocess.check_output(command, text=True).strip().splitlines()
    found = dict(zip(header.strip("| ").split(" | "), row.strip("| ").split(" | "), strict=True))
    # Of 20 scored rows, 2 of mint are still low. With the channel dead, all its 10 are.
    assert (found["set"], found["clean"], found["dead"]) == ("mine", "10.0", "50.0")
    assert (found["error"], found["sure_wrong"], found["caught"]) == ("20.0", "20.0", "0.0")
