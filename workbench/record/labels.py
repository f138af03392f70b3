"""Where the recorder's labels come from: a flag, or the keyboard. The guide has its own file."""

import math
from collections.abc import Callable, Sequence

from enose.core.frame import AIR
from enose.formats.names import checked
from enose.workbench.record.rest import Response, Trend, Values

Say = Callable[[str], None]
REST_WINDOW_S = 10.0
MAX_KEYS = 9


def label_of(text: str) -> str:
    """Raises ValueError."""
    name = checked(text)
    return AIR if name.casefold() == AIR else name


class Labels:
    """One label, or none, for every row. The others decide row by row."""

    follows_user = False  # if so, a frame that arrives late says nothing of what the user does now
    done = False
    failed = False
    typing = False
    cues = 0  # counts the times that the user has had to act

    def __init__(self, label: str = "") -> None:
        self._label = label

    def step(self, time_s: float, values: Values) -> str:
        """The label of this frame."""
        return self._label

    def tick(self) -> None:
        """Called several times a second, with frames or without."""

    def interrupt(self) -> None:
        """Frames have stopped, or cannot be trusted."""

    def press(self, key: str) -> None:
        """A key other than q and Tab."""

    def finish(self) -> None:
        """The recording ends, for whatever reason."""

    def prompt(self) -> tuple[str, str, str]:
        """A headline, its colour, and a line of detail."""
        return f"Recording {self._label or 'with no label'}", "blue", ""

    def keys(self) -> str:
        return "q quit"


class KeyLabels(Labels):
    """An odor's label starts at its key. Air's waits until the sensors are at rest."""

    follows_user = True

    def __init__(self, odors: Sequence[str], say: Say, window_s: float = REST_WINDOW_S) -> None:
        super().__init__()
        self._odors, self._say = list(odors), say
        self._trend = Trend(window_s)
        self._response: Response | None = None
        self._usual: dict[str, float] = {}
        self._at_rest = False
        self._time_s = -math.inf
        self._typed = ""

    def step(self, time_s: float, values: Values) -> str:
        self._time_s = time_s
        if self._trend.add(time_s, values):
            if self._response:
                self._response.follow(time_s)
            if self._label == AIR:
                self._judge_air()
        return "" if self._label == AIR and not self._at_rest else self._label

    def _judge_air(self) -> None:
        response = self._response
        if not self._at_rest:
            if response.recovered() if response else self._trend.steady():
                self._rest()
        elif response and response.disturbed(self._usual):
            self._at_rest = False
            self._say("The sensors moved, so the label air is off until they are back.")

    def _rest(self) -> None:
        if self._response and self._response.peaks:
            self._usual = self._response.peaks
        self._at_rest, self._response = True, Response(self._trend, self._time_s)

    def interrupt(self) -> None:
        self._trend.clear()
        self._at_rest = False
        if self._label not in ("", AIR):
            self._say(f"The label {self._label} is off. Press its key again to go on.")
            self._label = ""

    def press(self, key: str) -> None:
        if self.typing:
            self._type(key)
        elif key == "n" and len(self._odors) < MAX_KEYS:
            self.typing, self._typed = True, ""
        elif key == "a" and self._label == AIR and not self._at_rest and self._trend.full:
            self._rest()
        elif key in "a ":
            self._choose(AIR if key == "a" else "")
        elif key in "123456789"[: len(self._odors)]:
            self._choose(self._odors[int(key) - 1])

    def _choose(self, label: str) -> None:
        if label == self._label:
            return
        self.finish()
        if label not in ("", AIR):
            if self._at_rest:
                self._response = Response(self._trend, self._time_s)
            else:
                self._say(f"No air came just before {label}. It trains better after air: press a.")
        self._label, self._at_rest = label, False

    def finish(self) -> None:
        if self._label not in ("", AIR) and self._response and not self._response.peaks:
            self._say(f"{self._label} gave no response. Its rows keep the label that you gave.")

    def _type(self, key: str) -> None:
        if key in "\r\n":
            self.typing = False
            try:
                name = label_of(self._typed)
            except ValueError as error:
                self._say(str(error))
                return
            if name.casefold() not in ("", AIR, *(odor.casefold() for odor in self._odors)):
                self._odors.append(name)
        elif key in "\b\x7f":
            self._typed = self._typed[:-1]
        elif key.isprintable():
            self._typed += key

    def prompt(self) -> tuple[str, str, str]:
        odors = "   ".join(f"{key} {odor}" for key, odor in enumerate(self._odors, 1))
        if self.typing:
            return f"Name of the odor: {self._typed}_", "blue", "Enter gives it a number key."
        if self._label == AIR and not self._at_rest:
            return "Waiting for rest (a again: this is rest)", "yellow", odors
        if not self._label:
            return "No label. Press a once the air is clean", "blue", odors
        return f"Recording {self._label}", "green" if self._label == AIR else "magenta", odors

    def keys(self) -> str:
        return "a air   1-9 odor   space no label   n name an odor   q quit"
