"""The recorder's screen: what to do now, above the monitor's traces."""

import sys
import time
from collections.abc import Sequence

from rich.text import Text

from enose.client.follow import Message
from enose.client.text import duration
from enose.workbench.monitor import panels
from enose.workbench.monitor.scene import Scene
from enose.workbench.monitor.terminal import Terminal
from enose.workbench.record.labels import Labels
from enose.workbench.record.session import Recorder

NOTE_ROWS = 4


class RecordScreen(Terminal):
    def __init__(self, recorder: Recorder, labels: Labels, notes: Sequence[str]) -> None:
        super().__init__(sys.stderr, self._lines)
        self._recorder, self._labels, self._notes = recorder, labels, notes
        self._scene = Scene()
        self._cues = 0

    def take(self, message: Message, now: float) -> None:
        self._scene.take(message, now)

    def attend(self) -> bool:
        """Pass on the keys and draw. Returns whether the user wants to go on."""
        for key in self.keys():
            if key in "qQ" and not self._labels.typing:
                return False
            self._labels.press(key if self._labels.typing else key.lower())
        cued, self._cues = self._labels.cues != self._cues, self._labels.cues
        if cued:
            self.ring()
        self._scene.advance(time.monotonic())
        self.draw(at_once=cued)
        return True

    def _lines(self, width: int, height: int, page: int) -> list[Text]:
        recorder, scene = self._recorder, self._scene
        headline, colour, detail = self._labels.prompt()
        keys = self._labels.keys()
        if recorder.pause and not self._labels.typing:
            left_s = scene.status.get("warmup_left_s") if scene.reading else 0
            headline = recorder.pause + (f": {duration(left_s)} left" if left_s else "")
            colour = "blue" if left_s else "red"
            keys = "q quit"
        lost = f", {recorder.lost:,} lost" if recorder.lost else ""
        head = [
            panels.banner(headline, duration(recorder.recorded_s) + lost, width, colour),
            panels.fit(f" {detail}", width, "bold"),
            *panels.trouble(scene, width),
        ]
        traces = panels.traces(scene, width, height - len(head) - NOTE_ROWS - 2, page)
        rows = max(height - len(head) - len(traces) - 2, 1)
        notes = [line for note in list(self._notes)[-rows:] for line in panels.wrap(note, width, 2)]
        lines = [*head, *traces, panels.rule("notes", width), *notes[-rows:], *[Text()] * rows]
        return [*lines[: max(height - 1, 1)], panels.fit(keys, width, "dim")]
