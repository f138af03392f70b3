"""What every driver shares: the latest sample, the pace of samples, and health."""

import logging
import math
import time
from asyncio import AbstractEventLoop, TimerHandle
from collections import deque
from collections.abc import Callable, Iterable
from itertools import pairwise
from typing import Any, NamedTuple, Protocol

from enose.drivers.config import DeviceConfig

log = logging.getLogger("enose.drivers")

MIN_TIMEOUT_S = 2.0
MAX_PERIOD_S = 60.0
TIMEOUT_PERIODS = 2.5  # one lost sample is no fault
CHANNEL_PERSISTENCE = 3  # bad samples to call a channel faulty, and good ones to clear it


class Sample(NamedTuple):
    values: list[float]
    problems: dict[int, str]  # why each NaN among the values is one, by its index

    @classmethod
    def of(cls, results: Iterable[float | str]) -> "Sample":
        """From each channel's value or, where it has none, the reason."""
        sample = cls([], {})
        for index, result in enumerate(results):
            if isinstance(result, str):
                sample.problems[index], result = result, math.nan
            elif not math.isfinite(result):
                sample.problems[index], result = "invalid", math.nan
            sample.values.append(result)
        return sample


class Listener(Protocol):
    powered_at: float

    def sampled(self, device: "Device") -> None: ...

    def health_changed(self) -> None: ...

    def climate(self) -> tuple[float, float] | None: ...


