"""`events` and `teach` on a folder that has filled for months."""

import os

import msgspec
from processes import ENOSE, NUMBA, connect, cost, daemon_arguments, floor, in_turn, running
from results import Row

from enose.client.events import INDEX, LABELS, Event, Labels, Names
from enose.drivers.reference import VAPORS
from enose.drivers.simulation import simulate_recording
from enose.formats.writer import LogWriter

EVENTS, TAUGHT = 5000, 100
START_S, AIR_S, EXPOSURE_S, RECOVERY_S, AFTER_S = 1.8e9, 120, 30, 50, 60


def fill(folder) -> None:
    """22 channels at 10 Hz. Only the events that get taught have a log of their own."""
    folder.mkdir(parents=True)
    events = []
    for id in range(1, EVENTS + 1):
        log, start_s = f"2027-01-15_080000_event-{id}.csv", START_S + 600 * id
        if id <= TAUGHT:
            steps = [("", AIR_S), ("", EXPOSURE_S, 1, VAPORS[id % 5]), ("", RECOVERY_S + AFTER_S)]
            made = simulate_recording(steps, rate_hz=10, seed=id, start_s=start_s - AIR_S, drift=0)
            with (folder / log).open("w", newline="") as file:
                LogWriter(file, made.channels).write_recording(made)
        else:
            os.link(folder / events[0].log, folder / log)
        lengths = EXPOSURE_S + RECOVERY_S, AIR_S, EXPOSURE_S
        events.append(
            Event(str(id), log, start_s, *lengths, kind="ABCDE"[id % 5], trace=[1.23] * 64)
        )
    (folder / INDEX).write_bytes(msgspec.json.Encoder().encode_lines(events))


def teaching(inputs):
    folder, socket_path = inputs.folder / "station" / "events", inputs.folder / "teaching.sock"
    fill(folder)
    listing, empty = in_turn([ENOSE, "events", folder], [ENOSE, "events", folder.parent])
    yield Row(f"`events`, {EVENTS:,} of them", listing.seconds, "none", empty.seconds, "s")

    devices = [{"name": "sim", "driver": "simulator"}]
    command = [ENOSE, *daemon_arguments(socket_path, devices, folder.parent / "model.npz")]
    with running(command) as daemon, connect(socket_path, daemon):
        teach = [ENOSE, "teach", 1, "--as", VAPORS[1], "--socket", socket_path]
        first, numba = in_turn(teach, floor("cached_function"))
        taught = Names({str(id): VAPORS[id % 5] for id in range(1, TAUGHT + 1)})
        (folder / LABELS).write_bytes(msgspec.json.encode(Labels(taught)))
        last = cost(teach)
    yield Row("`teach` the first of them", first.seconds, NUMBA, numba.seconds, "s")
    yield Row(f"`teach` the {TAUGHT}th", last.seconds, "the first", first.seconds, "s")
    yield Row("Its memory", last.peak_bytes, "the first", first.peak_bytes, "bytes", limit=300e6)
