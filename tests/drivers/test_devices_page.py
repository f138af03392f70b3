import re
from pathlib import Path

import pytest
import yaml
from rigs import device

from enose.drivers.lines.format import LineParser
from enose.drivers.registry import DRIVERS

PAGE = (Path(__file__).parents[2] / "docs/devices.md").read_text(encoding="utf-8")
RECIPES = re.findall(r"`([^`]+)` \| `(\{.+\})` \|", PAGE)
FIRST_VALUES = [1710, 141, 10432.5, 10432.5, 10432.5]


@pytest.mark.parametrize(("recipe", "first"), list(zip(RECIPES, FIRST_VALUES, strict=True)))
def test_each_recipe_reads_its_line(recipe, first):
    line, keys = recipe
    config = device("serial", port="port", **yaml.safe_load(keys))
    values, _ = LineParser(config).parse(line.replace("…", ";".join("5" * 62)).encode())
    assert (values[0], len(values)) == (first, len(config.channels))


def test_every_key_is_documented():
    keys = {key for config in DRIVERS.values() for key in config.__struct_fields__}
    assert {key for key in keys if f"`{key}`" not in PAGE} == set()
