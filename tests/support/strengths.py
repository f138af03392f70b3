"""Simulated exposures of known strength. An amount of 100 is the simulator's usual one."""

from dataclasses import replace

import numpy as np

from enose.drivers.simulation import simulate_recording

AMOUNTS = (25, 50, 100, 200)


def exposure(odor, amount, seed, seconds=30):
    schedule = [("air", 30), (odor, seconds, amount / 100), ("", 30)]
    log = simulate_recording(schedule, seed=seed, name=f"{odor}-{seed}")
    known = (log.labels == 1) & (odor == "ethanol")
    return replace(log, amounts=np.where(known, amount, np.nan))


def study():
    """Three odors at each strength, twice. Only ethanol's amounts are written down."""
    cases = [(odor, amount) for odor in ("acetone", "ethanol", "toluene") for amount in AMOUNTS]
    return [exposure(*case, seed) for seed, case in enumerate(cases * 2)]
