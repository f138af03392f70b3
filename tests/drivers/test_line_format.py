import math
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rigs import device

from enose.drivers.lines.format import BadLine, LineParser, checksum, protocol_line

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
        b"a:1,5,b:2,c:3",
        b"a:1 5,b:2,c:3",
        b"a:1,b:2,c:3,a:4,b:5,c:6",
    ],
)
def test_a_doubtful_line_is_no_sample(line):
    with pytest.raises(BadLine):
        parser().parse(line)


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
