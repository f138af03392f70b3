"""`record`, `monitor` and the bridges, all at once on one daemon at 10 frames a second."""

import os
import shutil
import socket
import sys
import termios
import threading
import time
from contextlib import ExitStack, contextmanager, suppress
from http.client import HTTPConnection

from live import fed_daemon, first_reading
from processes import ENOSE, core_shares, floor, running, wait_until
from results import Row

from enose.client import Client

SECONDS = 10
PAGE_ASKS_EVERY_S = 0.5


def clients(inputs):
    with ExitStack() as stack:
        daemon, socket_path = stack.enter_context(fed_daemon(inputs))
        first_reading(socket_path, daemon)
        asker, web_port = stack.enter_context(Client(socket_path)), free_port()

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
            "`web` with its page open": enose("web", "--port", web_port, "--state", inputs.folder),
        }
        if mosquitto := shutil.which("mosquitto", path=f"{os.environ['PATH']}:/usr/sbin"):
            port = free_port()  # with no configuration file it listens on loopback only
            stack.enter_context(running([mosquitto, "-p", port]))
            started["`mqtt`"] = enose("mqtt", "--broker", f"127.0.0.1:{port}")
        else:
            print("Mosquitto is not installed, so `mqtt` is left out.", file=sys.stderr)
        processes, starts_s = zip(*started.values(), strict=True)
        poll_page(web_port, 2)
        shares = core_shares(processes, lambda: poll_page(web_port, SECONDS))
    for name, start_s, share in list(zip(started, starts_s, shares, strict=True))[1:]:
        yield Row(f"{name}: start", start_s, "a bare client", starts_s[0], "s")
        yield Row("Its CPU at 10 Hz", share, "a bare client", shares[0], "core")


def poll_page(port: int, seconds: float) -> None:
    browser = HTTPConnection("127.0.0.1", port)
    for _ in range(int(seconds / PAGE_ASKS_EVERY_S)):
        browser.request("GET", "/live")
        response = browser.getresponse()
        assert response.read() and response.status == 200
        time.sleep(PAGE_ASKS_EVERY_S)
    browser.close()


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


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
