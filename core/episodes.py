"""Stretches of readings with one state and odor."""

from dataclasses import dataclass

MIN_DURATION_S = 2.0
MIN_FRAMES = 3
SLOW_FRAMES_S = 10.0  # two frames that are further apart, as a BME688's are, need no third


@dataclass(slots=True)
class Episode:
    state: str
    odor: str | None
    start: float
    end: float
    frames: int = 1
    peak_confidence: float | None = None

    @property
    def name(self) -> str:
        return self.odor or self.state

    @property
    def duration_s(self) -> float:
        return self.end - self.start


class EpisodeTracker:
    """Turns readings into episodes. A stretch too short to report leaves the current one open."""

    def __init__(self) -> None:
        self.current: Episode | None = None
        self._stretch: Episode | None = None

    def add(
        self, time: float, state: str, odor: str | None, confidence: float | None = None
    ) -> Episode | None:
        """Return the episode that this reading confirms, if any. It grows until the next one."""
        return self.extend(Episode(state, odor, time, time, 1, confidence))

    def extend(self, run: Episode) -> Episode | None:
        """As `add`, for a run of readings that share their state and odor."""
        for known in (self.current, self._stretch):
            if known and (known.state, known.odor) == (run.state, run.odor):
                known.end = run.end
                known.frames += run.frames
                if run.peak_confidence is not None:
                    known.peak_confidence = max(known.peak_confidence or 0.0, run.peak_confidence)
                run = known
                break
        self._stretch = run
        lasting = run.frames >= MIN_FRAMES and run.duration_s >= MIN_DURATION_S
        if run is self.current or not (lasting or run.duration_s > SLOW_FRAMES_S):
            return None
        self.current = run
        return run
