"""The server's threads, and the loop that follows the daemon.

Browsers poll, and waitress does the slow part of each exchange off its worker threads. So a browser
that stalls holds one finished answer, and delays nobody.
"""

import logging
import socket
import threading
import time
from collections.abc import Iterable
from pathlib import Path

from waitress.server import create_server

from enose.bridges.outages import OutageLog
from enose.bridges.web.app import Site
from enose.bridges.web.history import History
from enose.bridges.web.live import Live
from enose.bridges.web.pairing import Pairings
from enose.bridges.web.state_folder import history_path
from enose.bridges.web.teaching import Teacher
from enose.client.follow import Follower

MAX_CONNECTIONS = 256
MAX_BODY_BYTES = 8192
STALL_S = 20


def serve(
    listener: socket.socket,
    socket_path: str,
    state_folder: Path,
    events_folder: Path | None,
    host_names: Iterable[str],
) -> None:
    """Serve until an exception, such as KeyboardInterrupt, ends it."""
    history = History(history_path(state_folder, socket_path))
    live = Live(history)
    pairings, teacher = Pairings(state_folder), Teacher(socket_path)
    # The kernel drops a peer that takes no data, which waitress would wait for without end.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, STALL_S * 1000)
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # a line for each waiting request
    server = create_server(
        Site(live, pairings, teacher, socket_path, events_folder, host_names).app(),
        sockets=[listener],
        ident="enose",
        connection_limit=MAX_CONNECTIONS,
        channel_timeout=STALL_S,
        cleanup_interval=5,
        log_socket_errors=False,  # a phone that leaves the Wi-Fi is no news
        max_request_header_size=32768,
        max_request_body_size=MAX_BODY_BYTES,
        recv_bytes=512,  # bounds the requests that one connection can queue
    )
    threading.Thread(target=server.run, daemon=True).start()
    outages = OutageLog()
    try:
        with Follower(socket_path, ("frames", "watch")) as follower:
            while True:
                if message := follower.receive():
                    outages.note(message)
                    live.take(message, time.monotonic(), time.time())
    finally:
        history.save()
