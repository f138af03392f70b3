"""The page and the metrics over HTTP.

Browsers poll, and waitress does the slow part of each exchange off its worker threads. So a browser
that stalls holds one finished answer, and delays nobody.
"""

import ipaddress
import logging
import math
import socket
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from importlib.resources import files
from typing import Any
from urllib.parse import urlsplit

import bottle
import msgspec
from prometheus_client import generate_latest
from waitress.server import create_server

from enose.bridges.outages import OutageLog
from enose.bridges.web.live import Live
from enose.bridges.web.metrics import NoseCollector
from enose.client.follow import Follower

STATIC = files("enose.bridges.web") / "static"
MAX_CONNECTIONS = 256
STALL_S = 20

HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self';"
    " img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none';"
    " frame-ancestors 'none'; require-trusted-types-for 'script'",
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}
MEDIA_TYPES = {
    "html": "text/html; charset=utf-8",
    "css": "text/css; charset=utf-8",
    "js": "text/javascript; charset=utf-8",
    "svg": "image/svg+xml",
}
TEXT = "text/plain; charset=utf-8"
METRICS = "text/plain; version=0.0.4; charset=utf-8"


def serve(listener: socket.socket, socket_path: str, host_names: Iterable[str]) -> None:
    """Serve until an exception, such as KeyboardInterrupt, ends it."""
    live = Live()
    # The kernel drops a peer that takes no data, which waitress would wait for without end.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, STALL_S * 1000)
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # a line for each waiting request
    server = create_server(
        make_app(live, host_names),
        sockets=[listener],
        ident="enose",
        connection_limit=MAX_CONNECTIONS,
        channel_timeout=STALL_S,
        cleanup_interval=5,
        log_socket_errors=False,  # a phone that leaves the Wi-Fi is no news
        max_request_header_size=32768,
        max_request_body_size=1024,
        recv_bytes=512,  # bounds the requests that one connection can queue
    )
    threading.Thread(target=server.run, daemon=True).start()
    outages = OutageLog()
    with Follower(socket_path, ("frames", "watch")) as follower:
        while message := follower.receive():
            outages.note(message)
            live.take(message, time.monotonic())


def make_app(live: Live, host_names: Iterable[str]) -> Any:
    own = socket.gethostname()
    names = {name.lower().rstrip(".") for name in ("localhost", own, f"{own}.local", *host_names)}
    assets = {file.name: file.read_bytes() for file in STATIC.iterdir()}
    collector = NoseCollector(live)

    def check_host() -> None:
        if not _is_our_host(bottle.request.environ.get("HTTP_HOST", ""), names):
            bottle.abort(403, "Unknown host name. Start enose web with --allow-host NAME.")

    def asset(name: str = "index.html") -> Any:
        media_type = MEDIA_TYPES.get(name.rpartition(".")[2])
        if name not in assets or not media_type:
            raise bottle.HTTPError(404, "Not found. The page is at / and the metrics at /metrics.")
        return _answer(assets[name], media_type)

    def view() -> Any:
        query = bottle.request.query
        after = query.get("after", -math.inf, type=float)
        body = msgspec.json.encode(live.view(time.monotonic(), query.get("epoch", ""), after))
        return _answer(body, "application/json")

    def explain(error: Any) -> Any:
        return _answer(f"{error.body}\n".encode(), TEXT)

    app = bottle.Bottle()
    app.add_hook("before_request", check_host)
    app.default_error_handler = explain
    routes: dict[str, Callable[..., Any]] = {
        "/": asset,
        "/live": view,
        "/metrics": lambda: _answer(generate_latest(collector), METRICS),
        "/<name>": asset,
    }
    for path, handler in routes.items():
        app.get(path, callback=handler)
    return app


def _answer(body: bytes, media_type: str) -> bytes:
    bottle.response.headers.update({**HEADERS, "Content-Type": media_type})
    return body


def _is_our_host(header: str, names: set[str]) -> bool:
    """Another site can point its own name at this machine, but it cannot do so with an address."""
    with suppress(ValueError):
        host = (urlsplit(f"//{header}").hostname or "").rstrip(".")
        return "@" not in header and (host in names or bool(ipaddress.ip_address(host)))
    return False
