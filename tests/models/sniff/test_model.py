from dataclasses import replace

import numpy as np
import pytest
from made_exposures import CHANNELS, ODORS, SECONDS, START_S, exposure, rows, training_set

from enose.core.errors import UserError
from enose.models.exposures import cut
from enose.models.sniff.model import SniffModel
from enose.models.sniff.search import held_out_sets
from enose.models.sniff_training import train_sniff


@pytest.fixture(scope="module")
def sniffer():
    return train_sniff(training_set(), SECONDS)


def judge(model, recording, start_s=START_S):
    return model.verdict(recording.time_s, recording.values, start_s)


def names_every_odor(model, change=lambda recording: recording, start_s=START_S):
    return tuple(judge(model, change(exposure(o, 99)), start_s).odor for o in ODORS) == ODORS


def test_resampling_a_ramp_gives_its_mean_over_each_third():
    times = np.sort(np.random.default_rng(0).uniform(-5, 35, 2000))
    found = cut(times, np.column_stack([np.maximum(times, 0), np.full(2000, 7.0)]), 0.0, 30.0, 3)
    np.testing.assert_allclose(found.points, [[5, 15, 25], [7, 7, 7]], atol=0.01)
    assert found.baseline.tolist() == [0, 7]


@pytest.mark.parametrize("rate_hz", [0.5, 4, 50])
def test_new_exposures_are_named_at_any_rate(sniffer, rate_hz):
    for odor in ODORS:
        verdict = judge(sniffer, exposure(odor, 99, rate_hz=rate_hz))
        assert (verdict.state, verdict.odor) == ("odor", odor)
        assert 0.8 < verdict.confidence == verdict.belief[odor] < 1
        assert tuple(verdict.belief) == ("air", *ODORS)
        assert sum(verdict.belief.values()) == pytest.approx(1)


def test_an_untrained_smell_is_unknown(sniffer):
    verdict = judge(sniffer, exposure("untrained"))
    assert (verdict.state, verdict.odor) == ("unknown", None)


def test_a_sniff_of_nothing_is_air_though_no_blank_was_recorded(sniffer):
    assert {judge(sniffer, exposure("air", seed)).state for seed in range(20)} == {"air"}


def test_a_faint_smell_is_neither_air_nor_named(sniffer):
    assert judge(sniffer, exposure("mint", dose=0.1)).state == "unknown"


def test_one_odor_and_blanks_make_a_model():
    model = train_sniff(training_set(odors=["mint", "air"]), SECONDS)
    states = [judge(model, exposure(odor, 99)).state for odor in ("mint", "air", "untrained")]
    assert states == ["odor", "air", "unknown"]


def test_two_exposures_of_each_odor_are_enough():
    model = train_sniff(training_set(2), SECONDS)
    assert names_every_odor(model)
    assert judge(model, exposure("untrained")).state == "unknown"


def test_accuracy_and_confidence_are_low_when_the_labels_mean_nothing():
    logs = [exposure("mint", seed, label="ab"[seed % 2]) for seed in range(60)]
    model = train_sniff(logs, SECONDS)
    assert model.accuracy < 0.7
    assert np.mean([judge(model, exposure("mint", 100 + n)).confidence for n in range(20)]) < 0.75


def test_the_fewest_channels_win_at_equal_accuracy(sniffer):
    accuracy = {trial.channels: trial.accuracy for trial in sniffer.trials}
    assert accuracy[4] == accuracy[6] == sniffer.accuracy == 1
    assert len(sniffer.used) == 4


@pytest.mark.parametrize("count", [1, 3, 7, 8])
def test_the_channel_count_is_honoured_and_unconnected_channels_rank_last(count):
    model = train_sniff(training_set(), SECONDS, channels=count)
    assert len(model.used) == count
    assert [channel.rank for channel in model.ranking] == list(range(1, 9))
    assert {channel.name for channel in model.ranking[-2:]} == {"s7", "s8"}
    assert count == 1 or names_every_odor(model)


def test_unused_channels_may_be_absent(sniffer):
    recording = exposure("tar", 99)
    whole = judge(sniffer, recording)
    recording.values[:, [name not in sniffer.used for name in CHANNELS]] = np.nan
    assert judge(sniffer, recording) == whole


@pytest.mark.parametrize(
    ("value", "reason"), [(np.nan, "missing"), (1e300, "missing"), (5, "stuck")]
)
def test_a_channel_that_fails_halfway_gives_no_verdict(sniffer, value, reason):
    recording = exposure("tar", 99)
    recording.values[recording.time_s > START_S + 5, CHANNELS.index(sniffer.used[0])] = value
    verdict = judge(sniffer, recording)
    assert (verdict.state, verdict.odor, verdict.belief) == ("fault", None, None)
    assert verdict.faults == {sniffer.used[0]: reason}


