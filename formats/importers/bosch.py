"""The .bmerawdata of Bosch's BME688 and BME690 kits: JSON, with a row per chip and heater step.

It is not decoded whole. A file reaches 311 MB, and a power cut leaves its brackets open.
"""

import re
from collections.abc import Iterator
from itertools import chain

import msgspec

from enose.formats.faults import BadLog
from enose.formats.importers.table import Table, named_table
from enose.formats.source import Source
from enose.formats.table.blocks import Row

LABEL_SUFFIX = ".bmelabelinfo"
MAX_LABEL_BYTES = 1 << 20
_FORM = re.compile(r'\s*\{\s*"(config(Header|Body)|rawData(Header|Body))"')
_KEY = re.compile(r'"key"\s*:\s*"(\w+)"')
_BLOCK = re.compile(r'"dataBlock"\s*:\s*\[')
_COLUMNS = re.compile(r'"dataColumns"[^\]]*+\]')
_ROW = re.compile(r"\[([^\[\]]*+)\]")
_NEEDED = ("timestamp_since_poweron", "resistance_gassensor", "heater_profile_step_index")
_CLIMATE = {"temperature": "temperature", "relative_humidity": "humidity", "pressure": "pressure"}
_GIVEN_BY_THE_KIT = re.compile(r"(Specimen|Button) [\d+]+|Standard label .*|")


class _Label(msgspec.Struct, rename="camel"):
    label_tag: int
    label_name: str = ""
    label_description: str = ""


class _LabelFile(msgspec.Struct, rename="camel"):
    label_information: list[_Label]


def read(source: Source) -> Table | None:
    if not _FORM.match(source.head):
        return None
    text = source.read()
    while not (_BLOCK.search(text) and _COLUMNS.search(text)) and (more := source.read()):
        text += more
    block, keys = _BLOCK.search(text), _KEY.findall(text)
    if not block or not set(_NEEDED) <= set(keys):
        raise BadLog(f"a Bosch file with no dataBlock of {', '.join(_NEEDED)}; is it raw data?")
    labels = _labels(source) if "label_tag" in keys else None
    kept = {"heater_profile_step_index": "heater step", "sensor_index": "chip", **_CLIMATE}
    kept["label_tag"] = "label_tag" if labels is None else "label"
    if source.options.label_from in ("file", "folder") and labels is not None:
        del kept["label_tag"]
    kept = {key: name for key, name in kept.items() if key in keys}

    def rows() -> Iterator[Row]:
        start_ms = None
        for cells in _cells(source, text[block.end() :], len(keys)):
            row = dict(zip(keys, cells, strict=True))
            try:
                time_ms = float(row["timestamp_since_poweron"])
                if start_ms is None:  # the real-time clock has whole seconds, or 0 if it is unset
                    clock_s = float(row.get("real_time_clock", "0").replace("null", "0"))
                    start_ms = clock_s * 1000 - time_ms if clock_s else 0.0
                # Errors are negative, but may be written unsigned. Warnings are positive.
                failed = not 0 <= float(row.get("error_code", "0").replace("null", "0")) < 2**31
            except ValueError:
                source.note("skipped the heater steps that have no time")
                continue
            if labels is not None:
                tag = row["label_tag"]
                row["label_tag"] = "" if tag in ("0", "null") else labels.get(tag, f"tag {tag}")
            ohms = "" if failed else row["resistance_gassensor"]
            yield Row(0, [repr((start_ms + time_ms) / 1000), ohms, *map(row.__getitem__, kept)])

    names = ["time", "gas resistance", *kept.values()]
    return named_table(names, rows(), spare=set(_CLIMATE.values()), restarts=True)


def _cells(source: Source, text: str, width: int) -> Iterator[list[str]]:
    rest = ""
    for piece in chain([text], iter(source.read, "")):
        data, closed, _ = (rest + "".join(piece.split())).partition("]]")
        if data.startswith("]"):
            return
        data, bracket, rest = (data + closed[:1]).rpartition("]")
        for row in _ROW.findall(data + bracket):
            if len(cells := row.split(",")) == width:
                source.found_data()
                yield cells
            else:
                source.note(f"skipped the rows that do not have {width} cells")
        if closed:
            return
        rest = rest[-4096:]
    source.note("the file is cut short, as by a power cut; read its whole rows")


def _labels(source: Source) -> dict[str, str] | None:
    """By tag. An edit is appended, so a tag's last entry counts."""
    name = source.path.name.removesuffix(".gz").rpartition(".")[0] + LABEL_SUFFIX
    path = source.path.with_name(name)
    if not path.is_file():
        source.note(f"found no {LABEL_SUFFIX} file of the same name to name the tags")
        return None
    try:
        with path.open(encoding="utf-8-sig") as file:
            entries = msgspec.json.decode(file.read(MAX_LABEL_BYTES), type=_LabelFile)
    except (ValueError, msgspec.DecodeError, RecursionError) as error:
        raise BadLog(f"{name} is damaged ({error}); mend it, or move it away") from None
    source.note(
        f"took the labels from its {LABEL_SUFFIX} file; --label or --label-map gives others"
    )
    return {str(entry.label_tag): _name(entry) for entry in entries.label_information}


def _name(label: _Label) -> str:
    """People leave the kit's `Specimen 1001`, and type the odor into the description."""
    texts = (label.label_name, label.label_description)
    return next((text for text in texts if not _GIVEN_BY_THE_KIT.fullmatch(text)), texts[0])
