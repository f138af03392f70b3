"""Millions of frames through one daemon, with every accident in every cycle."""

import signal
import time
from contextlib import contextmanager

from crowd import Crowd
from station import NAMING, STALE_S, WATCHDOG_S, running_station

from enose.drivers.reference import POLYMER_CHANNELS

CLIENTS = 100
OUTAGE_S = 6.0  # after this long, the belief from before must be forgotten
MAX_GROWTH_MB = 5.0
CLOCK_OFFSETS_S = (400 * 86400.0, -3600.0, -30 * 365 * 86400.0, 7.0)


def present(station, vapor):
    station.bench.present(vapor)
    station.run_until(lambda: (station.latest.odor or station.latest.state) == vapor, vapor)


def heal(station):
    station.run_until(lambda: station.latest.belief and not station.latest.faults, "health")


def sit_out(station):
    """Clients keep asking while no line comes, and the watcher must have been told."""
    station.run_for(0.5)
    while time.monotonic() < station.board.sent_at + OUTAGE_S:
        station.ask("query")
        station.run_for(0.1)
        if time.monotonic() > station.board.sent_at + STALE_S and station.latest.state in NAMING:
            station.stale.append(f"the watcher was left holding {station.latest.state}")


@contextmanager
def unplug(station):
    station.board.unplug()
    yield
    station.board.plug()


@contextmanager
def fall_silent(station):
    station.board.sending = False
    yield
    station.board.resume()


@contextmanager
def freeze(station):
    """Lines wait in the port while the daemon stands still, and are old when it reads them."""
    station.daemon.process.send_signal(signal.SIGSTOP)
    station.run_for(0.5)
    station.board.sending = False
    time.sleep(STALE_S + 0.5)
    station.pinged_at = time.monotonic()
    station.daemon.process.send_signal(signal.SIGCONT)
    yield
    station.board.resume()


OUTAGES = (unplug, fall_silent, freeze)
ROUNDS_PER_CYCLE = len(OUTAGES)


def lose_the_board(station, outage, vapor):
    """The odor leaves during the outage, so naming it afterwards could only come from old data."""
    present(station, vapor)
    with outage(station):
        station.bench.clear()
        sit_out(station)
        named = station.answers[vapor]
    heal(station)
    station.run_for(0.5)
    if station.answers[vapor] > named:
        station.stale.append(f"{vapor} was named after {outage.__name__}, though it had left")
    present(station, "air")


def lose_the_bus(station, stuck):
    bus = station.bench.bus
    chips, bus.chips, bus.stuck = bus.chips, bus.chips if stuck else {}, stuck
    station.bench.adc.unplug()
    station.run_for(STALE_S)
    values = station.ask("frames")["values"]
    if kept := [
        name for name in values if name not in POLYMER_CHANNELS and values[name] is not None
    ]:
        station.stale.append(f"a frame has a value for {kept[0]} from a dead bus")
    station.run_until(lambda: "mox" in station.latest.faults, "the bus's fault")
    bus.chips, bus.stuck = chips, False
    station.bench.adc.plug()
    heal(station)


def jump_the_clock(station, offset_s):
    station.clock_offset_s[0] = offset_s
    station.run_until(lambda: abs(station.latest.time - time.time() - offset_s) < 2, "the jump")
    station.run_frames(2000)


def reload(station, path, model):
    """A torn file, which must change nothing, and then another model."""
    running = station.ask("status")["model"]["hash"]
    path.write_bytes(path.read_bytes()[:1000])
    assert station.ask("reload").get("error") == "bad_model", "a torn model was not refused"
    assert station.ask("status")["model"]["hash"] == running != model.digest
    model.save(path)
    station.daemon.process.send_signal(signal.SIGHUP)
    assert station.ask("reload")["model"]["hash"] == model.digest, "the model was not reloaded"


def let_in(station, crowd):
    for _ in range(10):
        crowd.gather(CLIENTS)
        station.run_frames(1000)
        station.ask("query")
        crowd.stir()
    crowd.thin_to(0)


def settled_descriptors(station):
    """The fewest within a second: a save or a reload holds one for a moment."""
    counts = []
    for _ in range(10):
        station.run_for(0.1)
        counts.append(station.descriptors())
    return min(counts)


def stream(folder, models, frames, cycles, rng, sabotages):
    """Returns checks as (passed, claim, evidence)."""
    folder.mkdir()
    models[0].save(folder / "model.npz")
    rounds, memory_mb, descriptors, trouble = cycles * ROUNDS_PER_CYCLE, [], [], None
    with running_station(folder, sabotages) as station:
        crowd = Crowd(station.daemon.socket_path, rng)
        try:
            heal(station)
            for number in range(1, rounds + 1):
                reload(station, folder / "model.npz", models[number % 2])
                jump_the_clock(station, CLOCK_OFFSETS_S[number % len(CLOCK_OFFSETS_S)])
                lose_the_bus(station, stuck=number % 2)
                let_in(station, crowd)
                station.run_frames(max(0, frames * number // rounds - station.frames))
                outage = OUTAGES[number % ROUNDS_PER_CYCLE]
                lose_the_board(station, outage, rng.choice(["acetone", "ethanol", "toluene"]))
                descriptors.append(settled_descriptors(station))
                memory_mb.append(station.memory_mb())
                print(
                    f"round {number:2}: {station.frames:10,} frames, {memory_mb[-1]:.1f} MB,"
                    f" {descriptors[-1]} descriptors, {outage.__name__.replace('_', ' ')}"
                )
            status = station.ask("status")
            assert status["dropped"], "no client ever fell behind"
            assert "Traceback" not in station.daemon.stderr(), "the journal has a traceback"
            assert station.daemon.stop() == 0, "the daemon did not stop cleanly"
        except (AssertionError, OSError) as error:
            print(station.daemon.stderr()[-3000:])
            trouble = error
    answers = ", ".join(f"{count:,} {name}" for name, count in station.answers.most_common())
    checks = [
        (not trouble, "The daemon came through every accident", trouble or answers),
        (
            not station.missed,
            "The watcher missed no frame",
            f"{station.frames:,} seen and {station.missed} missed,"
            f" beside {crowd.connections:,} bad clients",
        ),
        (
            not station.stale,
            "Nothing was named from stale data",
            f"{len(station.stale)} times{': ' * bool(station.stale)}{''.join(station.stale[:1])}",
        ),
        (
            station.longest_ping_gap_s < WATCHDOG_S,
            "The watchdog was fed",
            f"{station.longest_ping_gap_s:.1f} s apart at most, of {WATCHDOG_S:g} allowed;"
            f" the slowest query took {station.slowest_answer_s * 1000:.0f} ms",
        ),
    ]
    if not trouble:
        # The first cycle fills the allocator's pools. A leak lifts even the lowest of a later one.
        early, late = max(memory_mb[:ROUNDS_PER_CYCLE]), min(memory_mb[-ROUNDS_PER_CYCLE:])
        evidence = f"{early:.1f} MB after the first cycle, {late:.1f} MB in the last"
        checks += [
            (late - early < MAX_GROWTH_MB, "Memory stayed flat", evidence),
            (len(set(descriptors)) == 1, "Descriptors stayed flat", sorted(set(descriptors))),
        ]
    return checks