@pytest.mark.parametrize(
    ("lost_s", "cause"),
    [((12, 16), "gap of 4"), ((15, 99), "lasts 6"), ((-1, 8), "baseline"), ((-1, 99), "frames")],
)
def test_lost_frames_give_no_verdict(sniffer, lost_s, cause):
    recording = exposure("tar", 99)
    kept = (recording.time_s < lost_s[0]) | (recording.time_s >= lost_s[1])
    verdict = judge(sniffer, rows(recording, kept))
    assert verdict.state == "fault"
    assert cause in verdict.note


def test_stray_holes_spikes_and_a_slightly_early_end_are_bridged(sniffer):
    def spoil(recording):
        recording.values[1::7] = np.nan
        recording.values[[28, 45]] *= 3
        return rows(recording, recording.time_s < START_S + SECONDS - 0.8)

    assert names_every_odor(sniffer, spoil)


def centred(recording):
    return replace(recording, values=recording.values - recording.values[0])


def two_boards(recording):
    loud = np.exp(100 * (recording.values[:, :1] / recording.values[0, 0] - 1))
    noise = np.random.default_rng(len(recording.name)).normal(1, 0.01, (len(loud), 2))
    return replace(recording, values=np.column_stack([recording.values[:, :6], loud * noise]))


def slow_board(recording):
    recording.values[np.arange(len(recording.time_s)) % 14 != 2, :3] = np.nan
    return recording


def coarse(recording):
    return replace(recording, values=recording.values.round())


@pytest.mark.parametrize("device", [centred, two_boards, slow_board, coarse])
def test_the_defaults_suit_other_devices(device):
    model = train_sniff([device(recording) for recording in training_set()], SECONDS, channels=6)
    assert names_every_odor(model, device)
    assert judge(model, device(exposure("air"))).odor is None


def test_logs_may_have_no_air_and_no_rows_before_the_label():
    def crop(recording):
        return rows(recording, recording.time_s >= START_S)

    model = train_sniff([crop(recording) for recording in training_set()], SECONDS)
    assert model.classes == ODORS
    assert names_every_odor(model, crop)
    assert judge(model, crop(exposure("air"))).state == "unknown"


def test_one_log_may_hold_every_exposure_and_the_user_hears_what_that_costs():
    parts = training_set()
    labels = [np.where(p.labels > 0, 1 + i % 3, p.labels) for i, p in enumerate(parts)]
    values = np.concatenate([part.values for part in parts])
    log = replace(
        parts[0],
        time_s=np.arange(len(values)) / 4,
        values=values,
        labels=np.concatenate(labels),
        label_names=("air", *ODORS),
    )
    notes = []
    assert names_every_odor(train_sniff([log], SECONDS, notify=notes.append))
    assert "optimistic" in notes[0]


def test_temperature_never_names_an_odor():
    logs = [replace(r, channels=("Temperature", *CHANNELS[1:])) for r in training_set()]
    assert "Temperature" not in train_sniff(logs, SECONDS, channels=8).used


def test_a_short_or_broken_exposure_is_left_out_by_name():
    broken, notes = exposure("tar", 51), []
    broken.values[50:, 0] = np.nan
    logs = [*training_set(), exposure("mint", 50, seconds=6), broken]
    assert train_sniff(logs, SECONDS, notify=notes.append).facts.exposures == 12
    assert "mint-50.csv" in notes[0] and "lasts 5.8 s" in notes[0]
    assert "tar-51.csv" in notes[1] and "s1" in notes[1]


@pytest.mark.parametrize(
    ("logs", "seconds", "message"),
    [
        (training_set(), 60, r"shorten --sniff.\napple-0.csv"),
        (training_set(1), SECONDS, "two exposures"),
        (training_set(odors=["mint"]), 14, "two odors"),
        (training_set(), float("nan"), "more than 0"),
        ([exposure("air", n, label="ab"[n % 2]) for n in range(6)], SECONDS, "no channel responds"),
    ],
)
def test_too_little_to_learn_from_says_what_to_do(logs, seconds, message):
    with pytest.raises(UserError, match=message):
        train_sniff(logs, seconds)


def test_no_recording_is_on_both_sides_of_a_fold():
    groups, labels = np.repeat(np.arange(12), 3), np.tile([0, 1, 2], 12)
    folds = held_out_sets(labels, groups, 2)
    assert np.sum(folds, 0).tolist() == [2] * 36
    assert not any(set(groups[held]) & set(groups[~held]) for held in folds)


def test_the_same_logs_give_the_same_arrays_and_they_load_again(sniffer):
    arrays = train_sniff(training_set(), SECONDS).to_arrays()
    np.testing.assert_equal(arrays, sniffer.to_arrays())
    recording = exposure("apple", 99)
    assert judge(SniffModel.from_arrays(arrays), recording) == judge(sniffer, recording)


def test_every_damaged_array_is_refused(sniffer):
    arrays = sniffer.to_arrays()
    for name, array in arrays.items():
        for damaged in (array.ravel()[:-1], array * np.nan, np.array("text"), None):
            given = {key: a for key, a in (arrays | {name: damaged}).items() if a is not None}
            with pytest.raises(ValueError, match="sniff model"):
                SniffModel.from_arrays(given)
