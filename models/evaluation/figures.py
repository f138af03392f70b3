"""What an evaluation finds. Encoded, this is `enose evaluate --json`. Shares run from 0 to 1."""

from msgspec import Struct


class Share(Struct, frozen=True):
    """With its 95% interval."""

    value: float
    low: float
    high: float


class Delay(Struct, frozen=True):
    median_s: float | None  # None unless it happened for half of the exposures
    happened: int
    exposures: int


class LabelScore(Struct, frozen=True):
    label: str
    trained: bool
    exposures: int
    recall: Share  # for a label that is not trained, the share called `unknown`
    detect: Delay | None
    clear: Delay | None


class Confusion(Struct, frozen=True):
    labels: list[str]
    answers: list[str]  # the classes, then (unknown) and (fault)
    counts: list[list[int]]  # labels × answers


class Bin(Struct, frozen=True):
    confidence: float
    accuracy: float
    count: int


class Calibration(Struct, frozen=True):
    error: float  # the mean distance between confidence and accuracy, over ten bins
    bins: list[Bin]


class Overall(Struct, frozen=True):
    """Over the labels that the model knows."""

    count: int
    exposures: int
    accuracy: Share
    mean_recall: float
    withheld: float
    misnamed: float
    sure_wrong: float
    top_belief_accuracy: float
    calibration: Calibration


class AmountScore(Struct, frozen=True):
    """Of an odor's frames or sniffs whose amount is known."""

    label: str
    estimated: float  # the share that was named rightly and given an amount
    median_error: float | None  # of those, relative to the true amount


class Scores(Struct, frozen=True):
    """Of frames, or of sniffs."""

    overall: Overall | None
    labels: list[LabelScore]
    confusion: Confusion
    amounts: list[AmountScore]


class FalseAlarms(Struct, frozen=True):
    count: int
    air_hours: float
    per_hour: float
    per_hour_high: float  # the top of its 95% interval


class Figures(Struct, frozen=True):
    held_out_by: str | None  # None for a given model
    folds: int | None
    logs: int
    frames: Scores
    sniffs: Scores | None
    sniff_seconds: float | None
    detect: Delay | None
    clear: Delay | None
    false_alarms: FalseAlarms | None
    trusted: bool
    warnings: list[str]  # why the figures cannot be trusted
    notes: list[str]  # what they do not cover
    record_next: list[str]
