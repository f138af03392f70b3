"""Serial ports and pipes. Tests named field_N reproduce a public bug report."""

import fcntl
import math
import os
from collections import Counter
from pathlib import Path

import pytest
from rigs import device, running_rig

from enose.core.errors import UserError
from enose.drivers.emulators.serial_board import SerialBoard
from enose.drivers.lines import serial_port
from enose.drivers.lines.format import protocol_line
from enose.drivers.rig import probe

OURS = {"prefix": "ENOSE", "counter": True, "checksum": True}
HASTY = {"timeout": 0.4, "boot": 0}


def steady(count):
    return b"1,2\r\n"


def serial(board, name="board", channels=("a", "b"), **keys):
    return device("serial", name, port=board.path, channels=channels, **keys)


@pytest.fixture
def board(tmp_path):
    with SerialBoard(tmp_path / "port", steady, 50) as board:
        yield board


@pytest.fixture
def feed(tmp_path):
    """Pass bytes through a pipe, which loses none; the last line must be a sample of 9 and 9."""

    def feed(*pieces, **keys):
        path = tmp_path / "pipe"
        with running_rig(device("pipe", path=path, channels=["a", "b"], **keys)) as running:
            running.wait(lambda: running.status()["open"])
            running.powered_at_start = running.rig.powered_at
            for piece in pieces:
                piece(running) if callable(piece) else path.write_bytes(piece)
            running.wait(lambda: running.frames and running.frames[-1].values == [9, 9])
            running.last_status = running.status()
        return [frame.values for frame in running.frames[:-1]], running

    return feed


@pytest.mark.parametrize(
    "text", [b"LPG: %d.5 ppm   CO: %d ppm\r\n", b"LPG: %d.5 ppm\r\nCO: %d ppm\r\n-----\r\n"]
)
def test_a_sketchs_own_words_need_no_further_keys(tmp_path, text):
    with (
        SerialBoard(tmp_path / "port", lambda count: text % (count, count), 50) as board,
        running_rig(serial(board, channels=["LPG", "CO"])) as running,
    ):
        running.wait(lambda: len(running.frames) >= 5)
        values = [list(frame.values) for frame in running.frames[:5]]
        assert running.rig.faults() == {}
    assert values == [[values[0][1] + n + 0.5, values[0][1] + n] for n in range(5)]


def test_a_pipe_takes_one_sensor_a_line_and_names_a_sensor_that_stays_away(feed):
    values, running = feed(b"a = 1 V\nb = 2 V\na = 3 V\n", b"a:4\n9,9\n")
    assert values == [[1, 2]]
    assert running.last_status["unparsed"] == [{"line": "a:4", "reason": "no key b"}]


def test_bad_lines_are_skipped_counted_and_shown_safely(feed):
    values, running = feed(b"boot \x1b[2J\xff\r\n\r\n1,", b"2\n3,4,5\n", b"7" * 40000, b",8\n9,9\n")
    assert values == [[1, 2]]
    assert running.last_status["unparsed"][:2] == [
        {"line": r"boot \x1b[2J\xff", "reason": "the field of a is no number"},
        {"line": "3,4,5", "reason": "3 fields where 2 are expected"},
    ]
    assert running.last_status["skipped_lines"] >= 4
    assert running.rig.faults() == {}


def test_half_a_line_before_a_silence_is_not_joined_to_the_next(feed):
    def silence(running):
        running.wait(lambda: running.status()["unparsed"])

    assert feed(b"1,2\n12", silence, b"34,5\n9,9\n", **HASTY)[0] == [[1, 2]]


@pytest.mark.parametrize(
    ("counts", "kept", "lost", "restarted"),
    [
        ([5, 6, 9, 10], [5, 6, 9], 2, False),
        ([5, 5, 5, 6], [5], 0, False),
        ([254, 255, 0, 1], [254, 255, 0], 0, False),
        ([1233, 124, 1235, 1236], [1233, 1235], 1, False),
        ([500, 0, 1, 2], [500, 1], 0, True),
    ],
    ids=["gap", "repeat", "overflow", "lost digit", "restart"],
)
def test_the_counter_tells_lost_lines_from_a_restart(feed, counts, kept, lost, restarted):
    lines = [b"%d,%d,0\n" % (count, count) for count in counts[:-1]]
    values, running = feed(*lines, b"%d,9,9\n" % counts[-1], counter=True)
    assert [row[0] for row in values] == kept
    assert running.last_status["lost_lines"] == lost
    assert (running.rig.powered_at > running.powered_at_start) == restarted


