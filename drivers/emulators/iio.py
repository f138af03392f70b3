"""An ADC as the kernel's IIO shows it, in a tree of plain files."""

import itertools
import shutil
from collections.abc import Sequence
from pathlib import Path


class EmulatedIioAdc:
    """Give its `root` as a device's `path`. ADCs with the same `sysfs` are on one machine.

    With no `scale`, that file fails on reading, as it does under the Pi's overlays.
    """

    def __init__(
        self,
        sysfs: Path,
        counts: Sequence[int],
        *,
        part: str = "mcp3008",
        place: str = "spi0.0",
        scale: float | None = None,
    ) -> None:
        self.root = sysfs / "bus/iio/devices"
        self.folder = self._parent = sysfs / "devices" / place
        self._counts, self._part, self._scale = counts, part, scale

    def plug(self) -> None:
        """It takes the first free number."""
        self.root.mkdir(parents=True, exist_ok=True)
        links = (self.root / f"iio:device{number}" for number in itertools.count())
        link = next(link for link in links if not link.exists())
        self.folder = self._parent / link.name
        self.folder.mkdir(parents=True)
        (self.folder / "name").write_text(f"{self._part}\n")
        (self.folder / "in_voltage0-voltage1_raw").write_text("0\n")
        if self._scale:
            (self.folder / "in_voltage_scale").write_text(f"{self._scale:.9f}\n")
        else:
            (self.folder / "in_voltage_scale").mkdir()
        self.set(self._counts)
        link.symlink_to(self.folder)

    def unplug(self) -> None:
        (self.root / self.folder.name).unlink()
        shutil.rmtree(self._parent)

    def set(self, counts: Sequence[int]) -> None:
        self._counts = counts
        for number, count in enumerate(counts):
            (self.folder / "draft").write_text(f"{count}\n")
            (self.folder / "draft").replace(self.folder / f"in_voltage{number}_raw")
