"""The daemon's life: start, signals, stop."""

import asyncio
import gc
import logging
import signal
from collections.abc import Callable
from pathlib import Path

import uvloop

from enose import __version__
from enose.daemon import systemd
from enose.daemon.socket.listener import listening
from enose.daemon.socket.requests import Requests
from enose.daemon.sources.source import Source

log = logging.getLogger(__name__)


def serve(make_source: Callable[[], Source], socket_path: Path, name: str) -> None:
    """Run until a signal or the end of a replay. Workers may be busy still: do not join them."""
    # Waking asyncio's own loop takes longer than the whole step. uvloop.run would join the workers.
    loop = uvloop.new_event_loop()
    life = loop.create_task(_live_out(make_source, socket_path, name))
    for stop in (signal.SIGTERM, signal.SIGINT):
        loop.add_signal_handler(stop, lambda: life.cancelling() or life.cancel())
    try:
        loop.run_until_complete(life)
    except asyncio.CancelledError:
        log.info("stopped")


async def _live_out(make_source: Callable[[], Source], socket_path: Path, name: str) -> None:
    source = make_source()
    await source.prepare()
    requests, server = Requests(source, name), source.feed.server
    asyncio.get_running_loop().add_signal_handler(signal.SIGHUP, requests.reload)
    gc.freeze()  # a full collection would otherwise walk all of numba between two frames
    with listening(socket_path) as listener:
        server.serve(listener)
        log.info("enose %s is listening on %s", __version__, socket_path)
        systemd.notify("READY=1")
        systemd.feed_watchdog()
        try:
            await source.run()
        finally:
            systemd.notify("STOPPING=1")
            server.close(listener)
