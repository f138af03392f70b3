import re
from pathlib import Path

PAGE = Path(__file__).parents[2] / "docs/methods.md"


def run_example(number):
    names = {}
    exec(re.findall(r"```python\n(.*?)```", PAGE.read_text("utf-8"), re.DOTALL)[number], names)
    return names


def test_the_feature_feedback_example_finds_its_three_channels():
    assert sorted(run_example(0)["fitted"].ranking[:3]) == [0, 1, 2]


def test_the_filter_example_beats_its_classifier():
    found = run_example(1)
    alone, filtered = (found[k].argmax(1) == found["labels"] for k in ("posteriors", "beliefs"))
    assert filtered.mean() > 0.95 > alone.mean()
