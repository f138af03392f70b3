"""The daemon between a board that sends as fast as it is read, and a watcher that checks."""

import os
import random
import select
import socket
import subprocess
import sys
from collections import Counter
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from time import monotonic

import msgspec
import yaml
from daemons import Daemon, wait_until
from launcher import shared_offset

from enose.core.reading import Reading
from enose.drivers.emulators.bench import Bench
from enose.drivers.emulators.bme68x import EmulatedBme68x
from enose.drivers.emulators.iio import EmulatedIioAdc
from enose.drivers.emulators.sgp4x import EmulatedSgp4x
from enose.drivers.emulators.terminal import Terminal
from enose.drivers.reference import POLYMER_CHANNELS
from enose.drivers.simulation import SimulatedArray
from enose.formats.lines.grammar import checksum

SPEEDUP = 5  # of the sensors' response
STALE_S = 3.5  # the daemon has 2.5 s to notice silence; the rest is for a loaded machine
WATCHDOG_S = 10.0
DEADLINE_S = 60.0
LINES_PER_BATCH = 64
NAMING = ("air", "odor")

_decode_readings = msgspec.json.Decoder(Reading).decode_lines


class FastBoard(Terminal):
    """Speaks our own protocol, and loses no line: it waits while the port's buffer is full."""

    def __init__(self, path, ohms):
        super().__init__(path)
        self._ohms = ohms
        self.sending = False
        self.sent_at = monotonic()

    def plug(self):
        super().plug()
        self.sending, self._count, self._unsent = True, 0, b""

    def unplug(self):
        self.sending = False
        super().unplug()

    def resume(self):
        """With new values: a real board keeps none back."""
        self.sending, self._unsent = True, b"\r\n"

    def fileno(self):
        return self._fds[0]

    def send_more(self):
        if not self._unsent:
            values = b",".join(b"%.2f" % ohms for ohms in self._ohms()[: len(POLYMER_CHANNELS)])
            texts = [b"ENOSE,%d,%b" % (self._count + n, values) for n in range(LINES_PER_BATCH)]
            self._unsent = b"".join(b"%b*%b\r\n" % (text, checksum(text)) for text in texts)
            self._count += LINES_PER_BATCH
        with suppress(BlockingIOError):
            self._unsent = self._unsent[os.write(self.fileno(), self._unsent) :]
            self.sent_at = monotonic()


class FastBench(Bench):
    """With one of each other chip, which the model does not use."""

    def __init__(self, folder):
        super().__init__(folder)
        self.board = FastBoard(self.board.path, self._ohms)
        self.bus.chips[0x76] = EmulatedBme68x(lambda step: random.gauss(1e5, 1e3))
        self.bus.chips[0x59] = EmulatedSgp4x(lambda: tuple(random.sample(range(20000, 20099), 2)))
        self.adc = EmulatedIioAdc(folder / "sys", [512])
        self.adc.plug()
        self.devices += [
            {"driver": "bme68x", "bus": str(self.bus.path), "profile": [[320, 3], [200, 3]]},
            {"driver": "sgp4x", "bus": str(self.bus.path), "channels": ["voc_ticks", "nox_ticks"]},
            {"driver": "iio", "path": str(self.adc.root), "channels": ["volts"], "still": 1e6},
        ]
        self.clear()

    def clear(self):
        """Clean air at once, with no trace of the last odor."""
        self._array = SimulatedArray(speedup=SPEEDUP)


