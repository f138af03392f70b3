import pytest

from enose.core.episodes import EpisodeTracker
from enose.core.frame import is_context


def episodes(letters, period_s):
    tracker = EpisodeTracker()
    found = [tracker.add(row * period_s, "odor", letter) for row, letter in enumerate(letters)]
    return [(episode.odor, episode.start, episode.end) for episode in found if episode]


def test_a_stretch_of_under_two_seconds_leaves_the_episode_around_it_whole():
    assert episodes("aaaaaabbbbaa", 0.5) == [("a", 0, 5.5)]


def test_a_stretch_of_under_three_frames_is_not_reported():
    assert episodes("aaabbccc", 10) == [("a", 0, 20), ("c", 50, 70)]


def test_two_frames_of_a_slow_device_are_an_episode_and_one_is_not():
    assert episodes("aabbcaa", 11) == [("a", 0, 11), ("b", 22, 33), ("a", 55, 66)]


def test_short_stretches_do_not_add_up():
    assert episodes("aaabbabbabb", 1) == [("a", 0, 8)]


@pytest.mark.parametrize(
    "name", ["temperature", "Ambient Temp [C]", "humd", "RH", "sht_rh1", "TempC", "relHumidity"]
)
def test_weather_channels_are_known_by_name(name):
    assert is_context(name)


@pytest.mark.parametrize("name", ["p1", "humulene", "cypress", "TGS2600", "rhodium"])
def test_gas_channels_are_not_taken_for_weather(name):
    assert not is_context(name)