def test_a_line_in_flight_at_opening_is_dropped(tmp_path):
    board = SerialBoard(tmp_path / "port", lambda count: b"34,5\n12", 500)
    with board, running_rig(serial(board)) as running:
        running.next_values(3)
    assert {tuple(frame.values) for frame in running.frames} == {(1234, 5)}


def test_a_first_line_after_a_quiet_start_is_kept(tmp_path):
    with SerialBoard(tmp_path / "port") as board, running_rig(serial(board, **HASTY)) as running:
        running.wait(lambda: running.status()["detail"].startswith("no line"))
        board.send(b"1,2\n")
        running.wait(lambda: running.frames)


def test_field_11_an_unplugged_port_is_closed_and_found_under_its_new_number(board):
    with running_rig(serial(board)) as running:
        running.next_values()
        old = board.path.readlink()
        board.unplug()
        running.wait_for_faults({"board": "unplugged"})
        held = [os.path.realpath(fd) for fd in Path("/proc/self/fd").iterdir()]
        assert not {str(old), f"{old} (deleted)"} & set(held)
        with SerialBoard(board.path.with_name("takes the old number")):
            board.plug()
            running.wait_for_faults({})


def test_field_12_lines_are_read_in_chunks_and_an_idle_port_is_left_alone(board):
    def reads():
        return int(Path("/proc/thread-self/io").read_text().split("syscr:")[1].split()[0])

    board.line, board.rate_hz = lambda count: b"1.%0200d,2\n" % 0, 100
    with running_rig(serial(board, **HASTY)) as running:
        running.next_values()
        before, frames = running.call(lambda: (reads(), len(running.frames)))
        running.next_values(10)
        board.silent = True
        running.wait_for_faults({"board": "silent"})
        assert running.call(reads) - before < 2 * (len(running.frames) - frames) + 10


def test_field_13_a_corrupt_line_is_no_frame_and_no_fault(board, caplog):
    def line(count):
        whole = protocol_line(count, [1234, 5])
        return whole.replace(b"1234.", b"124.") if count % 3 == 0 else whole

    board.line = line
    with running_rig(serial(board, **OURS)) as running:
        running.next_values(10)
        assert running.status()["skipped_lines"] >= 4
    assert {tuple(frame.values) for frame in running.frames} == {(1234, 5)}
    assert not caplog.records


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        (None, "silent"),
        (lambda count: b"\xf0\x12\n", "babbling"),
        (lambda count: b"\xf0\x12", "babbling"),
        (lambda count: protocol_line(7, [1, 2]), "frozen"),
    ],
    ids=["silent", "babbling", "endless line", "frozen"],
)
def test_field_14_an_open_port_with_no_samples_is_a_fault_that_heals(board, line, reason):
    healthy = board.line = lambda count: protocol_line(count, [1, 2])
    with running_rig(serial(board, **OURS, **HASTY)) as running:
        running.next_values()
        board.line = line
        running.wait_for_faults({"board": reason})
        board.line = healthy
        running.wait_for_faults({})


def test_field_15_a_port_that_is_missing_at_start_is_found_by_a_pattern(tmp_path):
    with running_rig(device("serial", port=tmp_path / "ttyACM*", channels=["a", "b"])) as running:
        running.wait_for_faults({"board": "absent"})
        with SerialBoard(tmp_path / "ttyACM1", steady):
            assert running.next_values() == [[1, 2]]


@pytest.mark.parametrize(("key", "more"), [("start", {}), ("poll", {"rate": 20})])
def test_no_command_is_sent_that_would_hold_a_board_in_its_bootloader(tmp_path, key, more):
    board = SerialBoard(tmp_path / "port", steady, boot_s=0.3, **{key: b"GO\r\n"})
    config = serial(board, newline="crlf", boot=0.5, **{key: "GO"}, **more)
    with board, running_rig(config) as running:
        assert running.next_values(2) == [[1, 2]] * 2
    assert not board.bootloader_bytes


def test_a_line_from_the_board_ends_its_boot(tmp_path):
    board = SerialBoard(tmp_path / "port", steady, start=b"GO\n")
    with board, running_rig(serial(board, start="GO", boot=3600)) as running:
        running.wait(lambda: board.send(b"ready\n") or running.frames)


