import pytest
from bridge_rig import parse_metrics
from prometheus_client import generate_latest
from scripted_nose import GONE, frame, reading, status

from enose.bridges.web.history import History
from enose.bridges.web.live import Live
from enose.bridges.web.metrics import NoseCollector

AIR = [1000.0, 2000.0, 400.0, 21.0]


@pytest.fixture
def live():
    live = Live(History())
    live.take(status(), 0, 0)
    return live


def feed(live, seconds, answer, values=AIR, wall_s=0, **fields):
    for t in seconds:
        live.take(frame(values, t), t, wall_s + t)
        live.take(reading(answer, seq=t, **fields), t, wall_s + t)


def metrics(live):
    return parse_metrics(generate_latest(NoseCollector(live)).decode())


def test_the_pattern_holds_against_clean_air_through_a_long_odor(live):
    feed(live, range(10), "air")
    feed(live, range(10, 900), "ethanol", [1010.0, None, 100.0, 25.0])
    view = live.view(900)
    assert view["against"] == "air"
    assert view["pattern"] == [("p1", 0.01), ("p2", None), ("mq3", -0.75)]


def test_a_pattern_does_not_claim_clean_air_that_it_has_not_seen(live):
    feed(live, range(10), "ethanol", [0.0, -5.0, 1.0, 1.0])
    view = live.view(10)
    assert (view["against"], view["pattern"][0]) == ("average", ("p1", None))


def test_a_browser_gets_only_the_points_that_it_lacks(live):
    feed(live, range(1000), "air")
    whole = live.view(1000)
    assert len(whole["points"]) == 360
    assert [point[0] for point in live.view(1000, whole["epoch"], 997)["points"]] == [998, 999]
    assert live.view(1000, "another server's", 997)["points"] == whole["points"]


def test_episodes_ignore_blips_and_a_jump_of_the_wall_clock(live):
    feed(live, range(10), "air")
    feed(live, [10], "acetone")
    feed(live, range(11, 20), "air", wall_s=2e9)
    feed(live, range(20, 25), "ethanol")
    episodes = [(e["odor"], e["duration_s"]) for e in live.view(25)["episodes"]]
    assert episodes == [("ethanol", 4), (None, 19)]


def test_episodes_stay_through_an_outage_but_do_not_span_it(live):
    feed(live, range(5), "air")
    live.take(GONE, 5, 5)
    assert len(live.view(5)["episodes"]) == 1
    live.take(status(), 100, 100)
    feed(live, range(100, 104), "air")
    assert [episode["duration_s"] for episode in live.view(104)["episodes"]] == [3, 4]


@pytest.mark.parametrize(("period_s", "patience_s"), [(None, 4), (0.1, 4), (1.6, 4.8), (60, 180)])
def test_staleness_follows_the_rate_of_the_device(live, period_s, patience_s):
    live.take(status(period_s=period_s), 0, 0)
    feed(live, [0], "air")
    view = live.view(100)
    assert (view["stale"], view["patience_s"]) == (None, pytest.approx(patience_s))


def test_a_nose_with_no_model_has_a_history_of_what_it_noticed(live):
    feed(live, range(60), "untrained")
    feed(live, range(60, 70), "untrained", detected=True, intensity=6.0)
    assert live.view(70)["condition"] == "detected"
    bars = live.history.bars("hour", 70)["bars"]
    assert bars[-2:] == [("quiet", None, 0.0, 1), ("detected", None, 6.0, 1)]


def test_a_replay_leaves_the_history_of_the_room_alone(live):
    feed(live, range(5), "air")
    live.take(status(source="replay"), 5, 5)
    feed(live, range(5, 10), "ethanol")
    live.take(status(), 10, 10)
    assert [episode["condition"] for episode in live.view(10)["episodes"]] == ["air"]


def test_a_lost_board_comes_before_its_channels_and_each_fault_has_advice(live):
    live.take(status(devices={"uno": {"fault": "unplugged", "detail": "gone; plug it in"}}), 0, 0)
    faults = {"p1": "missing", "p2": "missing", "mq3": "a new reason", "uno": "unplugged"}
    feed(live, [0], "fault", faults=faults)
    board, odd, missing = live.view(0)["faults"]
    assert (board["names"], odd["names"], missing["names"]) == ("uno", "mq3", "p1 and p2")
    assert (board["cause"], board["fix"]) == ("gone", "plug it in")
    assert "check the sensor" in odd["fix"]


def test_metrics_follow_the_reading_and_keep_names_as_text(live):
    odor = 'a"b\\c\n{d}'
    feed(live, [0], odor, [1.5, None, 3.0, 21.0], faults={"mq3": "stuck"})
    found = metrics(live)
    expected = {
        "enose_up": 1,
        ("enose_state", "odor"): 1,
        ("enose_state", "air"): 0,
        ("enose_belief", odor): 0.9,
        ("enose_odor", odor): 1,
        ("enose_channel_value", "p1"): 1.5,
        ("enose_channel_value", "p2"): None,
        ("enose_channel_up", "p1"): 1,
        ("enose_channel_up", "p2"): 0,
        ("enose_channel_up", "mq3"): 0,
        ("enose_fault", "mq3", "stuck"): 1,
        "enose_frames_total": 7,
        "enose_dropped_frames_total": 2,
        ("enose_step_seconds_bucket", "0.001"): 6,
        ("enose_step_seconds_bucket", "+Inf"): 7,
    }
    assert {key: found.get(key) for key in expected} == expected


def test_metrics_carry_detection_only_while_the_nose_can_tell(live):
    keys = ["enose_detected", "enose_intensity", ("enose_amount", "ethanol")]
    for answer, fields, expected in [
        ("untrained", {"intensity": 0.1}, [0, 0.1, None]),
        ("ethanol", {"intensity": 7.5, "amount": 40.0}, [1, 7.5, 40]),
        ("fault", {}, [None] * 3),
    ]:
        feed(live, [0], answer, **fields)
        assert [metrics(live).get(key) for key in keys] == expected


def test_values_disappear_when_frames_stop(live):
    feed(live, [0], "air")
    live.take(reading("fault"), 1, 1)
    assert ("enose_channel_value", "p1") not in metrics(live)
    assert live.view(1)["values"] == [None] * 4
