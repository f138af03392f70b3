import math

import pytest
from bridge_rig import free_port

from enose.bridges.feed.joiner import Joiner
from enose.bridges.feed.sources import Source, decode
from enose.cli.main import main

MQ3, MQ7 = "node/sensor/mq3/state", "node/sensor/mq7/state"
TASMOTA = '{"Time":"2027-01-02T10:00:00","ADS1115-48":{"A0":3240},"SDS":{"PM2.5":7.5,"PM2":1}}'


def frames(*events, max_age_s=None):
    """Each event is (time, topic, payload), or a time at which nothing comes."""
    joiner = Joiner([Source.parse(f"a={MQ3}"), Source.parse(f"b={MQ7}")], [], max_age_s)
    joiner.start(0.0)
    found = []
    for event in events:
        if isinstance(event, tuple):
            found += joiner.take(event[1], str(event[2]).encode(), False, event[0])
        else:
            found += joiner.tick(event)
    return [[None if math.isnan(value) else value for value in frame] for frame in found]


@pytest.mark.parametrize(
    ("path", "payload", "expected"),
    [
        ("", "1.27", 1.27),
        ("", " +3e2\n", 300),
        ("#ADS1115-48.A0", TASMOTA, 3240),
        ("#SDS.PM2.5", TASMOTA, 7.5),
        ("#voc", '{"voc":"120","other":NaN}', 120),
        ("#gas.1", '{"gas":[5,6]}', 6),
        *[("", text, None) for text in ("nan", "", "inf", "1,5", "1_0", "true", "9" * 5000)],
        *[("#voc", text, None) for text in ('{"voc":null}', "{}", "120", '{"voc":true}')],
        ("#0", "[" * 50_000, None),
        ("", "1" + " " * 70_000, None),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_payload_gives_its_number_or_none(path, payload, expected):
    value = Source.parse(f"x=topic{path}").value(decode(payload.encode()))
    assert math.isnan(value) if expected is None else value == expected


@pytest.mark.parametrize("order", [(MQ3, MQ7), (MQ7, MQ3)])
def test_topics_that_come_together_make_one_frame_in_the_order_of_the_arguments(order):
    events = [(t, topic, t + 100 * (topic == MQ7)) for t in (0, 10, 20) for topic in order]
    assert frames(*events, 30) == [[0, 100], [10, 110], [20, 120]]


def test_a_slower_topic_stands_in_until_it_is_two_and_a_half_periods_old():
    events = []
    for t in range(40):
        events += [(t, MQ7, 7)] * (t in (0, 10)) + [(t, MQ3, t), t + 0.5]
    found = dict(frames(*events))
    assert list(found) == list(range(40))
    assert [t for t, value in found.items() if value] == [0, 1, *range(10, 35)]


def test_the_next_topic_sets_the_pace_when_the_first_falls_silent():
    events = [(t, topic, t) for t in (0, 1) for topic in (MQ3, MQ7)]
    assert frames(*events, (2, MQ7, 2), (5, MQ7, 5), 6) == [[0, 0], [1, 1], [None, 5]]


def test_silence_makes_no_frames():
    assert frames((0, MQ3, 1), (0, MQ7, 2), 1, 2, 50) == [[1, 2]]


def test_max_age_replaces_the_learnt_limit():
    events = [(0, MQ7, 7), (0, MQ3, 0), (50, MQ3, 1), 51, (70, MQ3, 2), 71]
    assert frames(*events, max_age_s=60) == [[0, 7], [1, 7], [2, None]]


def test_what_a_board_repeats_on_coming_back_is_dropped():
    back = [(5, "node/status", "offline"), (9, "node/status", "online"), (9, MQ3, 1), (9, MQ7, 2)]
    events = [(0, MQ3, 1), (0, MQ7, 2), *back, 10, (11, MQ3, 3), (11, MQ7, 4)]
    assert frames(*events) == [[1, 2], [3, 4]]


def test_offline_withdraws_a_boards_values_at_once():
    events = [(0, MQ3, 1), (0, MQ7, 2), (0.1, "node/status", "offline"), (0.2, MQ3, 3), 1]
    assert frames(*events) == [[1, 2], [3, None]]


@pytest.mark.parametrize(
    ("topic", "expected"),
    [
        ("tele/plug/SENSOR", ["tele/plug/LWT"]),
        ("zigbee2mqtt/hall", ["zigbee2mqtt/bridge/state", "zigbee2mqtt/hall/availability"]),
        ("lab/voc", []),
    ],
)
def test_the_usual_availability_topics_are_known(topic, expected):
    assert Source.parse(f"x={topic}#voc").availability_topics() == expected


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["mq3"], "not CHANNEL=TOPIC"),
        (["a=node/#"], "wildcard"),
        (["a=node/+/state"], "wildcard"),
        (["a=x", "A=y"], "twice"),
        (["a=x", "--max-age", "nan"], "--max-age"),
        (["a=x"], "not a named pipe"),
    ],
)
def test_a_mistake_is_named_before_anything_connects(arguments, said, tmp_path, capsys):
    (tmp_path / "file").touch()
    flags = ["--broker", f"127.0.0.1:{free_port()}", "--pipe", str(tmp_path / "file")]
    assert main(["feed", *flags, *arguments]) == 1
    assert said in capsys.readouterr().err