def test_bytes_that_another_reader_took_are_no_unplugging(board):
    board.line = None
    with running_rig(serial(board, boot=3600)) as running:
        running.wait(lambda: running.status()["open"])
        running.call(running.rig._devices[0]._read)  # woken, with nothing left to read
        assert running.status()["open"] and not running.rig.faults()


def test_a_port_is_closed_to_other_programs_until_we_leave_it(board, monkeypatch):
    def exclusive():
        tiocgexcl = 0x80045440
        return any(fcntl.ioctl(port, tiocgexcl, bytes(4)))

    monkeypatch.setattr(serial_port, "_PSEUDO_TERMINALS", ())
    with os.fdopen(os.open(board.path, os.O_RDONLY | os.O_NOCTTY)) as port:
        with running_rig(serial(board)) as running:
            running.next_values()
            assert exclusive()
        assert not exclusive()


def test_the_timeout_follows_a_slow_boards_period(tmp_path):
    with SerialBoard(tmp_path / "port", steady, 1 / 1.2, boot_s=0.4) as board:
        with running_rig(serial(board)) as running:
            running.wait(lambda: running.status()["timeout_s"] > 2.5)
        assert probe([serial(board, rate=1 / 60)], 0)[1]["board"]["timeout_s"] == 150


def test_a_port_in_use_or_a_plain_file_is_explained(board, tmp_path):
    (tmp_path / "file").write_text("1,2\n")
    with running_rig(serial(board)) as first:
        first.next_values()
        with running_rig(
            serial(board),
            device("serial", "s", port=tmp_path / "file", channels=["c"]),
        ) as second:
            second.wait_for_faults({"board": "busy", "s": "unusable"})
    with running_rig(device("pipe", path=tmp_path / "file", channels=["a", "b"])) as running:
        running.wait_for_faults({"board": "unusable"})
    with pytest.raises(UserError, match="both use"):
        probe([serial(board), serial(board, "twin", ["c", "d"])], 0)


def test_a_bad_channel_is_logged_once_and_heals(board, caplog):
    board.line = lambda count: b"1,ovf\n"
    with running_rig(serial(board)) as running:
        running.wait_for_faults({"b": "invalid"})
        assert math.isnan(running.next_values(10)[0][1])
        board.line = steady
        running.wait_for_faults({})
    assert [record.message for record in caplog.records] == ["board: channel b: invalid"]


def test_the_first_live_device_sets_the_pace_and_stale_values_go_missing(board, tmp_path):
    board.line = lambda count: b"%d,0\n" % count
    slow = SerialBoard(tmp_path / "slow", lambda count: b"7\n", 4)
    with slow, running_rig(serial(board), serial(slow, "slow", ["c"], timeout=1)) as running:
        running.wait(lambda: running.frames and running.frames[-1].values[2] == 7)
        values = running.next_values(20)
        assert values == [[values[0][0] + step, 0, 7] for step in range(20)]
        board.unplug()
        running.wait_for_faults({"board": "unplugged"})
        handed_over = running.call(lambda: running.frames[-1])
        assert handed_over.values == pytest.approx([math.nan, math.nan, 7], nan_ok=True)
        board.plug()
        slow.silent = True
        running.wait_for_faults({"slow": "silent"})
        assert math.isnan(running.next_values()[0][2])


def test_the_first_frame_waits_for_all_devices_but_not_for_a_second_sample(tmp_path):
    pipes = [device("pipe", n, path=tmp_path / n, channels=[n], timeout=60) for n in "ab"]
    with running_rig(*pipes) as running:
        for name in "ab":
            running.wait(lambda name=name: running.status(name)["open"])
            (tmp_path / name).write_text("1\n")
            running.wait(lambda name=name: running.status(name)["samples"])
        running.wait(lambda: running.frames)


def test_a_flood_of_short_lines_leaves_the_loop_its_turns(tmp_path):
    path = tmp_path / "pipe"
    with running_rig(device("pipe", path=path, channels=["a"])) as running:
        running.wait(lambda: running.status()["open"])
        running.call(lambda: path.write_bytes(b"1\n2\n" * 1000))
        running.wait(lambda: len(running.frames) == 2000)
    # The lines of one turn share their time.
    assert max(Counter(frame.time_s for frame in running.frames).values()) <= 256
