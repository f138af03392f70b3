import json
import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", derandomize=True, max_examples=50, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture
def socket_path():
    """A path short enough for a UNIX socket, which pytest's own folders may not be."""
    folder = Path(tempfile.mkdtemp(prefix="enose-"))
    yield folder / "enose.sock"
    shutil.rmtree(folder, ignore_errors=True)


@pytest.fixture(scope="session")
def sessions():
    from enose.drivers.simulation import simulate_sessions

    return simulate_sessions(["acetone", "ethanol", "toluene"], 4)


@pytest.fixture(scope="session")
def simulated_logs(sessions, tmp_path_factory):
    from enose.formats.writer import LogWriter

    folder = tmp_path_factory.mktemp("logs")
    paths = [folder / f"{recording.name}.csv" for recording in sessions]
    for path, recording in zip(paths, sessions, strict=True):
        with path.open("w", newline="") as file:
            LogWriter(file, recording.channels).write_recording(recording)
    return paths


@pytest.fixture(scope="session")
def model(sessions):
    from enose.models.training import train

    return train(sessions)


@pytest.fixture(scope="session")
def model_path(model, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "model.npz"
    model.save(path)
    return path


@pytest.fixture(scope="session")
def new_sessions():
    """Of the odors that the `model` fixture knows, but not the recordings that trained it."""
    from enose.drivers.simulation import simulate_sessions

    return simulate_sessions(["acetone", "ethanol", "toluene"], 2, seed=7)


@pytest.fixture
def evaluate(capsys):
    from enose.cli.main import main

    def figures(*arguments):
        status = main(["evaluate", *map(str, arguments), "--json"])
        printed = capsys.readouterr()
        assert status == 0, printed.err
        return json.loads(printed.out)

    return figures


@pytest.fixture(scope="session")
def lab_model():
    """With a sniff model, and a response curve for ethanol."""
    from strengths import study

    from enose.models.training import train

    return train(study(), sniff_s=20)
