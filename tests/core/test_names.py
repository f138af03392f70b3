from enose.core.names import listed, match_channels


def test_channels_match_in_any_order_and_case():
    assert match_channels(["a", "B", "c"], ["b", "x", "A"]) == ([2, 0, -1], ["c"])
    assert match_channels(["a", "B", "c"], ["b"], needed=["a", "B"]).absent == ["a"]


def test_names_are_listed_as_in_a_sentence():
    assert [listed("abc"[:count]) for count in range(4)] == ["", "a", "a and b", "a, b and c"]
    assert listed("abcdef", most=3) == "a, b and 4 more"
