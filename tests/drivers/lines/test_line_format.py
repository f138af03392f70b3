import math
from contextlib import suppress
from itertools import cycle
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rigs import device

from enose.drivers.lines.format import LineParser, learn, protocol_line
from enose.formats.lines.grammar import BadLine, checksum

OURS = {"prefix": "ENOSE", "counter": True, "checksum": True}


def parser(channels=("a", "b", "c"), **keys):
    return LineParser(device("serial", port="port", channels=channels, **keys))


@pytest.mark.parametrize(
    ("line", "keys"),
    [
        (b"1.5,-2,3e2", {}),
        (b"1.5, -2, 300,\r", {}),
        (b"+1.5,-02,300.", {}),
        (b"17,1.5,-2,300", {"counter": True}),
        (b"1.5;-2;300", {}),
        (b"1.5\t-2\t300\t", {}),
        (b"1.5,\t-2,\t300", {}),
        (b"  1.5  -2 300 ", {}),
        (b"C:300,a:1.5,b:-2", {}),
        (b"a=1.5 b=-2 c=300", {}),
        (b"a: 1.5 V, b: -2 %, c: 300", {}),
        (b'{"at": "12:30:01", "a": 1.5, "b": -2, "c": 300}', {}),
        (b'{"board": {"a": 1.5, "b": -2}, "c": 300}', {}),
        (b"A: 1.5 ppm   B: -2 ppm C: 300 ppm", {}),
        (b"a:1.5ppm    b:-2ug/m3 c:300%", {}),
        ("a = 1.5 °C b = -2 *C c = 300 kΩ".encode(), {}),
        (b"a: 1.5 widgets  b: -2 | c: 300 mg/m3", {}),
        (b"a 1.5 ppb\tb -2 ppm, c is 300", {}),
        (b"|  1.5 |  -2 |  300 |", {}),
        (b"1.5 V, -2 V, 300 ppm", {}),
        (b"OSM,1.5,-2,300", {"prefix": "OSM"}),
        (b"OSM,1.5,-2,300", {"prefix": "OSM,"}),
        (b"12:30:01,300,ok,1.5,-2", {"columns": [4, 5, 2], "fields": 5}),
        (b"count=17,v1=1.5,v2=-2,v3=300", {"keys": ["v1", "v2", "v3"], "counter": True}),
        (b"NO2:1.5,x:0,Gas (VOC):-2,Alt m:300", {"keys": ["NO2", "Gas (VOC)", "Alt m"]}),
        (b"1.5,-2,0.3", {"scale": [1, 1, 1000]}),
    ],
)
def test_text_formats_give_the_same_sample(line, keys):
    assert parser(**keys).parse(line) == ([1.5, -2, 300], {})


@pytest.mark.parametrize(
    "line",
    [
        b"",
        b"Setting up sensors...",
        b"Sensor pins: 32, 33, 34",
        b"a,b,c",
        b"1,2",
        b"1,2,3,4",
        b"1,2,\xff3",
        b"1,2\x00,3",
        b"1_0,2,3",
        b"1,true,3",
        b"1,[2],3",
        b"1,5;2,5",
        b"1,5 2,5",
        b"1.2.3,4,5",
        b"a:1,b:2",
        b"a:1b:2,c:3",
        b"a:0x1,b:2,c:3",
        b"a:1,5,b:2,c:3",
        b"a:1 5,b:2,c:3",
        b"a:1,b:2,c:3,a:4,b:5,c:6",
    ],
)
def test_a_doubtful_line_is_no_sample(line):
    with pytest.raises(BadLine):
        parser().parse(line)


def samples(lines, text, pauses_s=(0,)):
    now_s = 0
    for line, pause_s in zip(text.encode().split(b"\n"), cycle(pauses_s)):
        now_s += pause_s
        with suppress(BadLine):
            yield lines.parse(line, now_s)[0]


def test_a_block_that_lost_a_line_is_dropped_and_the_next_is_whole():
    text = "c:0 a:1 b:1 c:1 --- a:2 c:2 a:3 b:3 c:3 b:9 c:9 a:4 x:9 b:4 c:4".replace(" ", "\n")
    assert list(samples(parser(), text)) == [[1, 1, 1], [3, 3, 3], [4, 4, 4]]


@pytest.mark.parametrize(("aside", "pauses_s"), [("", (1, 0.01)), ("-----\n", (0,))])
def test_the_pauses_show_which_sensor_starts_a_block(aside, pauses_s):
    text = "".join(f"b: {n}\na: {n}\n{aside}" for n in range(8))
    assert list(samples(parser(["a", "b"]), text, pauses_s))[-3:] == [[5, 5], [6, 6], [7, 7]]


def test_the_halves_of_a_torn_line_are_not_joined():
    assert list(samples(parser(), "a:1,b:22,c:3\na:1,b:2\nc:3")) == [[1, 22, 3]]


BANNER = b"\xfe\x00rst:0x1 (POWERON),boot:0x13\nlen:1208\nHeaters on, wait 4 s\nRo = 9.8 kohm\n"


@pytest.mark.parametrize(
    ("header", "line", "keys"),
    [
        (b"", b"LPG: %d.5 ppm   CO: 3 ppm", {"channels": ["LPG", "CO"]}),
        (b"CO: 3\n--\n", b"LPG: %d.5 ppm\nCO: 3 ppm\n--", {"channels": ["LPG", "CO"]}),
        (b"", b'{"time": 7, "a": %d.5, "mode": "hot", "b": 3}', {"channels": ["a", "b"]}),
        (b"", b"%d.5,3", {"channels": ["column1", "column2"]}),
        (b"", b"Data: %d.5 3", {"channels": ["column1", "column2"], "prefix": "Data:"}),
        (b"mq2,mq3\n", b"OSM,%d.5,3", {"channels": ["mq2", "mq3"], "prefix": "OSM"}),
        (b"millis,a,b\n", b"9,%d.5,3", {"channels": ["a", "b"], "columns": [2, 3], "fields": 3}),
    ],
)
def test_the_keys_are_learnt_from_what_a_board_repeats(header, line, keys):
    text = BANNER + header + b"".join(line % n + b"\r\n" for n in range(6))
    assert learn(text.split(b"\n")) == keys
    read = list(samples(parser(**keys), text.decode("latin-1")))
    assert read == [[n + 0.5, 3] for n in range(6)]


