"""The one check of labelled logs, before anything is trained or evaluated on them."""

from collections.abc import Sequence
from dataclasses import dataclass

from enose.core.errors import UserError
from enose.core.frame import AIR
from enose.formats.recording import Recording
from enose.models.fingerprint import fingerprint
from enose.models.training.logs.copies import join_copies
from enose.models.training.logs.evidence import doubts
from enose.models.training.logs.labels import count_classes, relabel, standardise
from enose.models.training.logs.slices import join_slices

__all__ = ["Checked", "check", "count_classes", "distinct", "relabel", "standardise"]


@dataclass(frozen=True)
class Checked:
    """Each finding is a sentence for the user, which names the file or the odor."""

    recordings: list[Recording]  # with one order of channels, no row twice, and slices joined
    counts: dict[str, int]  # usable rows per class, air first
    fingerprints: tuple[str, ...]  # of the logs as they were given
    repairs: list[str]  # what was wrong with the files, and has been put right
    doubts: list[str]  # what the logs lack, so that no accuracy on them can be trusted

    @property
    def findings(self) -> list[str]:
        return self.repairs + self.doubts


def distinct(recordings: list[Recording]) -> tuple[list[Recording], list[str]]:
    """Standardised logs with no row twice and with slices joined, and what was found."""
    once, copies = join_copies(recordings)
    whole, slices = join_slices(once)
    return whole, copies + slices


def check(recordings: Sequence[Recording], air: str = AIR) -> Checked:
    """Raises UserError if the logs cannot make a model at all."""
    given = standardise(recordings, air)
    whole, repairs = distinct(given)
    try:
        counts = count_classes(whole)
    except UserError as error:  # a copy may be why
        raise UserError("\n".join([str(error), *repairs[:3]])) from None
    fingerprints = tuple(dict.fromkeys(map(fingerprint, given)))
    return Checked(whole, counts, fingerprints, repairs, list(doubts(whole, counts)))
