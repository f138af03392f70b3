"""A trained model and its file."""

import hashlib
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Annotated

import msgspec
import numpy as np

from enose.core.atomic import atomic_write
from enose.core.errors import UserError
from enose.core.frame import AIR, is_context
from enose.core.limits import MAX_CHANNELS, MAX_CLASSES
from enose.core.names import listed, match_channels
from enose.formats.recording import Recording
from enose.models.kernel.layout import SCALE_NAMES
from enose.models.migration import from_format_1
from enose.models.ranking import ChannelRank, ChannelTrial
from enose.models.sniff.model import SniffModel
from enose.models.standards import Standards
from enose.models.weights import Array, Preprocessing, Responses, Weights

FORMAT_VERSION = 2
MAX_MODEL_BYTES = 256 * 2**20
_SNIFF = "sniff_"


class Calibration(msgspec.Struct, frozen=True):
    """One move to another unit. Logs are named by their fingerprints."""

    earlier_logs: tuple[str, ...]
    logs: tuple[str, ...]
    channels: dict[str, tuple[float, float, float, float, float]]  # as in transfer.Transfer


class Facts(msgspec.Struct, frozen=True):
    channels: Annotated[tuple[str, ...], msgspec.Meta(min_length=1, max_length=MAX_CHANNELS)]
    classes: Annotated[tuple[str, ...], msgspec.Meta(min_length=2, max_length=MAX_CLASSES)]
    ranking: list[ChannelRank]  # best first
    trials: list[ChannelTrial]
    accuracy: float  # from 0 to 1, on held-out rows
    held_out_by: str
    frames: int
    logs: tuple[str, ...] = ()  # a fingerprint of each training log
    doubts: tuple[str, ...] = ()  # why the accuracy cannot be trusted
    confusion: list[list[int]] = []  # held-out frames of each class, by the class that was said
    calibrations: tuple[Calibration, ...] = ()

    def __post_init__(self) -> None:
        for names in (self.classes, [name.casefold() for name in self.channels]):
            if len(set(names)) < len(names):
                raise ValueError("a class or channel is named twice")


