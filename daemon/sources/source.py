"""What live devices and replayed logs share: a model that can be swapped between two frames."""

import asyncio
import logging
from abc import ABC, abstractmethod
from math import nan
from pathlib import Path
from time import perf_counter

from msgspec import UNSET

from enose.core.errors import UserError
from enose.core.frame import Frame
from enose.core.reading import Reading
from enose.daemon.feed import Feed
from enose.daemon.step_times import StepTimes
from enose.models import Model, Nose

log = logging.getLogger(__name__)


class Source(ABC):
    kind: str
    nose: Nose  # from `prepare` on; with no model it only detects

    def __init__(self, feed: Feed, model_path: Path | None, max_exposure_s: float) -> None:
        self.feed = feed
        self.name = "the configuration"  # where the channels come from, for messages
        self.channels: tuple[str, ...] = ()
        self.model_path = model_path
        self.model: Model | None = None
        self.model_error: str | None = None
        self.step_times = StepTimes()
        self._max_exposure_s = max_exposure_s
        self._columns: list[int] | None = None  # None where the source has the model's order
        self._noted = False
        self._loading = asyncio.Lock()

    @abstractmethod
    async def prepare(self) -> None:
        """Do what is slow or may fail, before the socket opens."""

    @abstractmethod
    async def run(self) -> None:
        """Feed frames until they end or the task is cancelled."""

    def refresh(self) -> None:  # noqa: B027
        """Bring the current reading up to date, because a client is about to see it."""

    def release(self) -> bool:
        """A client wants readings. Returns whether the frames were waiting for that."""
        return False

    def health(self) -> dict[str, object]:
        """The fields of `status` that depend on the kind of source."""
        return {"warmup_left_s": 0.0, "period_s": None, "devices": {}}

    def rebaseline(self) -> None:
        self.nose.rebaseline()
        log.info("rebaseline: the present values now count as clean air")

    async def load_model(self) -> None:
        """Raises UserError, and keeps the running model, if the file will not do."""
        async with self._loading:
            try:
                model, nose = await asyncio.to_thread(self._read_model)
                self._match_channels(model)
            except UserError as error:
                self.model_error = str(error)
                raise
            self.model_error = None
            self.feed.abort_sniff("the model was reloaded")
            # The same model keeps its baseline, which may be holding an exposure.
            if not self.model or model.digest != self.model.digest:
                self.model = model
                self._hand_over(nose)
                log.info("model %s: %s", model.digest, ", ".join(model.classes))

    async def unload_model(self) -> None:
        async with self._loading:
            self.feed.abort_sniff("the model was unloaded")
            self.model = self.model_error = None
            self._hand_over(self._untrained_nose())
            log.info("running untrained: the model was unloaded")

    def _untrained_nose(self) -> Nose:
        self._columns = None
        return Nose(Model.untrained(self.channels), self._max_exposure_s)

    def _hand_over(self, nose: Nose) -> None:
        """People teach an odor while it is still there, so the old nose's clean air is kept."""
        nose.take_over(self.nose)
        self.nose = nose

    def _read_model(self) -> tuple[Model, Nose]:
        if self.model_path is None:
            raise UserError("no model file was named. Restart the daemon with `model:` or --model.")
        model = Model.load(self.model_path)
        nose = Nose(model, max_exposure_s=self._max_exposure_s)
        return model, nose

    def _match_channels(self, model: Model) -> None:
        columns = model.columns(self.channels, self.name)
        self._columns = None if columns == list(range(len(self.channels))) else columns

    def _step(self, frame: Frame) -> Reading:
        started, nose = perf_counter(), self.nose
        values = frame.values
        if self._columns is not None:
            padded = (*values, nan)  # column -1 is an unused channel that the source lacks
            values = [padded[column] for column in self._columns]
        nose.step(frame.time_s, values)
        reading = nose.reading()
        self.step_times.add(perf_counter() - started)
        if self._noted != (reading.note is not UNSET):
            self._noted = not self._noted
            if self._noted:
                log.warning("%s", reading.note)
        return reading
