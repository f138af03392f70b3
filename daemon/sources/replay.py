"""Playing logs through the model, each from a fresh start."""

import asyncio
import logging
import math
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path
from time import monotonic

from enose.core.errors import UserError
from enose.core.frame import Frame
from enose.daemon.feed import Feed
from enose.daemon.socket.connection import MAX_BACKLOG_BYTES
from enose.daemon.socket.messages import RequestError
from enose.daemon.sources.source import Source
from enose.drivers.replay import LogFrames, Pacer
from enose.formats.faults import EmptyLog
from enose.formats.options import LogOptions
from enose.formats.reader import find_logs
from enose.models.nose import DEFAULT_MAX_EXPOSURE_S, load_step

TURN_S = 0.002  # of frames in a row, before clients and signals have theirs
FAREWELL_S = 5.0  # for slow clients to take their last lines

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Playlist:
    logs: list[Path]
    options: LogOptions
    speed: float  # infinite for `max`
    loop: bool
    wait: bool


class Replay(Source):
    kind = "replay"

    def __init__(self, model_path: Path | None, playlist: Playlist) -> None:
        super().__init__(Feed(0.0), model_path, DEFAULT_MAX_EXPOSURE_S)
        self._playlist = playlist
        self._pacer = Pacer(playlist.speed) if playlist.speed < math.inf else None
        self._reader = ThreadPoolExecutor(1)  # one thread, since each has a heap of its own
        self._logs = self._open_logs()
        self._notes: set[str] = set()
        self._released = asyncio.Event()
        self._turn_ends_at = 0.0
        if not playlist.wait:
            self._released.set()

    async def prepare(self) -> None:
        await asyncio.to_thread(load_step)
        self._first = await anext(self._logs)
        if self.model_path:
            await self.load_model()

    def release(self) -> bool:
        self._released.set()
        return not self.feed.frames

    async def run(self) -> None:
        await self._released.wait()
        try:
            await self._play(self._first)
            async for frames in self._logs:
                await self._play(frames)
        except UserError as error:
            farewell = RequestError("bad_log", str(error)).line
            for connection in {*self.feed.server.watchers, *self.feed.server.frame_readers}:
                connection.answer(farewell)
            await self._drain()
            raise
        await self._drain()

    async def _open_logs(self) -> AsyncIterator[LogFrames]:
        paths = find_logs(self._playlist.logs, self._playlist.options, log.warning)
        empty_in_a_row = 0
        for path in cycle(paths) if self._playlist.loop else paths:
            frames = LogFrames(path, self._playlist.options, self._note, self._reader)
            try:
                self.name, self.channels = str(path), await frames.channels()
            except EmptyLog as error:
                empty_in_a_row += 1
                if empty_in_a_row == len(paths):
                    raise
                self._note(f"{error}; skipped")
                continue
            empty_in_a_row = 0
            if self.model:
                self._match_channels(self.model)
                self.nose.reset()
            else:
                self.nose = self._untrained_nose()
            if self._pacer:
                self._pacer.next_log()
            yield frames

    async def _play(self, frames: LogFrames) -> None:
        server, seq = self.feed.server, 0
        while chunk := await frames.next_chunk():
            for frame in chunk:
                if not self._pacer:
                    if server.backlog_bytes() > MAX_BACKLOG_BYTES // 4:
                        await server.drained()
                elif (wait_s := self._pacer.wait_s(frame.time_s)) > 0:
                    await asyncio.sleep(wait_s)
                self._publish(seq, frame)
                seq += 1
                if monotonic() > self._turn_ends_at:
                    await asyncio.sleep(0)
                    self._turn_ends_at = monotonic() + TURN_S
        self.feed.abort_sniff("the log ended")

    def _publish(self, seq: int, frame: Frame) -> None:
        reading = self._step(frame)
        reading.seq = seq  # a model that is loaded later counts from its own first frame
        self.feed.publish(reading, frame, self.channels)

    async def _drain(self) -> None:
        self.feed.abort_sniff("the replay ended")
        if not self._pacer:
            await self.feed.server.drained()
        with suppress(TimeoutError):
            await asyncio.wait_for(self.feed.server.drained(subscribers_only=False), FAREWELL_S)

    def _note(self, text: str) -> None:
        if text not in self._notes:  # a loop reads each log again and again
            self._notes.add(text)
            log.info("note: %s", text)
