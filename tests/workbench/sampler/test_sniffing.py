"""`enose sampler` as a process, on a daemon whose side the test plays."""

import json
import os
import signal
import socketserver
import sys
import threading
from contextlib import suppress
from queue import Queue
from types import SimpleNamespace

import gpio_chip
import pytest
from bridge_rig import process
from daemons import wait_until
from scripted_nose import ScriptedNose, status

PUMP, VALVE, READY, BUSY, AIR, FAULT, COFFEE = 22, 23, 1, 2, 3, 4, 5
MODEL = {"sniff_seconds": 30.0, "sniff_baseline_seconds": 3.0}
PRESENT = {"type": "sniff", "phase": "present", "elapsed_s": 0.0, "seconds": 30.0}


@pytest.fixture
def nose(socket_path):
    nose = SimpleNamespace(status=status(model=MODEL, state="air", faults={}), sniffs=Queue())

    class Handler(socketserver.StreamRequestHandler):
        def handle(self):
            with suppress(ConnectionError):
                for line in self.rfile:
                    if json.loads(line)["method"] == "sniff":
                        nose.sniffs.put(lambda message: ScriptedNose.write(self.request, message))
                    else:
                        ScriptedNose.write(self.request, nose.status)

    with socketserver.ThreadingUnixStreamServer(str(socket_path), Handler) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield nose
        server.shutdown()


@pytest.fixture
def drawing(tmp_path, socket_path, nose):
    """The sampler, with the valve just opened."""
    header, shown = gpio_chip.Header(tmp_path / "chip"), tmp_path / "shown"
    settings = {
        "chip": str(header.folder),
        "button": 17,
        "pump": PUMP,
        "valve": VALVE,
        "baseline": 3,
        "purge": 1,
        "leds": {"ready": READY, "busy": BUSY, "air": AIR, "fault": FAULT},
        "odor_leds": {"Coffee $(false)": COFFEE},
        "command": f'echo "$ENOSE_PHASE $ENOSE_STATE $ENOSE_TEXT" >> {shown}',
    }
    (tmp_path / "sampler.yaml").write_text(json.dumps(settings))
    command = [sys.executable, gpio_chip.__file__, "sampler", "--socket", socket_path]
    with process(*command, "--config", tmp_path / "sampler.yaml") as child:

        def expect(*pins):
            wait_until(lambda: header.high() == set(pins), 30)

        expect(READY)
        header.press()
        answer = nose.sniffs.get(timeout=30)
        expect(PUMP, BUSY)
        answer(PRESENT)
        expect(PUMP, VALVE, BUSY)
        yield SimpleNamespace(child=child, header=header, answer=answer, expect=expect, shown=shown)


def verdict(state, odor=None):
    return {"type": "verdict", "state": state, "odor": odor, "confidence": 0.9}


def test_a_verdict_is_shown_and_the_pump_stops_after_the_purge(drawing):
    drawing.answer(verdict("odor", "coffee $(false)"))
    drawing.expect(PUMP, COFFEE)
    drawing.expect(COFFEE)
    wait_until(lambda: "idle odor" in drawing.shown.read_text())
    assert drawing.shown.read_text().splitlines()[-5:] == [
        "idle ready ready",
        "baseline busy baseline",
        "draw busy draw",
        "purge odor coffee $(false) 90%",
        "idle odor coffee $(false) 90%",
    ]


def test_a_fault_puts_out_a_verdict_of_air_and_keeps_the_pump_off(drawing, nose):
    drawing.answer(verdict("air"))
    drawing.expect(AIR)
    nose.status |= {"state": "fault", "faults": {"board": "unplugged"}}
    drawing.expect(FAULT)
    drawing.header.press()
    nose.status |= {"state": "air", "faults": {}}
    drawing.expect(READY)
    assert nose.sniffs.empty()


@pytest.mark.parametrize("cause", ["cancelled", "p1 is stuck", "unplugged"])
def test_a_cycle_that_breaks_off_purges_and_shows_a_fault(drawing, nose, cause):
    if cause == "cancelled":
        drawing.header.press()
    elif cause == "unplugged":
        nose.status |= {"state": "fault", "faults": {"board": cause}}
    else:
        drawing.answer({"type": "error", "error": "sniff_aborted", "message": cause})
    drawing.expect(PUMP, FAULT)
    wait_until(lambda: cause in drawing.child.log())


@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP", "SIGKILL"])
def test_a_signal_leaves_every_output_off(drawing, name):
    drawing.child.send_signal(getattr(signal, name))
    drawing.expect()


def test_a_hang_switches_everything_off_and_costs_the_verdict(drawing):
    drawing.child.send_signal(signal.SIGSTOP)
    drawing.answer(verdict("air"))
    drawing.expect()
    drawing.child.send_signal(signal.SIGCONT)
    drawing.expect(PUMP, FAULT)


def test_it_does_not_run_on_without_its_guard(drawing):
    pid = drawing.child.pid
    with open(f"/proc/{pid}/task/{pid}/children") as children:  # noqa: PTH123
        os.kill(int(children.read().split()[0]), signal.SIGKILL)
    assert drawing.child.wait(30) == 1
    assert drawing.header.high() == set()
