from hypothesis import given
from hypothesis import strategies as st

from enose.workbench.report.plots.names import LONGEST, shortened


def test_long_names_keep_the_words_in_which_they_differ():
    names = [f"Ethanol in distilled water at {n} percent from the first batch" for n in (10, 20)]
    assert list(shortened([*names, "air"]).values()) == ["air", "Ethanol…10…", "Ethanol…20…"]


@given(st.lists(st.text("ab -\n", max_size=5), unique=True))
def test_no_two_names_get_one_label(middles):
    short = shortened(f"{'x' * 20}{middle}{'y' * 20}" for middle in middles).values()
    assert len(set(short)) == len(middles)
    assert all(len(name) <= LONGEST + 5 and name.isprintable() for name in short)
