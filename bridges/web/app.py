"""The server's addresses, and the checks that a request must pass."""

import ipaddress
import math
import socket
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from importlib.resources import files
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import bottle
import msgspec
from prometheus_client import generate_latest

from enose.bridges.web.events import EventList, stamp
from enose.bridges.web.history import SPANS
from enose.bridges.web.live import Live
from enose.bridges.web.metrics import NoseCollector
from enose.bridges.web.pairing import GUESS_PERIOD_S, Pairings, TooManyGuesses
from enose.bridges.web.teaching import Change, Teacher
from enose.client import Client
from enose.client.events import default_folder
from enose.core.errors import UserError

STATIC = files("enose.bridges.web") / "static"

HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self';"
    " img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none';"
    " frame-ancestors 'none'; require-trusted-types-for 'script'",
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",  # under no-referrer, some browsers send `Origin: null`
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


class Site:
    """Anyone may GET. Every other request needs a pairing."""

    def __init__(
        self,
        live: Live,
        pairings: Pairings,
        teacher: Teacher,
        socket_path: str,
        events_folder: Path | None,
        host_names: Iterable[str],
    ) -> None:
        own = socket.gethostname()
        names = ("localhost", own, f"{own}.local", *host_names)
        self._names = {name.lower().rstrip(".") for name in names}
        self._live, self._pairings, self._teacher = live, pairings, teacher
        self._socket_path, self._events_folder = socket_path, events_folder
        self._assets = {file.name: file.read_bytes() for file in STATIC.iterdir()}
        self._events = EventList()

    def app(self) -> Any:
        collector = NoseCollector(self._live)
        routes: dict[str, Callable[..., bytes]] = {
            "GET /": self._asset,
            "GET /live": self._view,
            "GET /history": self._history,
            "GET /events": self._event_page,
            "GET /metrics": lambda: _answer(generate_latest(collector), METRICS),
            "GET /<name>": self._asset,
            "POST /pair": lambda: _json({}),  # lets a page learn whether its secret holds
            "POST /teach": self._teach,
            "POST /rebaseline": self._rebaseline,
        }
        app = bottle.Bottle()
        app.add_hook("before_request", self._check)
        app.default_error_handler = lambda error: _answer(f"{error.body}\n".encode(), TEXT)
        for route, handler in routes.items():
            method, path = route.split()
            app.route(path, method, handler)
        return app

    def _check(self) -> None:
        environ = bottle.request.environ
        if not _is_our_host(environ.get("HTTP_HOST", ""), self._names):
            bottle.abort(403, "Unknown host name. Start enose web with --allow-host NAME.")
        if bottle.request.method in ("GET", "HEAD"):
            return
        # First, so that another site cannot spend the guesses of the phone that shows it.
        if not _is_same_origin(environ):
            bottle.abort(403, "Changes are refused from another origin.")
        scheme, _, secret = environ.get("HTTP_AUTHORIZATION", "").partition(" ")
        try:
            if scheme == "Bearer" and self._pairings.admits(
                secret, environ["REMOTE_ADDR"], time.monotonic()
            ):
                return
        except TooManyGuesses:
            wait = {"Retry-After": str(GUESS_PERIOD_S)}
            raise bottle.HTTPError(429, "Too many wrong secrets. Wait a minute.", **wait) from None
        advice = (
            "This browser is not paired. Run `enose web --pair` on the nose, and open its link."
        )
        raise bottle.HTTPError(401, advice, **{"WWW-Authenticate": "Bearer"})

    def _folder(self) -> Path:
        return self._events_folder or default_folder(self._live.model_path)

    def _asset(self, name: str = "index.html") -> bytes:
        media_type = MEDIA_TYPES.get(name.rpartition(".")[2])
        if name not in self._assets or not media_type:
            raise bottle.HTTPError(404, "Not found. The page is at / and the metrics at /metrics.")
        return _answer(self._assets[name], media_type)

    def _view(self) -> bytes:
        query = bottle.request.query
        after = query.get("after", -math.inf, type=float)
        view = self._live.view(time.monotonic(), query.get("epoch", ""), after)
        return _json(view | {"events": stamp(self._folder()), "teaching": self._teacher.news})

    def _history(self) -> bytes:
        span = bottle.request.query.get("span", "week")
        if span not in SPANS:
            bottle.abort(400, f"The spans are {', '.join(SPANS)}.")
        return _json(self._live.history.bars(span, time.time()))

    def _event_page(self) -> bytes:
        query = bottle.request.query
        span = query.get("from", -math.inf, type=float), query.get("to", math.inf, type=float)
        skip, kind = query.get("skip", 0, type=int), query.get("kind", "")
        return _json(self._events.page(self._folder(), skip, kind, span))

    def _teach(self) -> bytes:
        try:
            change = msgspec.json.decode(bottle.request.body.read(), type=Change)
        except (ValueError, RecursionError) as error:
            raise bottle.HTTPError(400, f"This is no change that can be made: {error}") from None
        if not self._teacher.start(change, self._folder()):
            bottle.abort(409, "The nose is still learning the last change. Wait for it.")
        return _json(self._teacher.news)

    def _rebaseline(self) -> bytes:
        try:
            with Client(self._socket_path) as client:
                return _json(client.rebaseline())
        except UserError as error:
            raise bottle.HTTPError(409, str(error)) from None


def _json(value: object) -> bytes:
    return _answer(msgspec.json.encode(value), "application/json")


def _answer(body: bytes, media_type: str) -> bytes:
    bottle.response.headers.update({**HEADERS, "Content-Type": media_type})
    return body


def _is_our_host(header: str, names: set[str]) -> bool:
    """Another site can point its own name at this machine, but it cannot do so with an address."""
    with suppress(ValueError):
        host = (urlsplit(f"//{header}").hostname or "").rstrip(".")
        return "@" not in header and (host in names or bool(ipaddress.ip_address(host)))
    return False


def _is_same_origin(environ: dict[str, str]) -> bool:
    """Browsers say so themselves over HTTPS, where a proxy may have rewritten `Host`.

    Otherwise they send `Origin`. A request with neither comes from a script, not from a site.
    """
    if site := environ.get("HTTP_SEC_FETCH_SITE"):
        return site == "same-origin"
    origin = environ.get("HTTP_ORIGIN")
    return origin is None or origin.partition("://")[2] == environ["HTTP_HOST"]
