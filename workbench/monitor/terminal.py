"""The full screen and the keyboard, given back as they were however the command ends."""

import os
import select
import sys
import termios
import time
import tty
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import Self, TextIO

from rich.console import Console
from rich.live import Live
from rich.text import Text

DRAW_EVERY_S = 0.25
_ASCII = str.maketrans("▁▂▃▄▅▆▇─…", "_.,-=*#-~")

Layout = Callable[[int, int, int], list[Text]]  # width, height and page to lines


def as_text(lines: list[Text], console: Console) -> Text:
    for line in lines:
        line.truncate(console.width, overflow="crop")
    text = Text("\n", no_wrap=True, overflow="crop").join(lines)
    if console.options.ascii_only:
        text.plain = text.plain.translate(_ASCII).encode("ascii", "replace").decode()
    return text


class Terminal:
    def __init__(self, stream: TextIO, layout: Layout) -> None:
        self._console = Console(file=stream)
        self._live = Live(console=self._console, screen=True, auto_refresh=False)
        self._layout = layout
        self._keyboard: int | None = None
        self._page = 0
        self._draw_at = 0.0
        self._drawn: tuple[object, ...] = ()
        self._exit = ExitStack()

    def __enter__(self) -> Self:
        if sys.stdin and sys.stdin.isatty():
            self._keyboard = sys.stdin.fileno()
            before = termios.tcgetattr(self._keyboard)
            self._exit.callback(termios.tcsetattr, self._keyboard, termios.TCSAFLUSH, before)
            tty.setcbreak(self._keyboard)
            mode = termios.tcgetattr(self._keyboard)
            # Ctrl-S and Ctrl-Z would stop a recording along with the screen.
            mode[tty.IFLAG] &= ~termios.IXON
            mode[tty.CC][termios.VSUSP] = b"\0"
            termios.tcsetattr(self._keyboard, termios.TCSANOW, mode)
        self._exit.enter_context(self._live)
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(OSError, termios.error):  # the SSH connection may be gone
            self._exit.close()

    def keys(self) -> str:
        """What was typed since the last call. Tab turns the page of channels."""
        if self._keyboard is None or not select.select([self._keyboard], [], [], 0)[0]:
            return ""
        typed = os.read(self._keyboard, 1024).decode(errors="ignore")
        typed = typed.partition("\x1b")[0]  # an arrow or function key ends in letters and digits
        self._page += typed.count("\t")
        self._draw_at = 0.0
        return typed.replace("\t", "")

    def draw(self, at_once: bool = False) -> None:
        if time.monotonic() < self._draw_at and not at_once:
            return
        size = self._console.size
        text = as_text(self._layout(size.width, size.height, self._page), self._console)
        if (size, text) != self._drawn:
            self._drawn = size, text
            self._live.update(text, refresh=True)
        self._draw_at = time.monotonic() + DRAW_EVERY_S

    def ring(self) -> None:
        self._console.bell()


def is_screen(stream: TextIO) -> bool:
    return stream.isatty() and not Console(file=stream).is_dumb_terminal
