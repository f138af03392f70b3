"""Reading a YAML file into a msgspec type, with errors that name their line.

Scalars follow YAML 1.2, so `NO` is text and `1e4` a number. Where the type wants something else,
such as text for a channel called `1`, the scalar is read again as that.
"""

import difflib
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import yaml

from enose.daemon.errors import ConfigError

T = TypeVar("T")

MAX_BYTES = 256 * 1024
MAX_DEPTH = 12
MAX_VALUES = 20_000  # counted after aliases are expanded

_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)  # only libyaml allows a tab after a colon
_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}
_SWITCHES = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_DECIMAL = re.compile(r"[-+]?(\d[\d_]*\.?\d*|\.\d+)(e[-+]?\d+)?", re.IGNORECASE)

# msgspec tells what is wrong only in words. tests/daemon/test_config.py pins each of these.
_PLACE = " - at `"
_WRONG_TYPE = re.compile(r"Expected `([^`]*)`, got")
_UNKNOWN_KEY = re.compile(r"Object contains unknown field `(.*)`", re.DOTALL)
_MISSING_KEY = re.compile(r"Object missing required field (`.*`)")
_NO_CHOICE = re.compile(r"Invalid (?:enum )?value (.*)", re.DOTALL)
_TYPE_NAMES = {
    "str": "text",
    "int": "a whole number",
    "float": "a number",
    "bool": "true or false",
    "array": "a list",
    "object": "keys with values",
    "null": "nothing",
}


@dataclass
class _Place:
    line: int
    text: str | None = None  # a scalar as it was written
    holder: Any = None  # the dict or list that has the value
    key: str | int = ""


