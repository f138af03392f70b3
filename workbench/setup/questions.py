"""What `enose setup` says and asks. Each question has a default, for when nobody is asked."""

import sys
from collections.abc import Callable, Sequence
from typing import TypeVar

from enose.client.text import printable
from enose.core.errors import UserError
from enose.core.names import listed
from enose.drivers.i2c.ads1115 import Ads1115Config
from enose.workbench.setup.boards import LEFT_OUT, Board, channels_of

T = TypeVar("T")
UNWIRED = "open"


def say(text: str) -> None:
    print(printable(text), flush=True)


class Questions:
    def __init__(self, asking: bool) -> None:
        self.asking = asking

    def confirm(self, question: str, default: bool = True) -> bool:
        def parse(answer: str) -> bool:
            if answer.casefold() not in ("y", "yes", "n", "no"):
                raise ValueError("answer y or n")
            return answer[0] in "yY"

        return self._ask(f"{question} [{'Y/n' if default else 'y/N'}]", parse, default)

    def describe(
        self, board: Board, faults: dict[str, str], others: Sequence[Board]
    ) -> Board | None:
        """The new board with the owner's names and resistors, or None if it is not wanted."""
        place = ", ".join(board.config.places)
        if not self.confirm(f"Use the {board.part} on {place}?"):
            return None
        unwired = [faults.get(channel) == UNWIRED for channel in board.config.channels]
        board = board.beside(others)
        if not hasattr(board.config, "columns") and not hasattr(board.config, "inputs"):
            return board  # the chip says what its channels are
        names = list(board.config.channels)
        if hasattr(board.config, "inputs") and not all(unwired):
            names = [LEFT_OUT if out else name for name, out in zip(names, unwired, strict=True)]

        def rename(answer: str) -> Board:
            words = [word.strip() for word in answer.split("," if "," in answer else None)]
            if twice := [word for word in words if word.casefold() in channels_of(others)]:
                raise ValueError(f"another device has {listed(twice)}")
            if not all(map(str.isprintable, words)):
                raise ValueError("a name has an invisible character")
            return board.renamed(words)

        question = f"  Its channels, with {LEFT_OUT} to leave one out [{', '.join(names)}]:"
        board = self._ask(question, rename, board.renamed(names))
        if isinstance(config := board.config, Ads1115Config):
            board = self._number(
                board, "load_ohms", "Each load resistor, in ohms", config.load_ohms
            )
            question = "The share of its voltage that reaches the input"
            board = self._number(board, "input_ratio", question, config.input_ratio)
        return board

    def _number(self, board: Board, key: str, question: str, default: object) -> Board:
        def change(answer: str) -> Board:
            try:
                number = float(answer.casefold().replace("k", "e3").replace(" ", ""))
                return board.changed(**{key: int(number) if number.is_integer() else number})
            except ValueError:
                raise ValueError("give a number above 0, such as 0.5 or 20k") from None

        return self._ask(f"  {question} [{default:g}]:", change, change(str(default)))

    def _ask(self, question: str, parse: Callable[[str], T], default: T) -> T:
        while self.asking:
            try:
                answer = input(f"{printable(question)} ").strip()
                return parse(answer) if answer else default
            except ValueError as error:
                say(f"  Try again: {error}.")
            except EOFError:
                print()
                if sys.stdin.isatty():
                    raise UserError("stopped, and nothing has changed.") from None
                self.asking = False
        return default
