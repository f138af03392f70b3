"""What the nose says about one frame."""

from typing import Any, Literal

import msgspec

State = Literal["warming_up", "untrained", "air", "odor", "unknown", "fault"]


class Reading(msgspec.Struct, tag="reading", tag_field="type", gc=False):
    """Encodes to the socket's message. Fields read as attributes or, as in JSON, by key."""

    seq: int
    time: float
    state: State
    odor: str | None = None
    confidence: float | None = None
    belief: dict[str, float] | None = None
    faults: dict[str, str] = {}
    detected: bool | None = None  # something other than clean air is there
    intensity: float | None = None  # how far the array is from clean air
    amount: float | None = None  # in the unit of the training logs' `amount` column
    # Present only while there is something to say, such as that the baseline has moved.
    note: str | msgspec.UnsetType = msgspec.UNSET

    def __getitem__(self, field: str) -> Any:
        return msgspec.to_builtins(self)[field]
