import pytest

from enose.bridges.web.history import History, Minute, PastEpisode

WEEK = 7 * 24 * 60


@pytest.fixture
def path(tmp_path):
    return tmp_path / "history.jsonl"


def bars(history, span, minute):
    return history.bars(span, 60 * minute)["bars"]


def test_a_bar_shows_the_smell_in_it_and_how_many_minutes_were_seen():
    history = History()
    for minute in range(600, 630):
        history.add(Minute(minute, "air", None, 0.2))
    history.add(Minute(610, "odor", "tea", 4.0))
    history.add(Minute(610, "air", None, 0.1))
    history.add(Minute(620, "unknown", None, 9.0))
    assert bars(history, "week", 700)[-3:] == [None, ("odor", "tea", 9.0, 30), None]
    assert bars(history, "hour", 611)[-2:] == [("odor", "tea", 4.0, 1), ("air", None, 0.2, 1)]


def test_a_kill_loses_no_episode_and_no_finished_minute(path):
    history = History(path)
    history.add(Minute(1, "air", None, 0.0))
    history.add(Minute(1, "detected", None, 3.0))
    history.add(tea := PastEpisode(130.0, "odor", "tea", 2, 0.9))
    again = History(path)
    assert (bars(again, "hour", 1)[-1], again.episodes()) == (("detected", None, 3.0, 1), [tea])


def test_a_torn_line_costs_only_itself(path):
    History(path).add(Minute(1, "air", None, 0.0))
    path.write_bytes(path.read_bytes() + b'["minute",2,"ai\0\0')
    History(path).add(Minute(3, "air", None, 0.0))
    assert list(map(bool, bars(History(path), "hour", 3)[-3:])) == [True, False, True]


def test_the_file_keeps_a_week_and_does_not_grow(path):
    path.write_text("".join(f'["minute",{n},"air",null,0]\n' for n in range(4 * WEEK - 1)))
    History(path).add(Minute(4 * WEEK - 1, "air", None, 0.0))
    assert len(path.read_text().splitlines()) == WEEK
    assert bars(History(path), "week", 4 * WEEK - 1) == [("air", None, 0.0, 60)] * 168


def test_what_could_not_be_saved_is_saved_later_and_said_once(tmp_path, caplog):
    path = tmp_path / "later/history.jsonl"
    history = History(path)
    for minute in (1, 2, 3):
        history.add(Minute(minute, "air", None, 0.0))
        if minute == 2:
            path.parent.mkdir(exist_ok=True)
    assert len(caplog.records) == 1
    assert all(bars(History(path), "hour", 3)[-3:])
