import json

import pytest

from enose.cli.main import main
from enose.drivers.simulation import simulate_sessions


@pytest.fixture(scope="session")
def new_sessions():
    """Of the odors that the `model` fixture knows, but not the recordings that trained it."""
    return simulate_sessions(["acetone", "ethanol", "toluene"], 2, seed=7)


@pytest.fixture
def evaluate(capsys):
    def figures(*arguments):
        status = main(["evaluate", *map(str, arguments), "--json"])
        printed = capsys.readouterr()
        assert status == 0, printed.err
        return json.loads(printed.out)

    return figures
