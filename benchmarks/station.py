"""The daemon, the events' recorder, the page and MQTT together, after a week and 5,000 events."""

import json
import os
import re
import shutil
import socket
import sys
import time
from contextlib import ExitStack, closing
from http.client import HTTPConnection
from pathlib import Path
from statistics import median

import msgspec
from live import fed_daemon, first_reading, reference_lines
from processes import ENOSE, core_shares, floor, running, wait_until
from results import Row
from teaching import EVENTS, fill

from enose.bridges.web.history import MAX_LINES, Minute
from enose.bridges.web.state_folder import history_path
from enose.client import Client
from enose.client.events import INDEX

SECONDS = 20
PAGE_ASKS_EVERY_S = 0.5


def station(inputs):
    folder, port = inputs.folder / "full", free_port()
    fill(folder / "events")
    with ExitStack() as stack:
        daemon, socket_path = stack.enter_context(fed_daemon(inputs, lines=reference_lines()[:100]))
        first_reading(socket_path, daemon)
        write_week(history_path(folder, str(socket_path)))
        commands = {
            "`record --events`": ["record", "--events", "-o", folder / "events", "--max-mb", 9999],
            "`web`": ["web", "--port", port, "--state", folder, "--events", folder / "events"],
        }
        if mosquitto := shutil.which("mosquitto", path=f"{os.environ['PATH']}:/usr/sbin"):
            broker_port = free_port()  # with no configuration file it listens on loopback only
            stack.enter_context(running([mosquitto, "-p", broker_port]))
            commands["`mqtt`"] = ["mqtt", "--broker", f"127.0.0.1:{broker_port}"]
        else:
            print("Mosquitto is not installed, so `mqtt` is left out.", file=sys.stderr)
        bare = stack.enter_context(running(floor("listen", socket_path)))
        parts = {"The daemon": daemon}
        for name, arguments in commands.items():
            parts[name] = stack.enter_context(running([ENOSE, *arguments, "--socket", socket_path]))
        with Client(socket_path) as asker:
            wait_until(lambda: asker.status()["clients"] == len(commands) + 2, parts["`web`"])

        browser = stack.enter_context(closing(HTTPConnection("127.0.0.1", port)))
        yield from page_rows(browser, folder / "events" / INDEX)
        processes = [bare, *parts.values()]
        bare_share, *shares = core_shares(processes, lambda: time.sleep(SECONDS))
        watched = sum(core_shares(parts.values(), lambda: keep_open(browser)))
        bare_bytes, *sizes = map(pss_bytes, processes)
    for name, share, size in zip(parts, shares, sizes, strict=True):
        print(f"{name}: {share:.2%} of a core, {size / 1e6:.0f} MB", file=sys.stderr)
    yield Row("The station's PSS", sum(sizes), "a bare client", bare_bytes, "bytes", limit=300e6)
    yield Row("Its CPU at 10 Hz", sum(shares), "a bare client", bare_share, "core", limit=0.03)
    yield Row("With the page open", watched, "a bare client", bare_share, "core", limit=0.03)


def page_rows(browser, index: Path):
    def seconds(path, before=lambda: None):
        times = []
        for _ in range(15):
            before()
            started = time.perf_counter()
            get(browser, path)
            times.append(time.perf_counter() - started)
        return median(times)

    assert json.loads(get(browser, "/events"))["total"] >= EVENTS
    assert all(json.loads(get(browser, "/history"))["bars"])
    static = "a static file", seconds("/icon.svg"), "s"
    yield Row("The page: a week's history", seconds("/history"), *static)
    yield Row(f"Its list of {EVENTS:,} events", seconds("/events"), *static)
    yield Row("The same after a change", seconds("/events", index.touch), *static)


def write_week(path: Path) -> None:
    """The file at its longest, just before a rewrite."""
    now = int(time.time() // 60)
    minutes = [Minute(start, "air", None, 0.25) for start in range(now - MAX_LINES, now + 1)]
    path.write_bytes(msgspec.json.Encoder().encode_lines(minutes))


def keep_open(browser) -> None:
    """Ask as the page does."""
    query = ""
    for count in range(int(SECONDS / PAGE_ASKS_EVERY_S)):
        view = json.loads(get(browser, f"/live?{query}"))
        query = f"epoch={view['epoch']}&after={view['now']}"
        if not count:
            get(browser, "/history")
        time.sleep(PAGE_ASKS_EVERY_S)


def get(browser, path: str) -> bytes:
    browser.request("GET", path)
    response = browser.getresponse()
    assert response.status == 200
    return response.read()


def pss_bytes(process) -> int:
    text = Path(f"/proc/{process.pid}/smaps_rollup").read_text()
    return 1024 * int(re.search(r"Pss:\s*(\d+)", text)[1])


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]
