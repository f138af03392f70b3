"""The current reading, and the way of each new one to the clients."""

from collections.abc import Sequence

from enose.core.frame import Frame
from enose.core.reading import Reading
from enose.daemon.sniff import Sniff
from enose.daemon.socket.messages import as_line
from enose.daemon.socket.server import Server


class Feed:
    """Encodes a reading once for all clients, and not at all if none asks for it."""

    def __init__(self, time: float) -> None:
        self.server = Server()
        self.reading = Reading(-1, time, "warming_up")
        self.frames = 0
        self.sniff: Sniff | None = None
        self._line: bytes | None = None

    def line(self) -> bytes:
        if self._line is None:
            self._line = as_line(self.reading)
        return self._line

    def publish(self, reading: Reading, frame: Frame, channels: Sequence[str]) -> None:
        self.reading, self._line = reading, None
        self.frames += 1
        server = self.server
        if server.frame_readers:
            message = {
                "type": "frame",
                "seq": reading.seq,
                "time": reading.time,
                "monotonic": frame.time_s,
                "values": dict(zip(channels, frame.values, strict=True)),
            }
            server.publish_with_frame(self.line(), as_line(message))
        elif server.watchers:
            server.publish(self.line())
        if self.sniff and not self.sniff.add(frame, channels, reading):
            self.sniff = None

    def publish_between_frames(self, reading: Reading) -> None:
        self.reading, self._line = reading, None
        self.server.publish(self.line())
        if reading.state == "fault":
            self.abort_sniff("the frames stopped")

    def abort_sniff(self, cause: str) -> None:
        if self.sniff:
            self.sniff.abort(cause)
            self.sniff = None
