"""What the fuzzers have found, and a few cases of each so that they keep working."""

import json
from collections import Counter

import numpy as np
import pytest
from array_mutations import (
    archive_of,
    arrays_of,
    check_model,
    check_state,
    mutated_archive,
    saved_arrays,
)
from board_mutations import check_feed, check_setup
from chip_mutations import check_chip
from daemons import live_daemon
from input_mutations import check_config, check_lines, check_requests, mutated_config
from rigs import device
from web_mutations import check_site

from enose.drivers.lines.format import LineParser
from enose.formats.lines.grammar import BadLine


def assert_both_outcomes(outcomes):
    assert len(sum(map(Counter, outcomes), Counter())) == 2


def test_a_damaged_serial_line_is_a_frame_or_is_counted(tmp_path):
    assert_both_outcomes(check_lines(tmp_path, seed) for seed in range(10))


@pytest.mark.parametrize("line", [b"\x0c", b"\x0b \r"])
def test_a_line_of_only_a_form_feed_is_skipped(line):
    with pytest.raises(BadLine):
        LineParser(device("pipe", path="pipe", channels=["a"])).parse(line)


def test_a_damaged_request_to_the_page_changes_only_what_it_may(tmp_path):
    assert_both_outcomes(check_site(tmp_path, seed) for seed in range(5))


def test_a_damaged_reply_of_a_chip_is_a_sample_or_an_error(tmp_path):
    assert_both_outcomes(check_chip(tmp_path, seed) for seed in range(3))


def test_a_damaged_request_gets_one_answer(tmp_path, socket_path):
    with live_daemon(tmp_path, socket_path) as daemon:
        assert_both_outcomes(check_requests(daemon, seed) for seed in range(30))


def test_a_damaged_configuration_loads_or_is_refused(tmp_path):
    assert_both_outcomes(check_config(tmp_path, mutated_config(seed)) for seed in range(200))


def test_the_feed_passes_no_retained_or_old_value():
    assert_both_outcomes(check_feed(seed) for seed in range(6))


def test_setup_writes_a_file_that_loads_whatever_it_found(tmp_path):
    assert_both_outcomes(check_setup(tmp_path, seed) for seed in range(30))


def test_a_damaged_model_works_or_is_refused(tmp_path, model_path, sessions):
    files = (mutated_archive(arrays_of(model_path), seed) for seed in range(30))
    assert_both_outcomes(check_model(tmp_path, file, sessions[0]) for file in files)


@pytest.mark.parametrize("names", ["classes", "channels"])
def test_a_model_that_repeats_a_name_is_refused(tmp_path, model_path, sessions, names):
    arrays = arrays_of(model_path)
    facts = json.loads(arrays["facts"].tobytes())
    facts[names][0] = facts[names][1]
    arrays["facts"] = np.frombuffer(json.dumps(facts).encode(), np.uint8)
    assert check_model(tmp_path, archive_of(arrays), sessions[0]) == {"refused": 1}


@pytest.mark.parametrize("size", [1e11, 1e30, -1e300])
def test_huge_weights_never_give_an_answer_without_a_belief(tmp_path, model_path, sessions, size):
    arrays = arrays_of(model_path)
    for name, array in arrays.items():
        if array.dtype.kind == "f":
            huge = arrays | {name: array.astype(np.float64) * size}
            check_model(tmp_path, archive_of(huge), sessions[0])


@pytest.mark.parametrize("kind", ["U3", "c16", "M8[s]"])
def test_a_saved_baseline_that_is_not_numbers_is_ignored(tmp_path, model, sessions, kind):
    arrays = saved_arrays(tmp_path, model, sessions[0])
    assert check_state(tmp_path, archive_of(arrays), model, sessions[0]) == {"taken": 1}
    arrays["snapshot"] = arrays["snapshot"].astype(kind)
    assert check_state(tmp_path, archive_of(arrays), model, sessions[0]) == {"refused": 1}
