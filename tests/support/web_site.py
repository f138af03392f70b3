"""The page's server without its sockets, and the files that it reads."""

import io
import json
import sys
from types import SimpleNamespace
from wsgiref.util import setup_testing_defaults

import msgspec

from enose.bridges.web.app import Site
from enose.bridges.web.history import History
from enose.bridges.web.live import Live
from enose.bridges.web.pairing import Pairings
from enose.client.events import INDEX, Event

WALL_S = 1_800_000_000


class IdleTeacher:
    """Keeps the arguments that `enose teach` would get."""

    news = None

    def __init__(self):
        self.asked = []

    def start(self, change, folder):
        self.asked.append(change.arguments())
        return True


class LocalSite:
    def __init__(self, folder, history=None):
        self.pairings, self.teacher = Pairings(folder), IdleTeacher()
        self.secret = self.pairings.add()
        live = Live(history or History())
        self._app = Site(live, self.pairings, self.teacher, str(folder / "sock"), folder, []).app()

    def request(self, method, target, body=b"", address="192.0.2.1", **headers):
        path, _, query = target.partition("?")
        environ = {f"HTTP_{name.upper()}": value for name, value in headers.items()}
        environ |= {"REQUEST_METHOD": method, "PATH_INFO": path, "QUERY_STRING": query}
        environ |= {"CONTENT_LENGTH": str(len(body)), "REMOTE_ADDR": address}
        environ |= {"wsgi.input": io.BytesIO(body), "wsgi.errors": sys.stderr}
        setup_testing_defaults(environ)
        response = SimpleNamespace()

        def start_response(status, headers, *_):
            response.status, response.headers = int(status[:3]), dict(headers)

        response.text = b"".join(self._app(environ, start_response)).decode()
        return response

    def get(self, target):
        return json.loads(self.request("GET", target).text)

    def post(self, path, value=None, **headers):
        headers.setdefault("Authorization", f"Bearer {self.secret}")
        return self.request("POST", path, json.dumps(value).encode(), **headers)


def event(number, kind="A", **fields):
    """One an hour, a minute long."""
    log = f"2027-01-15_080000_event-{number}.csv"
    usual = {"duration_s": 60.0, "air_s": 120.0, "peak": 5.0, "trace": [1.0, 5.0, 2.0]}
    return Event(str(number), log, WALL_S + 3600.0 * number, kind=kind, **usual | fields)


def write_events(folder, events):
    folder.mkdir(exist_ok=True)
    (folder / INDEX).write_bytes(msgspec.json.Encoder().encode_lines(events))
