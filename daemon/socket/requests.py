"""What each method of the socket does."""

import asyncio
import logging
import secrets
from collections.abc import Awaitable, Callable
from time import monotonic

from enose import __version__
from enose.core.errors import UserError
from enose.daemon.sniff import Sniff
from enose.daemon.socket.connection import Connection
from enose.daemon.socket.messages import RequestError, as_line, as_text
from enose.daemon.socket.server import internal_error
from enose.daemon.sources.source import Source

log = logging.getLogger(__name__)

ModelChange = Callable[[], Awaitable[None]]


class Requests:
    def __init__(self, source: Source, name: str) -> None:
        self._source, self._feed, self._server = source, source.feed, source.feed.server
        self._name = name
        self._run_id = secrets.token_hex(8)
        self._started_at = monotonic()
        self._reloads: set[asyncio.Task[None]] = set()  # the loop itself keeps no task alive
        self._server.methods = {
            "query": self.query,
            "watch": self.watch,
            "frames": self._server.add_frame_reader,
            "status": self.status,
            "reload": self.reload,
            "unload": self.unload,
            "rebaseline": self.rebaseline,
            "sniff": self.sniff,
        }

    def query(self, connection: Connection) -> None:
        self._source.refresh()
        connection.answer(self._feed.line())

    def watch(self, connection: Connection) -> None:
        if not self._source.release():
            self.query(connection)
        if not connection.closed:
            self._server.add_watcher(connection)

    def status(self, connection: Connection) -> None:
        source = self._source
        source.refresh()
        status = {
            "type": "status",
            "version": __version__,
            "run_id": self._run_id,
            "name": self._name,
            "source": source.kind,
            "state": self._feed.reading.state,
            "faults": self._feed.reading.faults,
            "uptime_s": monotonic() - self._started_at,
            "channels": source.channels,
            **source.health(),
            "frames": self._feed.frames,
            "dropped": self._server.dropped,
            "clients": len(self._server.connections),
            "step_seconds": source.step_times.histogram(),
            "model_path": source.model_path and as_text(source.model_path.absolute()),
            "model": self._describe_model(),
            "model_error": source.model_error and as_text(source.model_error),
        }
        connection.answer(as_line(status))

    def reload(self, connection: Connection | None = None) -> None:
        """Without a connection, as for SIGHUP, only the journal hears the result."""
        self._change_model(self._source.load_model, connection)

    def unload(self, connection: Connection) -> None:
        self._change_model(self._source.unload_model, connection)

    def _change_model(self, change: ModelChange, connection: Connection | None) -> None:
        if connection:
            connection.hold()
        task = asyncio.create_task(self._reload(change, connection))
        self._reloads.add(task)
        task.add_done_callback(self._reloads.discard)

    def rebaseline(self, connection: Connection) -> None:
        self._require_readings()
        self._source.rebaseline()
        connection.answer(as_line({"type": "ok"}))

    def sniff(self, connection: Connection) -> None:
        model = self._source.model
        if not model or not model.sniff:
            advice = "Train one with `enose train --sniff SECONDS`."
            raise RequestError("no_model", f"the daemon has no model for sniffs. {advice}")
        if self._feed.sniff and not self._feed.sniff.connection.closed:
            raise RequestError("busy", "another sniff is running. Wait for its verdict.")
        self._source.release()
        self._require_readings(first_frame_will_do=True)
        self._feed.sniff = Sniff(connection, model.sniff)

    def _require_readings(self, first_frame_will_do: bool = False) -> None:
        self._source.refresh()
        reading, left_s = self._feed.reading, self._source.health()["warmup_left_s"]
        if reading.state == "fault":
            raise RequestError("not_ready", "the nose has a fault. See `enose status`.")
        if left_s:
            raise RequestError("not_ready", f"the sensors are warming up. Wait {left_s:.0f} s.")
        if reading.state == "warming_up" and not first_frame_will_do:
            raise RequestError("not_ready", "no frame has come yet. See `enose status`.")

    async def _reload(self, change: ModelChange, connection: Connection | None) -> None:
        try:
            await change()
            line = as_line({"type": "ok", "model": self._describe_model()})
        except UserError as error:
            log.error("reload failed, and nothing has changed: %s", error)
            line = RequestError("bad_model", str(error)).line
        except Exception:
            line = internal_error().line
        if connection:
            connection.answer(line)
            connection.resume()

    def _describe_model(self) -> dict[str, object] | None:
        model = self._source.model
        if not model:
            return None
        return {
            "hash": model.digest,
            "classes": model.classes,
            "channels": model.channels,
            "used": model.used,
            "sniff_seconds": model.sniff.seconds if model.sniff else None,
            "sniff_baseline_seconds": model.sniff.baseline_s if model.sniff else None,
        }
