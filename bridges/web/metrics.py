"""The nose as Prometheus metrics."""

from collections.abc import Iterable, Iterator
from typing import get_args

from prometheus_client.core import (
    CounterMetricFamily,
    GaugeMetricFamily,
    HistogramMetricFamily,
    Metric,
)
from prometheus_client.registry import Collector

from enose.bridges.web.live import Live
from enose.bridges.web.traces import Values
from enose.client.follow import Message
from enose.core.frame import AIR
from enose.core.reading import State


class NoseCollector(Collector):
    def __init__(self, live: Live) -> None:
        self._live = live

    def collect(self) -> Iterator[Metric]:
        status, reading, values = self._live.present()
        yield GaugeMetricFamily("enose_up", "Whether the daemon answers.", int(bool(reading)))
        if status and reading:
            yield from _reading_metrics(reading)
            yield from _channel_metrics(status["channels"], values, reading["faults"])
            yield from _daemon_metrics(status)


def _reading_metrics(reading: Message) -> Iterator[Metric]:
    states = [(state, state == reading["state"]) for state in get_args(State)]
    belief = reading["belief"] or {}
    named = [(odor, odor == reading["odor"]) for odor in belief if odor != AIR]
    yield _gauge("enose_state", "1 for the present state.", "state", states)
    yield _gauge("enose_belief", "The belief in each trained class.", "odor", belief.items())
    yield _gauge("enose_odor", "1 for the odor that the nose names.", "odor", named)
    if reading.get("detected") is not None:
        summary = "Whether something other than clean air is there."
        yield GaugeMetricFamily("enose_detected", summary, int(reading["detected"]))
    if reading.get("intensity") is not None:
        summary = "How far the array is from clean air. Detection begins near 1."
        yield GaugeMetricFamily("enose_intensity", summary, reading["intensity"])
    if reading.get("amount") is not None:
        summary = "How much of the named odor, in the unit of the training logs."
        yield _gauge("enose_amount", summary, "odor", [(reading["odor"], reading["amount"])])
    faults = GaugeMetricFamily(
        "enose_fault", "A device or channel that does not work.", labels=["name", "reason"]
    )
    for fault in reading["faults"].items():
        faults.add_metric(fault, 1)
    yield faults
    yield GaugeMetricFamily("enose_faults", "The number of faults.", len(reading["faults"]))


def _channel_metrics(channels: list[str], values: Values, faults: Message) -> Iterator[Metric]:
    known = {name: value for name, value in values.items() if value is not None}
    up = [(name, name in known and name not in faults) for name in channels]
    yield _gauge("enose_channel_value", "The latest raw value.", "channel", known.items())
    yield _gauge("enose_channel_up", "Whether a channel has a value and no fault.", "channel", up)


def _daemon_metrics(status: Message) -> Iterator[Metric]:
    info = GaugeMetricFamily(
        "enose_info", "What is running.", labels=["name", "version", "source", "model"]
    )
    model = status["model"]["hash"] if status["model"] else ""
    info.add_metric([status["name"], status["version"], status["source"], model], 1)
    yield info
    yield CounterMetricFamily("enose_frames", "Frames since the daemon started.", status["frames"])
    yield CounterMetricFamily(
        "enose_dropped_frames", "Frames that slow clients lost.", status["dropped"]
    )
    steps = status["step_seconds"]
    buckets = [(str(float(bound)), count) for bound, count in steps["buckets"]]
    yield HistogramMetricFamily(
        "enose_step_seconds",
        "The model's time per frame.",
        [*buckets, ("+Inf", steps["count"])],
        steps["sum"],
    )


def _gauge(name: str, summary: str, label: str, samples: Iterable[tuple[str, float]]) -> Metric:
    gauge = GaugeMetricFamily(name, summary, labels=[label])
    for key, value in samples:
        gauge.add_metric([key], float(value))
    return gauge
