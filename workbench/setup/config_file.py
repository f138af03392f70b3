"""Rewriting the configuration. What stays is written as it was typed, less its comments."""

import os
import shutil
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml

from enose.core.atomic import atomic_write
from enose.core.errors import UserError
from enose.core.replacing import free_name
from enose.daemon.config import Config, load_config
from enose.daemon.config.typed_yaml import Document
from enose.workbench.setup.boards import Board

HEADING = "# Written by `enose setup`. docs/configuration.md and docs/devices.md list the keys.\n"


class ConfigFile:
    def __init__(self, path: Path, defaults: dict[str, str]) -> None:
        """`defaults` are the keys beside `devices`, if the file is new or cannot be read."""
        self.path = path
        self.config: Config | None = None
        self.mistake = ""
        self.boards: list[Board] = []
        self._keys: dict[str, Any] = defaults
        if not path.exists():
            return
        if not path.is_file():
            raise UserError(f"{path} is not a file. Name one with --config.")
        try:
            self.config = load_config(path)
        except UserError as error:
            self.mistake = str(error)
            return
        self._keys = _entries(Document(path).parse())
        nodes = self._keys.pop("devices").value
        self.boards = list(map(Board, map(_entries, nodes), self.config.devices))

    def text(self, boards: Sequence[Board]) -> str:
        document = self._keys | {"devices": [_in_hexadecimal(board.keys) for board in boards]}
        options: dict[str, Any] = {"sort_keys": False, "allow_unicode": True, "width": sys.maxsize}
        return str(yaml.dump(document, Dumper=_Dumper, **options))

    def write(self, boards: Sequence[Board]) -> Path | None:
        """Returns where the old file is now, if there was one."""
        kept = None
        with atomic_write(self.path) as file:
            file.write((HEADING + self.text(boards)).encode())
            file.flush()
            load_config(file.name)
            if self.path.exists():
                kept = Path(shutil.copy2(self.path, free_name(self.path, "old")))
                with suppress(PermissionError):  # the daemon may read it through its group
                    os.fchown(file.fileno(), self.path.stat().st_uid, self.path.stat().st_gid)
        return kept


def _entries(node: yaml.Node) -> dict[str, Any]:
    return {key.value: value for key, value in node.value}


def _in_hexadecimal(keys: dict[str, Any]) -> dict[str, Any]:
    def shown(value: object) -> object:
        if isinstance(value, list):
            return list(map(shown, value))
        if isinstance(value, int):
            return yaml.ScalarNode("", f"{value:#04x}")
        return value

    return {key: shown(value) if "address" in key else value for key, value in keys.items()}


class _Dumper(yaml.SafeDumper):
    def represent_data(self, data: Any) -> yaml.Node:
        if isinstance(data, yaml.ScalarNode):
            # With the tag that its text implies, it stays without quotes if it had none.
            tag = self.resolve(yaml.ScalarNode, data.value, (not data.style, False))
            return yaml.ScalarNode(tag, data.value, style=data.style)
        if isinstance(data, yaml.SequenceNode):
            items = list(map(self.represent_data, data.value))
            return yaml.SequenceNode(data.tag, items, flow_style=data.flow_style)
        if isinstance(data, yaml.MappingNode):
            data = _entries(data)
        node: yaml.Node = super().represent_data(data)
        if isinstance(node, yaml.SequenceNode):
            node.flow_style = all(isinstance(item, yaml.ScalarNode) for item in node.value)
        return node

    def ignore_aliases(self, data: Any) -> bool:
        return True

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, indentless=False)