class Station:
    """One thread sends and watches in turn, so the watcher is healthy however slow the machine."""

    def __init__(self, daemon, bench, watcher, pings, clock_offset_s):
        self.daemon, self.bench, self.board = daemon, bench, bench.board
        self.clock_offset_s = clock_offset_s
        self._watcher, self._pings, self._partial = watcher, pings, b""
        self.latest = None
        self.frames = self.missed = 0
        self.answers = Counter()  # of readings, by odor or else by state
        self.stale = []
        self.pinged_at = monotonic()
        self.longest_ping_gap_s = self.slowest_answer_s = 0.0

    def run_until(self, condition, what, timeout_s=DEADLINE_S):
        deadline = monotonic() + timeout_s
        while not (self.latest and condition()):
            if monotonic() > deadline:
                raise TimeoutError(f"waited in vain for {what}; the last reading was {self.latest}")
            self._turn()

    def run_for(self, seconds):
        end = monotonic() + seconds
        self.run_until(lambda: monotonic() > end, "the first reading")

    def run_frames(self, count):
        goal = self.frames + count
        self.run_until(lambda: self.frames >= goal, f"{count} frames", DEADLINE_S + count / 500)

    def ask(self, *methods):
        """The first answer, with the frames flowing meanwhile."""
        asked_at, answers = monotonic(), []
        with self.daemon.client() as client:
            client.send(*methods)
            while not answers:
                if monotonic() > asked_at + DEADLINE_S:
                    raise TimeoutError(f"no answer to {methods}")
                if client in self._turn(client):
                    answers += filter(None, [client.receive(0.01)])
        if methods == ("query",):
            self.slowest_answer_s = max(self.slowest_answer_s, monotonic() - asked_at)
            self._check_freshness(answers[0]["state"])
        return answers[0]

    def memory_mb(self):
        pages = Path(f"/proc/{self.daemon.process.pid}/statm").read_text().split()[1]
        return int(pages) * os.sysconf("SC_PAGESIZE") / 1e6

    def descriptors(self):
        return sum(1 for _ in Path(f"/proc/{self.daemon.process.pid}/fd").iterdir())

    def _turn(self, *others):
        sending = [self.board] * self.board.sending
        ready, room, _ = select.select([self._watcher, self._pings, *others], sending, [], 0.05)
        if room:
            self.board.send_more()
        if self._watcher in ready:
            self._watch()
        self.longest_ping_gap_s = max(self.longest_ping_gap_s, monotonic() - self.pinged_at)
        if self._pings in ready and b"WATCHDOG=1" in self._pings.recv(4096):
            self.pinged_at = monotonic()
        return ready

    def _watch(self):
        if not (data := self._watcher.recv(1 << 20)):
            raise ConnectionError("the daemon closed the watcher's connection")
        lines, _, self._partial = (self._partial + data).rpartition(b"\n")
        for reading in _decode_readings(lines):
            step = reading.seq - self.latest.seq if self.latest else 0
            if step:  # a fault between frames repeats the number
                self.frames += 1
                self.missed += abs(step - 1)
            self.answers[reading.odor or reading.state] += 1
            self._check_freshness(reading.state)
            self.latest = reading

    def _check_freshness(self, state):
        if state in NAMING and (age_s := monotonic() - self.board.sent_at) > STALE_S:
            self.stale.append(f"{state} {age_s:.1f} s after the last line")


@contextmanager
def running_station(folder, sabotages):
    """Both boards of the reference device, and a daemon that reads `folder`/model.npz."""
    bench = FastBench(folder)
    files = {"socket": "enose.sock", "model": "model.npz", "state": "state.npz"}
    config, clock, journal = folder / "enose.yaml", folder / "clock", folder / "journal"
    config.write_text(yaml.safe_dump({**files, "warmup": 0.5, "devices": bench.devices}))
    clock.write_bytes(bytes(8))
    systemd = {"NOTIFY_SOCKET": f"{folder}/notify", "WATCHDOG_USEC": f"{WATCHDOG_S * 1e6:.0f}"}
    command = [sys.executable, Path(__file__).with_name("launcher.py"), clock, config, *sabotages]
    with ExitStack() as stack:
        enter = stack.enter_context
        enter(bench)
        pings = enter(socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM))
        pings.bind(systemd["NOTIFY_SOCKET"])
        log = enter(journal.open("w"))
        process = enter(subprocess.Popen(command, stderr=log, env=os.environ | systemd))
        stack.callback(process.kill)
        daemon = Daemon(process, folder / "enose.sock", journal)
        wait_until(daemon.answers)
        watcher = enter(socket.socket(socket.AF_UNIX))
        watcher.connect(str(daemon.socket_path))
        watcher.sendall(b'{"method":"watch"}\n')
        yield Station(daemon, bench, watcher, pings, shared_offset(clock))
