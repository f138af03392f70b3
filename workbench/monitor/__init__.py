"""A live view of the daemon in a terminal."""

import sys
import time
from functools import partial

from rich.console import Console
from rich.text import Text

from enose.client.follow import Follower, Message
from enose.core.errors import UserError
from enose.workbench.monitor import panels
from enose.workbench.monitor.scene import Scene
from enose.workbench.monitor.terminal import Terminal, as_text, is_screen
from enose.workbench.stop_requests import stop_requests

KEYS_EVERY_S = 0.1
SNAPSHOT_AFTER_S = 2.5  # long enough for an episode
PANEL_ROWS = 9


def layout(scene: Scene, width: int, height: int, page: int = 0) -> list[Text]:
    head = [panels.state_line(scene, width), *panels.trouble(scene, width)]
    room = height - len(head) - 1
    traces = panels.traces(scene, width, room - min(PANEL_ROWS - 1, room // 2), page)
    rows, half = max(room - len(traces), 2), (width - panels.GUTTER) // 2
    sides = [panels.beliefs(scene, half, rows), panels.episodes(scene, half, rows)]
    lines = [*head, *traces, *panels.side_by_side(sides, half), *[Text()] * rows]
    return [*lines[: max(height - 1, 1)], panels.fit("q quit", width, "dim")]


def monitor(socket_path: str, cell_s: float | None, once: bool) -> None:
    scene = Scene(cell_s)
    with Follower(socket_path, ("frames", "watch")) as follower:
        first: Message = follower.receive() or {}
        if first["type"] == "gone":
            raise UserError(first["message"])
        scene.take(first, time.monotonic())
        if once or not is_screen(sys.stdout):
            _follow(follower, scene, SNAPSHOT_AFTER_S)
            while scene.awaits_frame:
                _follow(follower, scene, KEYS_EVERY_S)
            console = Console()
            text = as_text(layout(scene, console.width, 1000)[:-1], console)
            text.rstrip()
            console.print(text)
            return
        with stop_requests() as stop, Terminal(sys.stdout, partial(layout, scene)) as terminal:
            while not stop and "q" not in terminal.keys().casefold():
                _follow(follower, scene, KEYS_EVERY_S)
                terminal.draw()


def _follow(follower: Follower, scene: Scene, seconds: float) -> None:
    until = time.monotonic() + seconds
    while (left_s := until - time.monotonic()) > 0:
        if message := follower.receive(left_s):
            scene.take(message, time.monotonic())
    scene.advance(time.monotonic())
