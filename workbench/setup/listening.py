"""Listening to a serial port for its baud rate and its lines' format. Nothing is ever sent."""

import math
import re
import statistics
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import pairwise

import serial

from enose.core.limits import MAX_CHANNELS
from enose.drivers.config import DeviceConfig
from enose.drivers.device import MAX_PERIOD_S
from enose.drivers.lines.format import MAX_LINE_BYTES, LineParser, learn
from enose.drivers.lines.serial_port import SerialConfig
from enose.formats.lines.grammar import BadLine
from enose.formats.lines.learning import learn_printout
from enose.workbench.setup.boards import Board

BAUDS = (115200, 9600, 57600, 38400, 19200, 230400, 250000, 460800, 921600, 74880, 4800, 2400)
BOOT_S = 2.5  # opening resets most boards, whose bootloader may speak at another rate
SAMPLES = 6  # enough to tell a counter or a clock from a sensor
PATIENCES = 4  # for a board that prints text, and may be warming up before its samples
NOISE_BYTES = 16
MAX_LINES = 2000
MAX_BYTES = 2**18
TURN_S = 0.25
SLOW_PERIOD_S = 0.5  # a slower board needs `rate`, or it is silent until its second sample

_NO_TEXT = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1a\x1c-\x1f\x7f\ufffd]")


@dataclass
class Heard:
    port: str
    baud: int
    lines: list[bytes] = field(default_factory=list)
    times_s: list[float] = field(default_factory=list)  # of each line, since the port was opened
    after_boot: bytes = b""

    @property
    def garbled(self) -> bool:
        text = self.after_boot.decode(errors="replace")
        return len(_NO_TEXT.findall(text)) > len(text) / 4

    @property
    def legible(self) -> bool:
        return not self.garbled and any(map(bytes.strip, self.lines))

    def sample_times_s(self, config: DeviceConfig) -> list[float]:
        """When a device with these keys would have had its samples."""
        assert isinstance(config, SerialConfig)
        parser, times_s = LineParser(config), []
        for line, time_s in zip(self.lines, self.times_s, strict=True):
            with suppress(BadLine):
                parser.parse(line, time_s)
                times_s.append(time_s)
        return times_s

    def board(self) -> Board | None:
        """Raises ValueError if no device could have such channels."""
        printout, keys = learn_printout(self.lines), learn(self.lines)
        if not (printout and keys):
            return None
        if len(keys["channels"]) > MAX_CHANNELS:
            raise ValueError(f"its lines have over {MAX_CHANNELS} values. Pick some with `columns`")
        keys = {"name": "board", "driver": "serial", "port": self.port, "baud": self.baud} | keys
        board = Board.found("board", keys, keyed=bool(printout.shape.keys))
        if len(times_s := self.sample_times_s(board.config)) < 2:
            return None
        period_s = statistics.median(after - before for before, after in pairwise(times_s))
        if period_s > SLOW_PERIOD_S:
            board = board.changed(rate=float(f"{1 / min(period_s, MAX_PERIOD_S):.2g}"))
        if times_s[0] > BOOT_S + period_s:
            board = board.changed(boot=math.ceil(times_s[0] + 1))
        return board


def listen(port: str, bauds: Sequence[int], patience_s: float) -> Heard:
    """What came at the first rate that gave lines of text, or else at the first. Raises OSError.

    A wrong rate gives noise and not silence, so a silent port is left after one try.
    """
    tries = (_listen_at(port, baud, patience_s) for baud in bauds)
    first = next(tries)
    if first.legible or not first.after_boot:
        return first
    return next((heard for heard in tries if heard.legible), first)


def _listen_at(port: str, baud: int, patience_s: float) -> Heard:
    """The port is opened anew, so that a board which resets then prints its header again."""
    heard, pending, size, judge_s = Heard(port, baud), b"", 0, BOOT_S + TURN_S
    with serial.Serial(port, baud, timeout=TURN_S, exclusive=True) as source:
        opened_at = time.monotonic()
        while True:
            chunk = source.read(source.in_waiting or 1)
            now_s = time.monotonic() - opened_at
            if now_s > BOOT_S:
                heard.after_boot = (heard.after_boot + chunk)[-MAX_LINE_BYTES:]
            if not (full := size >= MAX_BYTES or len(heard.lines) >= MAX_LINES):
                *lines, pending = (pending + chunk).split(b"\n")
                heard.lines += lines
                heard.times_s += [now_s] * len(lines)
                size += len(chunk)
            if now_s < judge_s:
                continue
            judge_s = now_s + TURN_S
            if full or (heard.garbled and len(heard.after_boot) >= NOISE_BYTES):
                return heard
            if (board := heard.board()) and len(heard.sample_times_s(board.config)) >= SAMPLES:
                return heard
            if now_s > BOOT_S + patience_s * (PATIENCES if heard.legible else 1):
                return heard
