"""Labels and sample names: where they come from, and one spelling for each."""

import re
from collections.abc import Callable
from pathlib import Path

from enose.core.frame import AIR
from enose.formats.faults import BadLog, shown
from enose.formats.names import checked, from_cell
from enose.formats.options import LogOptions
from enose.formats.recording import UNLABELLED
from enose.formats.table.columns import Columns
from enose.formats.table.layout import Layout

MAX_LABELS = 1_000
MAX_SAMPLES = 10_000
OWN_NAME = "*"  # in a label map: the label of the log as a whole
# PCnose+ flags the baseline purge with 1 and the sample draw with 3.
_PCNOSE_MAP = (("1", AIR), ("3", OWN_NAME))


class Spellings:
    """Numbers names as they come. Names that differ only in case or spaces are one."""

    def __init__(self, noun: str, limit: int, note: Callable[[str], None]) -> None:
        self.names: list[str] = []
        self._indexes: dict[str, int] = {}
        self._noun, self._limit, self._note = noun, limit, note

    def index(self, text: str) -> int:
        """Raises ValueError."""
        name = checked(text)
        if not name:
            return UNLABELLED
        key = name.casefold()
        if key not in self._indexes:
            if len(self.names) == self._limit:
                raise ValueError(
                    f"over {self._limit:,} different {self._noun}s; is this the right column?"
                )
            self._indexes[key] = len(self.names)
            self.names.append(AIR if key == AIR and self._noun == "label" else name)
        index = self._indexes[key]
        if self.names[index] != name:
            self._note(f"read the {self._noun} {shown(name)} as {shown(self.names[index])}")
        return index

    def respell(self, names: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(self.names[self.index(name)] for name in names)


class Labeller:
    """Gives each row its label: that of its cell in `column` or, with no column, the log's."""

    def __init__(
        self,
        path: Path,
        layout: Layout,
        columns: Columns,
        options: LogOptions,
        note: Callable[[str], None],
    ) -> None:
        self.column = columns.label
        self._note = note
        self._whole = options.label
        pairs = options.label_map
        if self.column is None and columns.phase is not None:
            if not pairs and "pcnose" in layout.title.casefold():
                pairs = _PCNOSE_MAP
                note("took PCnose+'s Flag 1 for air and 3 for the odor; --label-map changes that")
            if pairs:
                self.column = columns.phase
            else:
                note(
                    f"--label-map VALUE=LABEL,... makes labels of {layout.describe(columns.phase)}"
                )
        if pairs and self.column is None:
            raise BadLog("--label-map needs a column; name it with --label-column")
        wants_name = any(label == OWN_NAME for _, label in pairs)
        if options.label is not None and not wants_name:
            if pairs:
                raise BadLog("say which value gets --label, as in --label-map '1=air,3=*'")
            self.column = None
        elif options.label is None and (wants_name or self.column is None):
            # Under an unmapped phase column, only some of the rows are the odor.
            if wants_name or columns.phase is None or options.label_from:
                self._whole = _label_in_path(path, options.label_from)
            if self._whole:
                note("took the label from the file's or folder's name; --label-from changes that")
            elif options.label_from != "none":
                note("names no odor; to train, give --label, --label-column or --label-from")
        self._map = {_key(value): label for value, label in pairs}
        self._unseen = {_key(value): value for value, _ in options.label_map}

    def label(self, cell: str) -> str:
        if self.column is None:
            return self._whole or ""
        if not self._map:
            return from_cell(cell)
        self._unseen.pop(_key(cell), None)
        label = self._map.get(_key(cell), "")
        return self._whole or "" if label == OWN_NAME else label

    def finish(self) -> None:
        for value in self._unseen.values():
            self._note(f"no row has the value {shown(value)} of --label-map")


def _key(cell: str) -> str:
    """A cell in any case, and 3.0 as 3."""
    return re.sub(r"^(-?\d+)[.,]0*$", r"\1", from_cell(cell).casefold())


def _label_in_path(path: Path, source: str | None) -> str | None:
    folder = path.absolute().parent.resolve().name
    stem, _, rest = path.name.partition(".")
    name = re.sub(r"[-_ ]+\d+$", "", stem)
    if source is not None:
        return {"file": name, "folder": folder}.get(source)
    if name.casefold() == folder.casefold():  # mint/mint-1.csv
        return folder
    # LABEL.ID.csv, as Edge Impulse names its files
    return stem if re.match(r"(json\.|csv\.)?(?=[a-z]*\d)[a-z\d]{6,}\.", rest) else None
