"""Compile the kernels or, given a configuration, check that the daemon accepts it and its model.

The installer does both in a new release, before it stops the old one.
"""

import importlib
import sys
from pathlib import Path

from enose.core.errors import UserError
from enose.daemon.config import load_config
from enose.daemon.errors import ConfigError
from enose.drivers.simulation import simulate_sessions
from enose.models import Model
from enose.models.nose import load_step
from enose.models.screen import Screen
from enose.models.training import train


def check(config_path: str) -> None:
    config = load_config(config_path)
    if config.model and Path(config.model).exists():
        channels = [channel for device in config.devices for channel in device.channels]
        Model.load(config.model).columns(channels, config_path)


if __name__ == "__main__":
    for module in ("enose.daemon.service", "enose.daemon.sources.live"):
        importlib.import_module(module)
    load_step()
    Screen(["any"])
    if len(sys.argv) == 1:
        train(simulate_sessions(["ethanol"], 1, rate_hz=0.5))  # for the kernels that teaching needs
        sys.exit()
    try:
        check(sys.argv[1])
    except (UserError, OSError) as error:
        print(error, file=sys.stderr)
        sys.exit(ConfigError.exit_status)
