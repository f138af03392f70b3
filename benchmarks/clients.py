"""`record` and `monitor`, both on one daemon at 10 frames a second."""

import os
import termios
import threading
import time
from contextlib import ExitStack, contextmanager, suppress

from live import fed_daemon, first_reading
from processes import ENOSE, core_shares, floor, running, wait_until
from results import Row

from enose.client import Client

SECONDS = 10


def clients(inputs):
    with ExitStack() as stack:
        daemon, socket_path = stack.enter_context(fed_daemon(inputs))
        first_reading(socket_path, daemon)
        asker = stack.enter_context(Client(socket_path))

        def start(command, **options):
            """The process, and the seconds until it follows the daemon."""
            before, started = asker.status()["clients"], time.perf_counter()
            process = stack.enter_context(running(command, **options))
            wait_until(lambda: asker.status()["clients"] > before, process)
            seconds = time.perf_counter() - started
            time.sleep(0.3)
            return process, seconds

        def enose(*arguments, **options):
            return start([ENOSE, *arguments, "--socket", socket_path], **options)

        started = {
            "bare": start(floor("listen", socket_path)),
            "`record --daily`": enose("record", "--daily", "-o", inputs.folder / "daily"),
            "`monitor`": enose("monitor", **stack.enter_context(terminal())),
        }
        processes, starts_s = zip(*started.values(), strict=True)
        time.sleep(2)
        shares = core_shares(processes, lambda: time.sleep(SECONDS))
    for name, start_s, share in list(zip(started, starts_s, shares, strict=True))[1:]:
        yield Row(f"{name}: start", start_s, "a bare client", starts_s[0], "s")
        yield Row("Its CPU at 10 Hz", share, "a bare client", shares[0], "core")


@contextmanager
def terminal():
    """Popen's options for a terminal of 80 × 24 whose output is thrown away."""
    near, far = os.openpty()
    termios.tcsetwinsize(far, (24, 80))

    def drain():
        with suppress(OSError), open(near, "rb", buffering=0) as screen:  # noqa: PTH123
            while screen.read(65536):
                pass

    threading.Thread(target=drain, daemon=True).start()
    yield {"stdin": far, "stdout": far, "env": os.environ | {"TERM": "xterm"}}
    os.close(far)