class Device:
    """Lives on the loop's thread. A driver calls `deliver` and `fail`; silence is noticed here."""

    def __init__(
        self,
        config: DeviceConfig,
        loop: AbstractEventLoop,
        listener: Listener,
        *,
        timeout_s: float | None = None,
    ) -> None:
        self.config = config
        self.place = ", ".join(config.places)
        self.values = [math.nan] * len(config.channels)
        self.fault: str | None = None
        self.detail = ""
        self.channel_faults: dict[str, str] = {}
        self.samples = 0
        self.sampled_at = 0.0
        self._loop = loop
        self._listener = listener
        self._fixed_timeout_s = timeout_s
        self._arrivals: deque[tuple[float, int]] = deque(maxlen=8)  # time, samples until then
        self._strikes: dict[int, int] = {}
        self._lost_power = False
        self._closed = False
        self._timers: dict[Callable[[], None], TimerHandle] = {}
        self._expected_since: float | None = None
        self._booting = True
        self.timeout_s = self._paced_timeout_s()

    @property
    def live(self) -> bool:
        return self.samples > 0 and self.fault is None

    @property
    def period_s(self) -> float:
        """The median time between samples, which one outage does not move. 0 until it is known."""
        intervals_s = sorted(after[0] - before[0] for before, after in pairwise(self._arrivals))
        median_s = min(intervals_s[(len(intervals_s) - 1) // 2], MAX_PERIOD_S) if intervals_s else 0
        return max(median_s, self.config.period_s)

    @property
    def patience_s(self) -> float:
        """How long the next sample may take."""
        return max(self.config.boot_s, self.timeout_s) if self._booting else self.timeout_s

    def start(self) -> None:
        self._expect_samples()

    def close(self) -> None:
        self._closed = True
        for timer in self._timers.values():
            timer.cancel()

    def status(self) -> dict[str, Any]:
        rate_hz = None
        if self.live and len(self._arrivals) > 1:
            (first_s, first), (last_s, last) = self._arrivals[0], self._arrivals[-1]
            rate_hz = round((last - first) / (last_s - first_s), 3)
        return {
            "driver": self.config.driver,
            "place": self.place,
            "state": "fault" if self.fault else "ok" if self.samples else "starting",
            "fault": self.fault,
            "detail": self.detail,
            "samples": self.samples,
            "rate_hz": rate_hz,
            "timeout_s": round(self.timeout_s, 3),
            "age_s": round(time.monotonic() - self.sampled_at, 3) if self.samples else None,
            "channel_faults": dict(self.channel_faults),
        }

    def deliver(self, values: list[float], problems: dict[int, str], now: float) -> None:
        if now != self.sampled_at:
            self._arrivals.append((now, self.samples))
        self.values = values
        self.samples += 1
        self.sampled_at = self._expected_since = now
        if self._lost_power and len(problems) < len(values):
            self._lost_power = False
            self._listener.powered_at = now
            log.info("%s: may have lost power, so the warm-up starts again", self.config.name)
        if problems or self._strikes:
            self._judge_channels(problems)
        if self.fault or self._booting:
            if self.fault:
                log.info("%s: working", self.config.name)
            self.fault, self.detail, self._booting = None, "", False
            self.timeout_s = self._paced_timeout_s()
            self._watch()
            self._listener.health_changed()
        self._listener.sampled(self)

    def fail(self, reason: str, detail: str) -> None:
        """Withdraw the values until the next sample. `detail` gives the cause and the fix."""
        self.detail = detail
        if reason == self.fault:
            return
        log.warning("%s: %s: %s", self.config.name, reason, detail)
        self.fault = reason
        self.values = [math.nan] * len(self.values)
        self.channel_faults.clear()
        self._strikes.clear()
        self._listener.health_changed()

    def _overdue(self) -> None:
        """Called when the timeout has passed with no sample, and again after each further one."""
        self.fail("silent", f"no sample for {self.patience_s:.3g} s")

    def _expect_samples(self) -> None:
        self._booting = True
        self._expected_since = time.monotonic()
        self._arrivals.clear()
        self._watch()

    def _watch(self) -> None:
        if self._expected_since is None:
            return
        self.timeout_s = self._paced_timeout_s()
        now = time.monotonic()
        left_s = self._expected_since + self.patience_s - now
        self._after(min(left_s, 1.0) if left_s > 0 else 1.0, self._watch)
        if left_s <= 0:
            self._expected_since = now
            self._overdue()

    def _paced_timeout_s(self) -> float:
        return self._fixed_timeout_s or max(MIN_TIMEOUT_S, TIMEOUT_PERIODS * self.period_s)

    def _judge_channels(self, problems: dict[int, str]) -> None:
        changed = False
        for index in sorted(problems.keys() | self._strikes.keys()):
            channel = self.config.channels[index]
            strikes = self._strikes.pop(index, 0) + (1 if index in problems else -1)
            if strikes:
                self._strikes[index] = min(strikes, CHANNEL_PERSISTENCE)
            # A faulty channel keeps its first reason, so that one that wavers is logged once.
            if strikes >= CHANNEL_PERSISTENCE and channel not in self.channel_faults:
                self.channel_faults[channel] = problems[index]
                log.warning("%s: channel %s: %s", self.config.name, channel, problems[index])
                changed = True
            elif not strikes and channel in self.channel_faults:
                del self.channel_faults[channel]
                log.info("%s: channel %s: working", self.config.name, channel)
                changed = True
        if changed:
            # With no supply to the sensors and their heaters, every divider reads zero.
            reasons = list(self.channel_faults.values())
            if len(reasons) == len(self.values) and set(reasons) <= {"open", "shorted"}:
                self._lost_power = True
            self._listener.health_changed()

    def _after(self, delay_s: float, action: Callable[[], None]) -> None:
        """Run `action` later, in place of any run of it that is still waiting."""
        if action in self._timers:
            self._timers[action].cancel()
        if not self._closed:
            self._timers[action] = self._loop.call_later(delay_s, action)

    def _post(self, action: Callable[..., None], *arguments: Any) -> bool:
        """From another thread, have the loop run `action`. False once that is too late."""
        try:
            if not self._closed:
                self._loop.call_soon_threadsafe(action, *arguments)
                return True
        except RuntimeError:  # the loop has closed
            pass
        return False