def test_an_unnamed_clock_is_not_learnt_as_a_channel():
    lines = [b"%d,7" % (1000 + 501 * n) for n in range(5)]
    assert learn(lines) == {"channels": ["column2"], "columns": [2], "fields": 2}


def test_our_protocol_is_learnt():
    lines = [protocol_line(count, [1.5, 2]) for count in range(3)]
    assert learn(lines) == {"channels": ["column1", "column2"], **OURS}


def test_rubbish_from_a_wrong_baud_rate_teaches_nothing():
    for seed in range(20):
        assert learn(Random(seed).randbytes(4000).split(b"\n")) is None


def test_a_lost_separator_is_not_taken_for_an_empty_last_field():
    lines = parser()
    lines.parse(b"1,2,3,")
    with pytest.raises(BadLine):
        lines.parse(b"12,3,")


@pytest.mark.parametrize("field", [b"nan", b"NaN", b"inf", b"-inf", b"ovf", b"1e999", b"", b"-1.0"])
def test_a_field_with_no_value_is_missing_and_spares_the_others(field):
    plain = parser(sentinels=[-1] if field == b"-1.0" else [])
    values, problems = plain.parse(b"1,%b,3" % field)
    assert values == pytest.approx([1, math.nan, 3], nan_ok=True)
    assert problems == {1: "invalid"}


def test_a_value_past_the_range_is_missing():
    assert parser(range=[1, 4094]).parse(b"0,1,4095")[1] == {0: "out of range", 2: "out of range"}


@pytest.mark.parametrize(
    ("across", "ohms", "problems"),
    [("load", 90e3, {1: "open", 2: "shorted"}), ("sensor", 10e3 / 9, {1: "shorted", 2: "open"})],
)
def test_volts_become_ohms(across, ohms, problems):
    values, found = parser(supply=5, load_ohms=10e3, across=across).parse(b"0.5,0,5")
    assert (values[0], found) == (pytest.approx(ohms), problems)


def test_the_checksum_has_the_published_check_value():
    assert checksum(b"123456789") == b"29B1"


def test_our_protocol_notices_the_loss_of_any_byte():
    line = protocol_line(41, [10432.5, 9981.0, 120.25]).strip()
    assert parser(**OURS).parse(line) == ([10432.5, 9981.0, 120.25], {})
    for lost in range(len(line)):
        with pytest.raises(BadLine):
            parser(**OURS).parse(line[:lost] + line[lost + 1 :])


@given(
    st.lists(
        st.sampled_from([b"1", b"-", b".", b"e9", b"a", b"nan", *map(str.encode, ",;:= \t*")])
    ),
    st.sampled_from([{}, {"counter": True}, {"prefix": "a"}, {"columns": [2], "fields": 2}]),
)
def test_any_line_gives_finite_or_explained_values_or_is_refused(pieces, keys):
    with suppress(BadLine):
        values, problems = parser(["a"], **keys).parse(b"".join(pieces))
        assert [math.isfinite(value) for value in values] == [not problems]


@pytest.mark.parametrize(
    ("driver", "keys", "message"),
    [
        ("pipe", {"path": "p", "channels": ["a", "A"]}, "twice"),
        ("pipe", {"path": "p", "channels": ["a"], "columns": [1]}, "go together"),
        ("pipe", {"path": "p", "channels": ["a"], "keys": ["x", "y"]}, "2 entries for 1"),
        ("serial", {"port": "p", "channels": ["a"], "poll": "GET"}, "needs `rate`"),
        ("ads1115", {"addresses": [0x48]}, "needs 2"),
        ("ads1115", {"addresses": [48, 49]}, "0x48"),
        ("ads1115", {"supply_input": 5}, "twice"),
        ("ads1115", {"rate": 100}, "raise `conversion_rate`"),
        ("simulator", {"vapors": ["coffee"]}, "acetone"),
    ],
)
def test_keys_that_cannot_work_are_refused(driver, keys, message):
    with pytest.raises(Exception, match=message):
        device(driver, **keys)


def samples_of(lines, **keys):
    reader, samples = parser(**keys), []
    for line in lines:
        with suppress(BadLine):
            samples.append(reader.parse(line)[0])
    return samples


@pytest.mark.parametrize("key", [b"a (ppm)", b"A value", b">a", b"[1234] a", b"1234 a_raw"])
def test_a_key_may_add_to_its_channels_name(key):
    assert samples_of([key + b": 1, b: 2, c: 3"] * 3)[-1] == [1, 2, 3]


def test_of_two_keys_for_a_channel_only_its_very_name_is_taken():
    assert samples_of([b"a raw: 900", b"a (ppm): 5"] * 3, channels=["a"]) == []
    assert samples_of([b"a raw: 900", b"a: 5"] * 3, channels=["a"]) == [[5]] * 3


@pytest.mark.parametrize("mark", [b",", b"\t", b"; "])
def test_a_sensor_a_line_needs_no_colon(mark):
    assert samples_of([b"a%b1" % mark, b"b%b2 ppm" % mark, b"c%b3" % mark]) == [[1, 2, 3]]
