"""Both boards on their emulators, read by the real daemon."""

import signal

import pytest
from daemons import live_daemon

from enose.drivers.emulators.bench import Bench


@pytest.fixture
def bench(tmp_path):
    with Bench(tmp_path) as bench:
        yield bench


@pytest.fixture
def start(tmp_path, socket_path, bench):
    """Python runs a sitecustomize at its start, which lets `enose run` reach the emulated bus."""
    site = tmp_path / "site"
    site.mkdir()
    (site / "sitecustomize.py").write_text(
        "from enose.drivers.emulators.i2c_bus import attach\nattach()\n"
    )
    return lambda **keys: live_daemon(
        tmp_path, socket_path, bench.devices, env={"PYTHONPATH": str(site)}, **keys
    )


def healthy(reading):
    return reading["state"] == "untrained" and not reading["faults"]


def test_field_10_a_stuck_bus_delays_neither_the_serial_port_nor_the_socket(bench, start):
    with start() as daemon:
        daemon.wait_for(healthy)
        bench.bus.stuck = True
        daemon.wait_for(lambda reading: reading["faults"].get("mox") == "bus stuck")
        with daemon.client() as client:
            transfers = bench.bus.transfers
            for _ in range(50):
                client.query()
            # Were the loop to wait for the bus, each answer would cost a blocked transfer.
            assert bench.bus.transfers - transfers < 25
            frames = client.frames()
            for _ in range(5):
                values = next(frames)["values"]
                assert values["p1"] and values["m1"] is None
        bench.bus.stuck = False
        daemon.wait_for(healthy)
        assert daemon.stderr().count("mox: bus stuck: the bus is held") == 1
        bench.bus.stuck = True
        assert daemon.stop() == 0


def test_with_both_boards_gone_the_state_is_fault_and_their_return_warms_up(bench, start):
    with start(warmup=1) as daemon:
        daemon.wait_for(healthy)
        bench.board.unplug()
        bench.bus.chips.clear()
        gone = {"polymer": "unplugged", "mox": "unplugged"}
        reading = daemon.wait_for(lambda reading: gone.items() <= reading["faults"].items())
        assert daemon.query()["state"] == "fault", reading
        bench.board.plug()
        daemon.wait_for(lambda reading: reading["state"] == "warming_up")
        daemon.wait_for(lambda reading: reading["state"] == "untrained")


def test_a_frozen_daemon_does_not_blame_the_bus(start):
    with start() as daemon, daemon.client() as client:
        daemon.wait_for(healthy)
        daemon.process.send_signal(signal.SIGSTOP)
        client.receive(3.0)  # lets the device's timeout pass
        daemon.process.send_signal(signal.SIGCONT)
        seq = client.query()["seq"]
        daemon.wait_for(lambda reading: healthy(reading) and reading["seq"] > seq + 10)
        assert "bus stuck" not in daemon.stderr()
