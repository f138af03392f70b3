import math

import numpy as np
import pytest

from enose.models.screen import Board, Screen


def faults_over_time(values, rate_hz):
    screen, found = Screen("abcd"[: values.shape[1]]), []
    for row, frame in enumerate(values.tolist()):
        screen.step(row / rate_hz, frame)
        found.append(screen.faults())
    return found


def noisy(rows):
    return np.random.default_rng(0).normal(100, 1, (rows, 4))


def test_a_noisy_channel_that_stops_is_stuck_within_a_minute():
    values = noisy(1200)
    values[600:, 1] = 100
    assert faults_over_time(values, 10)[-1] == {"b": "stuck"}


def test_a_quiet_coarse_channel_is_not_stuck():
    values = noisy(3000)
    holds = np.random.default_rng(1).exponential(40, 200).astype(int) + 1
    values[:, 2] = np.repeat(np.arange(200) % 2 + 3, holds)[:3000]
    assert holds[:60].max() > 120
    assert not any(faults_over_time(values, 1))


def test_a_channel_that_is_sampled_once_a_minute_is_not_stuck():
    values = noisy(9000)
    values[:, 3] = np.repeat(values[::60, 3], 60)
    assert not any(faults_over_time(values, 1))


def test_an_array_that_is_frozen_from_the_start_is_stuck_within_a_minute():
    assert faults_over_time(np.ones((600, 4)), 10)[-1] == dict.fromkeys("abcd", "stuck")


def screened(boards, rows, rate_hz):
    """The faults after each row."""
    screen = Screen([name for board in boards for name in board.channels])
    screen.set_boards(boards)
    for index, row in enumerate(rows):
        screen.step(index / rate_hz, row)
        yield screen.faults()


def test_a_board_that_repeats_itself_from_the_start_is_stuck_beside_one_that_works():
    boards = [Board(["a", "b", "c", "dead", "temperature"]), Board(["live"])]
    rows = [[1.0, 2.0, 3.0, math.nan, 20 + row % 2, row] for row in range(600)]
    *_, frozen, healed = screened(boards, [*rows, [1.0, 2.0, 4.0, 5.0, 20.0, 0]], 10)
    assert frozen == {"a": "stuck", "b": "stuck", "c": "stuck", "dead": "missing"}
    assert healed == {}


def test_coarse_sensors_in_still_air_are_not_stuck():
    boards = [Board(["a", "b", "c"]), Board(["d", "e"])]
    assert not any(screened(boards, [[1, 2, row // 30 % 2, 1, 2] for row in range(600)], 1))


@pytest.mark.parametrize("keys", [{"still_s": 600}, {"period_s": 30}])
def test_a_board_may_hold_still_for_as_long_as_its_configuration_or_its_rate_says(keys):
    faults = list(screened([Board(["a", "b", "c"], **keys)], [[1, 2, 3]] * 610, 1))
    assert not any(faults[:600]) and faults[-1] == dict.fromkeys("abc", "stuck")
