"""A model file of each released format, which every later release must open and run alike."""

import asyncio
from pathlib import Path

import pytest

from enose.daemon.saved_state import StateFile
from enose.drivers.simulation import simulate_recording
from enose.models import Model, Nose


@pytest.mark.parametrize("name", ["format-1.npz", "format-2.npz"])
def test_a_released_model_still_names_its_odors(name):
    """Trained on the simulator: air, acetone and ethanol, with --channels 4 --sniff 20."""
    model = Model.load(Path(__file__).parent / "released" / name)
    recording = simulate_recording([("air", 60), ("ethanol", 30)], seed=1)
    values = model.align(recording)
    readings = Nose(model).readings(recording.time_s, values)
    assert (readings[100].state, readings[-1].odor) == ("air", "ethanol")
    assert model.sniff.verdict(recording.time_s, values, 60).odor == "ethanol"


@pytest.mark.parametrize("version", [1, 2])
def test_released_saved_state_still_holds_the_baseline_of_its_model(version):
    """Saved 90 s into this exposure."""
    released = Path(__file__).parent / "released"

    async def load():
        return await StateFile(released / f"state-{version}.npz").load()

    state, model = asyncio.run(load()), Model.load(released / f"format-{version}.npz")
    assert state.origin.model == model.digest
    recording, nose = simulate_recording([("air", 60), ("ethanol", 400)], seed=1), Nose(model)
    nose.restore(state.snapshot)
    readings = nose.readings(recording.time_s[700:], model.align(recording)[700:])
    assert {reading.odor for reading in readings} == {"ethanol"}
