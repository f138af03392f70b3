"""A device that sends lines through a file descriptor: opening, reading, losing, reopening."""

import errno
import os
import re
import select
import termios
import threading
import time
from asyncio import AbstractEventLoop
from collections import deque
from typing import Any, Protocol

from enose.drivers.device import MAX_PERIOD_S, Device, Listener
from enose.drivers.lines.config import LinesConfig
from enose.drivers.lines.format import MAX_LINE_BYTES, LineParser
from enose.formats.lines.grammar import BadLine, PartOfSample

RETRY_S = 0.5
# Opening resets many boards, which may revive one. A board with the longest period must fit in.
REOPEN_AFTER_S = 90.0
# A silence so much longer than the timeout may have cooled the heaters.
POWER_LOSS_AFTER_S = 10.0
BABBLE_PAUSE_S = 0.05
SAMPLES_PER_TURN = 256  # at most, so that the clients keep up with a flood
_PROSE = re.compile(rb"[\s!-/:-~]*")  # with no digit, as a banner or a rule between samples
_NOISY = ("babbling", "frozen")


class Connection(Protocol):
    @property
    def name(self) -> Any: ...

    def fileno(self) -> int: ...

    def close(self) -> None: ...


class LineDevice(Device):
    config: LinesConfig
    # Bytes that come this soon after opening may be the end of a line.
    _in_flight_s = 0.0

    def __init__(self, config: LinesConfig, loop: AbstractEventLoop, listener: Listener) -> None:
        super().__init__(config, loop, listener, timeout_s=config.timeout)
        self._parser = LineParser(config)
        self._connection: Connection | None = None
        self._fd = -1
        shortest_line_bytes = 2 * len(config.channels)
        self._read_bytes = min(SAMPLES_PER_TURN * shortest_line_bytes, MAX_LINE_BYTES)
        self._opened_at = 0.0
        self._heard_at = 0.0
        self._booted = False  # until then, one byte can hold an Arduino Mega in its bootloader
        self._pending = b""
        self._mid_line = False  # the next line has lost its beginning
        self._count: int | None = None
        self._restart_count: int | None = None
        self._repeats = 0
        self._skipped_lines = 0
        self._prose_lines = 0  # among the skipped ones
        self._lost_lines = 0
        self._unparsed: deque[dict[str, str]] = deque(maxlen=5)

    def _open(self) -> Connection:
        """Runs on a thread of its own. The descriptor must not block."""
        raise NotImplementedError

    def _advice(self, reason: str) -> str:
        """The fix for the fault "absent", "no permission" or "silent"."""
        raise NotImplementedError

    def _greet(self) -> None:
        """Called on the first line, after `boot`, and each time that samples are overdue."""

    def start(self) -> None:
        # Not the loop's executor: the process could not exit while an open hangs there.
        threading.Thread(target=self._open_off_loop, name=self.config.name, daemon=True).start()
        if self.fault is None:
            self._expect_samples()

    def close(self) -> None:
        super().close()
        self._disconnect()

    def status(self) -> dict[str, Any]:
        return super().status() | {
            "open": self._connection is not None,
            "skipped_lines": self._skipped_lines - self._parser.grammar.block.used_parts,
            "prose_lines": self._prose_lines,
            "lost_lines": self._lost_lines,
            "unparsed": list(self._unparsed),
        }

    def _open_off_loop(self) -> None:
        try:
            connection = self._open()
        except (OSError, termios.error, ValueError) as error:
            self._post(self._not_opened, error)
        else:
            if not self._post(self._opened, connection):
                connection.close()

    def _opened(self, connection: Connection) -> None:
        if self._closed:
            connection.close()
            return
        self._connection, self._fd = connection, connection.fileno()
        self._opened_at = time.monotonic()
        self._parser.grammar.block.forget()
        self._pending, self._mid_line = b"", self._in_flight_s > 0
        self._after(self._in_flight_s, self._trust_quiet_start)
        self._listen()
        self._expect_samples()
        self._booted = False
        self._after(self.config.boot, self._end_boot)

    def _end_boot(self) -> None:
        self._booted = True
        self._greet()

    def _trust_quiet_start(self) -> None:
        if self._connection and self._heard_at < self._opened_at:
            waiting = select.poll()  # a busy loop may run this before it reads what has come
            waiting.register(self._fd, select.POLLIN)
            self._mid_line &= bool(waiting.poll(0))

    def _not_opened(self, error: Exception) -> None:
        if self._closed:
            return
        code = error.args[0] if error.args and isinstance(error.args[0], int) else None
        cause = f"{self.place}: {os.strerror(code) if code else error}"
        if code in (errno.EACCES, errno.EPERM):
            self._lose("no permission", f"{cause}; {self._advice('no permission')}")
        elif code in (errno.EBUSY, errno.EAGAIN):
            self._lose("busy", f"another program has {self.place} open; stop it")
        elif code in (errno.ENOENT, errno.ENODEV, errno.ENXIO, errno.EIO):
            reason = "unplugged" if self._opened_at else "absent"
            self._lose(reason, f"{cause}; {self._advice('absent')}")
        else:
            self._lose("unusable", cause)

    def _lose(self, reason: str, detail: str) -> None:
        # Closed at once: while it is open, the kernel would bring the board back under a new name.
        self._disconnect()
        self._lost_power = True
        self._expected_since = self._count = None
        self._after(RETRY_S, self.start)
        self.fail(reason, detail)

    def _unplugged(self) -> None:
        self._lose("unplugged", f"{self.place} has gone; {self._advice('absent')}")

    def _disconnect(self) -> None:
        if self._connection:
            self._loop.remove_reader(self._fd)
            self._connection.close()
            self._connection = None

    def _listen(self) -> None:
        if self._connection:
            self._loop.add_reader(self._fd, self._read)

    def _read(self) -> None:
        try:
            chunk = os.read(self._fd, self._read_bytes)
        except BlockingIOError:
            return
        except OSError:
            chunk = b""
        if not chunk:  # a dead port is always readable, and gives nothing
            self._unplugged()
            return
        now = self._heard_at = time.monotonic()
        lines = (self._pending + chunk).split(b"\n")
        self._pending = lines.pop()
        for line in lines:
            self._take(line, now)
        if lines and not self._booted and now > self._opened_at + self._in_flight_s:
            self._end_boot()
        if len(self._pending) > MAX_LINE_BYTES:
            self._drop_pending()
        if self.fault in _NOISY and self._connection:
            self._loop.remove_reader(self._fd)  # a flood of rubbish must not take a whole core
            self._after(BABBLE_PAUSE_S, self._listen)

    def _take(self, line: bytes, now: float) -> None:
        try:
            if self._mid_line:
                self._mid_line = False
                raise BadLine("its beginning may be lost")
            if len(line) > MAX_LINE_BYTES:
                raise BadLine(f"longer than {MAX_LINE_BYTES} bytes")
            values, problems = self._parser.parse(line, now)
            if self.config.counter:
                self._follow_counter(self._parser.count)
        except PartOfSample:
            self._skipped_lines += 1  # until its sample is whole
            return
        except BadLine as error:
            self._skip(line, str(error))
            return
        if self.fault and not self.config.counter:
            quiet_s = now - (self.sampled_at or self._opened_at)
            self._lost_power |= quiet_s > self.patience_s + POWER_LOSS_AFTER_S
        self.deliver(values, problems, now)

    def _follow_counter(self, count: int) -> None:
        last = self._count
        if last is not None and count != last + 1:
            if count == last:
                self._repeats += 1
                raise BadLine("the counter has not advanced")
            # A jump is believed once the next line continues it; alone it may be a lost digit.
            if count - 1 == self._restart_count:
                if count < last:
                    self._lost_power = True
                else:
                    self._lost_lines += count - last - 1
            elif last < count <= last + 10:
                self._lost_lines += count - last - 1
            elif not (count <= 0 and last >= 255 and last & (last + 1) == 0):  # an overflow
                self._restart_count = count
                raise BadLine("the counter has jumped")
        self._count, self._restart_count, self._repeats = count, None, 0

    def _skip(self, line: bytes, reason: str) -> None:
        self._skipped_lines += 1
        self._prose_lines += bool(_PROSE.fullmatch(line))
        if line.strip():
            # Escaped, so that no control code from the wire reaches a terminal or the journal.
            shown = repr(line[:300].removesuffix(b"\r"))[2:-1]
            self._unparsed.append({"line": shown, "reason": reason})

    def _drop_pending(self) -> None:
        self._skip(self._pending, "no line feed follows")
        self._pending, self._mid_line = b"", True

    def _overdue(self) -> None:
        if not self._connection:
            if self.fault is None:
                self.fail("silent", f"{self.place} takes too long to open; plug it in again")
            return
        try:
            moved = not os.path.samestat(os.stat(self._connection.name), os.fstat(self._fd))  # noqa: PTH116
        except OSError:
            moved = True
        if moved:
            self._unplugged()
            return
        now = time.monotonic()
        self._parser.grammar.block.forget()
        if self._pending:  # joined to what comes after a reset, it could make a plausible number
            self._drop_pending()
        # A board that prints a complaint now and then keeps one fault, and one entry in the log.
        lately_s = MAX_PERIOD_S if self.fault in _NOISY else self.patience_s / 2
        if self._heard_at <= max(self.sampled_at, now - lately_s) or not self._unparsed:
            self.fail("silent", f"no line for {self.patience_s:.3g} s; {self._advice('silent')}")
        elif self._repeats:
            self.fail("frozen", "the lines' counter stands still; reset the board")
        else:
            cause = f"no line can be read ({self._unparsed[-1]['reason']})"
            self.fail("babbling", f"{cause}; check the baud rate and the format's keys")
        if now - max(self.sampled_at, self._opened_at) > self.patience_s + REOPEN_AFTER_S:
            self._disconnect()
            self._lost_power = True
            self._after(RETRY_S, self.start)
        else:
            self._greet()