@dataclass
class Document:
    """A parsed file. Places are msgspec's paths, such as `$.devices[0].port`."""

    path: Path
    page: str = "docs/configuration.md"  # that lists the keys
    _places: dict[str, _Place] = field(default_factory=dict)
    _values: int = 0

    def load(self, kind: type[T], keys: list[str], choices: Sequence[str] = ()) -> T:
        """`keys` and `choices` are what a misspelt key or value may have meant."""
        data = self._build(self.parse(), "$", _Place(1), depth=0)
        reread: set[str] = set()
        while True:
            try:
                return msgspec.convert(data, kind)
            except msgspec.ValidationError as error:
                problem, found, where = str(error).rpartition(_PLACE)
                problem, where = (problem, where[:-1]) if found else (where, "$")
                if where in reread or not self._reread(where, problem):
                    raise self._explained(where, problem, keys, choices) from None
                reread.add(where)

    def error(self, where: str, problem: str) -> ConfigError:
        """An error at this place or, if the file leaves it out, at the one around it."""
        known = where
        while known not in self._places:
            known = known[: max(known.rfind("."), known.rfind("["), 1)]
        name = f"{where[2:]}: " if where != "$" else ""
        return self._at(self._places[known].line, name + problem)

    def _at(self, line: int, problem: str) -> ConfigError:
        shown = "".join(c if c.isprintable() else repr(c)[1:-1] for c in problem[:400])
        return ConfigError(f"{self.path}, line {line}: {shown}")

    def parse(self) -> yaml.Node:
        try:
            with self.path.open("rb") as file:
                source = file.read(MAX_BYTES + 1)
        except OSError as error:
            raise ConfigError(f"cannot read {self.path}: {error.strerror}.") from None
        if len(source) > MAX_BYTES:
            raise ConfigError(f"{self.path} is over {MAX_BYTES // 1024} KB. Is it the right file?")
        try:
            depth = 0  # checked on the flat events, because composing recurses
            for event in yaml.parse(source, _LOADER):
                depth += isinstance(event, yaml.CollectionStartEvent)
                depth -= isinstance(event, yaml.CollectionEndEvent)
                line = event.start_mark.line + 1 if event.start_mark else 1
                self._check_depth(depth, line)
                if getattr(event, "tag", None):  # `poll: !R` would otherwise be no command at all
                    raise self._at(line, "put quotes around text that starts with `!`.")
            root: yaml.Node | None = yaml.compose(source, _LOADER)
        except yaml.reader.ReaderError as error:
            line = source.count(b"\n", 0, error.position) + 1
            raise self._at(line, "this is not plain text. Save the file as UTF-8.") from None
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line if error.problem_mark else 0
            text = b"".join(source.splitlines()[line : line + 1])
            if re.match(rb" *\t", text):
                raise self._at(line + 1, "YAML allows no tab here. Indent with spaces.") from None
            start = error.context_mark.line + 1 if error.context_mark else line + 1
            context = f" ({error.context} from line {start})" if error.context else ""
            advice = "Check the indentation, brackets, quotes and the space after each colon."
            raise self._at(line + 1, f"{error.problem}{context}. {advice}") from None
        if root is None:
            raise ConfigError(f"{self.path} is empty. {self.page} lists the keys.")
        return root

    def _check_depth(self, depth: int, line: int) -> None:
        if depth > MAX_DEPTH:
            raise self._at(line, f"this is nested more than {MAX_DEPTH} deep.")

    def _build(self, node: yaml.Node, where: str, place: _Place, depth: int) -> Any:
        self._check_depth(depth, place.line)
        self._count(place.line)
        self._places[where] = place
        if isinstance(node, yaml.ScalarNode):
            place.text = node.value
            return node.value if node.style else _plain(node.value)
        if isinstance(node, yaml.SequenceNode):
            items: list[Any] = []
            for index, item in enumerate(node.value):
                inner = _Place(item.start_mark.line + 1, holder=items, key=index)
                items.append(self._build(item, f"{where}[{index}]", inner, depth + 1))
            return items
        mapping: dict[str, Any] = {}
        for key, (line, value) in self._entries(node, depth).items():
            inner = _Place(line, holder=mapping, key=key)
            mapping[key] = self._build(value, f"{where}.{key}", inner, depth + 1)
        return mapping

    def _count(self, line: int) -> None:
        self._values += 1
        if self._values > MAX_VALUES:
            raise self._at(line, f"the file has over {MAX_VALUES:,} values, counting aliases.")

    def _entries(self, node: yaml.Node, depth: int) -> dict[str, tuple[int, yaml.Node]]:
        """A mapping's line and value by key, over those that it merges in with `<<`."""
        self._check_depth(depth, node.start_mark.line + 1)
        entries: dict[str, tuple[int, yaml.Node]] = {}
        for key, value in node.value:
            line = key.start_mark.line + 1
            self._count(line)
            if not isinstance(key, yaml.ScalarNode):
                raise self._at(line, "a key must be a word.")
            if key.value in entries:
                first = entries[key.value][0]
                raise self._at(line, f"`{key.value}` is already on line {first}. Keep one.")
            entries[key.value] = line, value
        if "<<" in entries:
            line, merged = entries.pop("<<")
            for other in merged.value if isinstance(merged, yaml.SequenceNode) else [merged]:
                self._count(line)
                if not isinstance(other, yaml.MappingNode):
                    raise self._at(line, "`<<` takes an alias of keys with values.")
                entries = self._entries(other, depth + 1) | entries
        return entries

    def _reread(self, where: str, problem: str) -> bool:
        """Read a scalar as the type that was expected of it, if it can be."""
        place = self._places.get(where)
        expected = _WRONG_TYPE.match(problem)
        if not (expected and place and place.text and place.holder is not None):
            return False
        kinds, value = expected[1].split(" | "), _plain(place.text)
        if "bool" in kinds and place.text.lower() in _SWITCHES:
            value = _SWITCHES[place.text.lower()]
        elif "int" in kinds and isinstance(value, float) and value.is_integer():
            value = int(value)
        elif "str" in kinds and value is not None:
            value = place.text
        place.holder[place.key] = value
        return True

    def _explained(
        self, where: str, problem: str, keys: list[str], choices: Sequence[str]
    ) -> ConfigError:
        if unknown := _UNKNOWN_KEY.fullmatch(problem):
            key = unknown[1]
            advice = _suggestion(key, keys) or f"{self.page} lists the keys."
            if key in keys:
                advice = "It does not belong here: check its indentation and the `driver`."
            return self.error(f"{where}.{key}", f"unknown key. {advice}")
        if missing := _MISSING_KEY.fullmatch(problem):
            return self.error(where, f"the key {missing[1]} is missing.")
        if wrong := _NO_CHOICE.fullmatch(problem):
            advice = (
                _suggestion(wrong[1].strip("'"), choices) or "docs/devices.md lists the choices."
            )
            return self.error(where, f"invalid value {wrong[1]}. {advice}")
        if named := re.match(r"`(\w+)`", problem):  # a check across keys starts with the faulty one
            line = self._places.get(f"{where}.{named[1]}", self._places[where]).line
            return self._at(line, f"{where[2:]}: {problem}.".removeprefix(": "))
        place = self._places.get(where)
        if problem.startswith("Expected"):
            problem = re.sub(r"`([\w |]+)`", _type_names, problem.replace(" | null", ""))
            problem = problem.replace("NoneType", "nothing")
            if place and place.text:
                problem = f"{problem.partition(', got')[0]}, got {place.text[:60]!r}"
        return self.error(where, f"{problem[0].lower()}{problem[1:]}.")


def _suggestion(word: str, known: Sequence[str]) -> str:
    close = sorted(difflib.get_close_matches(word.lower(), known, 2))
    return f"Did you mean `{'` or `'.join(close)}`?" if close else ""


def _type_names(match: re.Match[str]) -> str:
    return " or ".join(_TYPE_NAMES.get(name, name) for name in match[1].split(" | "))


def _plain(text: str) -> Any:
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    if len(text) <= 40:
        with suppress(ValueError):
            return int(text, 16 if text.lower().startswith("0x") else 10)
        with suppress(ValueError):
            if _DECIMAL.fullmatch(text):
                return float(text)
    return text