@dataclass(frozen=True, eq=False)
class Model:
    facts: Facts
    weights: Weights
    sniff: SniffModel | None = None
    standards: Standards | None = None
    trained_layer: Array | None = None  # the first one as trained, once a calibration has mixed it

    mask_columns = SCALE_NAMES

    @classmethod
    def untrained(cls, channels: Sequence[str]) -> "Model":
        """One that knows no odor. A `Nose` with it detects, and its state is `untrained`."""
        gases = np.flatnonzero([not is_context(name) for name in channels])
        weights = Weights(Preprocessing.untrained(gases), Responses.unknown(len(gases)))
        return cls(Facts(tuple(channels), (), [], [], 0.0, "", 0), weights)

    @property
    def projection(self) -> str:
        classifier = self.weights.classifier
        return "layers" if classifier and classifier.layers else "linear"

    @property
    def channels(self) -> tuple[str, ...]:
        return self.facts.channels

    @property
    def classes(self) -> tuple[str, ...]:
        return self.facts.classes

    @property
    def ranking(self) -> list[ChannelRank]:
        return self.facts.ranking

    @property
    def air(self) -> int:
        """The index of the clean class, or -1."""
        return self.classes.index(AIR) if AIR in self.classes else -1

    @cached_property
    def used(self) -> tuple[str, ...]:
        """The channels that must be present."""
        names = {self.channels[index] for index in self.weights.preprocessing.source}
        names.update(self.sniff.used if self.sniff else ())
        return tuple(name for name in self.channels if name in names)

    @property
    def mask(self) -> Array:
        """Channels × `mask_columns`: the variables that the per-frame model reads."""
        before = self.weights.preprocessing
        mask = np.zeros((len(self.channels), len(SCALE_NAMES)), bool)
        mask[before.source[: before.gases]] = before.gain.T != 0
        return mask

    @cached_property
    def digest(self) -> str:
        return _digest(self._arrays())

    def columns(self, source_channels: Sequence[str], source_name: str) -> list[int]:
        """Where each of the model's channels is in a source; -1 for an unused one that is not."""
        columns, absent = match_channels(self.channels, source_channels, self.used)
        if absent:
            raise UserError(
                f"{source_name} lacks the model's channels {listed(absent)}; it has "
                f"{listed(source_channels)}.\nRename its channels, or train a model on this board."
            )
        return columns

    def align(self, recording: Recording) -> Array:
        """The recording's values in the order of `channels`."""
        columns = np.array(self.columns(recording.channels, recording.name))
        values = recording.values.take(columns, axis=1)
        values[:, columns < 0] = np.nan
        return values

    def _arrays(self) -> dict[str, Array]:
        sniff = self.sniff.to_arrays() if self.sniff else {}
        return {
            "enose_format": np.array(FORMAT_VERSION),
            "facts": np.frombuffer(msgspec.json.encode(self.facts), np.uint8),
            **self.weights.arrays(),
            **(vars(self.standards) if self.standards else {}),
            **({} if self.trained_layer is None else {"trained_layer": self.trained_layer}),
            **{_SNIFF + name: array for name, array in sniff.items()},
        }

    def save(self, path: str | PathLike[str]) -> None:
        with atomic_write(Path(path)) as file:
            np.savez(file, allow_pickle=False, **self._arrays())

    @classmethod
    def load(cls, path: str | PathLike[str]) -> "Model":
        try:
            arrays = _read_arrays(Path(path))
            if "enose_format" not in arrays:
                raise ValueError("it has no format version")
            if (version := int(arrays["enose_format"])) > FORMAT_VERSION:
                raise UserError(
                    f"{path} has model format {version}, and this enose reads up to "
                    f"{FORMAT_VERSION}. Upgrade enose, or train again with this one."
                )
            model = cls._from_arrays(from_format_1(arrays) if version == 1 else arrays)
            # Saved state names its model by the digest, so that has to outlive a migration.
            vars(model)["digest"] = _digest(arrays)
            return model
        except UserError:
            raise
        except (FileNotFoundError, PermissionError) as error:
            raise UserError(
                f"cannot read the model {path}: {error.strerror}. `enose train` makes one."
            ) from None
        except Exception as error:  # zipfile and numpy raise a dozen types for damaged bytes
            raise UserError(
                f"{path} is damaged or is not an enose model ({error}).\n"
                "Restore it from a copy, or make it again with `enose train`."
            ) from None

    @classmethod
    def _from_arrays(cls, arrays: dict[str, Array]) -> "Model":
        facts = msgspec.json.decode(arrays["facts"].tobytes(), type=Facts)
        weights = Weights.from_arrays(arrays, len(facts.channels), len(facts.classes))
        if arrays["spare_recovery"] and AIR not in facts.classes:
            raise ValueError("it expects recoveries, but has no air")
        parts = {k.removeprefix(_SNIFF): v for k, v in arrays.items() if k.startswith(_SNIFF)}
        sniff = SniffModel.from_arrays(parts) if parts else None
        if sniff and tuple(sniff.channels) != facts.channels:
            raise ValueError("its sniff model has other channels")
        layer, first = arrays.get("trained_layer"), arrays["first_layer"]
        if layer is not None and (layer.shape, layer.dtype) != (first.shape, first.dtype):
            raise ValueError("trained_layer has the wrong shape or type")
        return cls(
            facts,
            weights,
            sniff,
            Standards.from_arrays(arrays, len(facts.channels), len(facts.classes)),
            layer,
        )


def _digest(arrays: dict[str, Array]) -> str:
    digest = hashlib.sha256()
    for _, array in sorted(arrays.items()):
        digest.update(array.tobytes())
    return digest.hexdigest()[:16]


def _read_arrays(path: Path) -> dict[str, Array]:
    if path.exists() and not path.is_file():
        raise ValueError("it is not a regular file")
    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_MODEL_BYTES:
            raise ValueError(f"it unpacks to more than {MAX_MODEL_BYTES >> 20} MB")
        arrays = {}
        for name in archive.namelist():
            with archive.open(name) as member:
                array = np.lib.format.read_array(member, allow_pickle=False)
                # The checksum is only verified once the member has been read to its end.
                if member.read(1):
                    raise ValueError(f"{name} is longer than its header says")
            arrays[name.removesuffix(".npy")] = array
        return arrays
