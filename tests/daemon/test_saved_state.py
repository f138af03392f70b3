import asyncio

import numpy as np
import pytest

from enose.daemon import saved_state
from enose.daemon.saved_state import Moment, Origin, SavedState, StateFile

SAVED = SavedState(Origin("abc", ("p1",), Moment("boot", 1000.0, 5e8)), np.array([1.5, np.nan]))


@pytest.mark.parametrize(
    ("model", "channels", "moment", "objection"),
    [
        ("abc", ("p1",), Moment("boot", 1000 + 599 + 180, None), None),
        ("abc", ("p1",), Moment("boot", 1000 + 601 + 180, 5e8), "longer than 10 minutes"),
        ("abc", ("p1",), Moment("boot", 1200, 9e8), None),  # the wall clock jumped
        ("abc", ("p1",), Moment("reboot", 200, 5e8 + 300), None),
        ("abc", ("p1",), Moment("reboot", 1200, 5e8 + 86400), "longer than 10 minutes"),
        ("abc", ("p1",), Moment("reboot", 1200, None), "clock"),
        ("abc", ("p1",), Moment("reboot", 1200, 5e8 - 60), "clock"),
        ("xyz", ("p1",), Moment("boot", 1200, None), "model"),
        ("abc", ("p1", "p2"), Moment("boot", 1200, None), "channels"),
    ],
)
def test_a_baseline_holds_only_over_a_short_break_that_a_clock_can_vouch_for(
    model, channels, moment, objection
):
    found = SAVED.objection(Origin(model, channels, moment), warmup_s=180)
    assert found is None if objection is None else objection in found


def test_the_wall_clock_counts_only_once_the_network_has_set_it(tmp_path, monkeypatch):
    monkeypatch.setattr(saved_state, "CLOCK_SYNCHRONISED", tmp_path / "synchronized")
    assert Moment.now().unix_s is None
    (tmp_path / "synchronized").touch()
    assert Moment.now().unix_s > 1e9


def test_a_whole_file_comes_back_and_a_torn_or_newer_one_is_ignored(tmp_path, monkeypatch):
    path = tmp_path / "state.npz"

    async def scenario():
        file = StateFile(path)
        assert await file.load() is None
        await file.save(SAVED)
        loaded, whole = await file.load(), path.read_bytes()
        assert loaded.origin == SAVED.origin
        np.testing.assert_array_equal(loaded.snapshot, [1.5, np.nan])
        flipped = whole.replace(np.float64(1.5).tobytes(), np.float64(2.5).tobytes())
        for torn in (b"", whole[:100], whole[:-30], bytes(len(whole)), flipped):
            path.write_bytes(torn)
            assert await file.load() is None
        path.write_bytes(whole)
        monkeypatch.setattr(saved_state, "FORMAT_VERSION", 0)
        assert await file.load() is None

    asyncio.run(scenario())


def test_a_file_that_is_no_saved_state_is_kept(tmp_path):
    (path := tmp_path / "log.csv").write_text("precious")

    async def scenario():
        for _ in range(2):
            await StateFile(path).save(SAVED)

    asyncio.run(scenario())
    assert {file.name for file in tmp_path.iterdir()} == {"log.csv", "log.unusable.csv"}
    assert (tmp_path / "log.unusable.csv").read_text() == "precious"


def test_a_file_that_cannot_be_written_is_logged_once(tmp_path, caplog):
    async def scenario():
        file = StateFile(tmp_path)
        for _ in range(3):
            await file.save(SAVED)

    asyncio.run(scenario())
    assert caplog.text.count("cannot save the baseline") == 1
