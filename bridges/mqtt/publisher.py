"""What the MQTT bridge says, and when."""

import json
import math
import time
from collections import deque
from typing import Protocol

from enose.bridges.mqtt.homeassistant import discovery
from enose.client.follow import Message

HEARTBEAT_S = 60
# A number is news once it has moved by the larger of these: a step, and a share of itself.
STEPS = {"confidence": (0.05, 0.0), "intensity": (0.25, 0.1), "amount": (0.0, 0.1)}
NUMBERS_EVERY_S = 2.0
# Home Assistant drops a reading that comes while it is still setting up an entity.
AFTER_DISCOVERY_S = 3.0
# Changes wait this long for an absent broker. Older ones would switch things for no present reason.
BACKLOG_S = 60.0
BACKLOG_CHANGES = 1000

ANSWER = ("state", "odor", "detected", "faults")
FIELDS = ("seq", "time", *ANSWER, *STEPS)


class Outlet(Protocol):
    sent: int
    confirmed: int

    def publish(self, topic: str, payload: str, retain: bool = True) -> None: ...


class Publisher:
    """Takes a follower's messages, and publishes what has changed whenever it has an outlet."""

    def __init__(self, name: str, discovery_prefix: str | None) -> None:
        self.root = f"enose/{name}"
        self.availability_topic = f"{self.root}/availability"
        self.reading_topic = f"{self.root}/reading"
        self.online = False
        self._name, self._prefix = name, discovery_prefix
        self._status: Message | None = None
        self._reading: Message | None = None
        self._changed: Message | None = None  # the latest reading that counted as a change
        self._changed_at = -math.inf
        self._waiting: deque[tuple[float, Message]] = deque(maxlen=BACKLOG_CHANGES)
        self._unconfirmed: deque[tuple[int, float, Message]] = deque()
        self._published: dict[str, str] = {}
        self._announce = True
        self._has_amounts = False
        self._heartbeat_at = 0.0

    def take(self, message: Message, now: float) -> None:
        if message["type"] == "status":
            self._announce |= not self._status or self._status["model"] != message["model"]
            self._status = message
        elif message["type"] == "reading":
            self.online, self._reading = True, message
            if message.get("amount") is not None and not self._has_amounts:
                self._has_amounts = self._announce = True
        elif message["type"] == "gone":
            # For those who ignore the availability, the last answer must not stay on the broker.
            self.online = False
            faults = {"daemon": "gone"}
            self._reading = {"seq": -1, "time": time.time(), "state": "fault", "faults": faults}
        if self._reading and self._is_change(self._reading, now):
            self._changed, self._changed_at = self._reading, now
            self._waiting.append((now, self._reading))

    def repeat(self) -> None:
        """Say everything again, for a listener or a broker that may have forgotten it."""
        self._announce, self._heartbeat_at = True, 0.0
        self._published.clear()

    def lose(self, outlet: Outlet) -> None:
        unsure = [(at, reading) for n, at, reading in self._unconfirmed if n > outlet.confirmed]
        self._waiting = deque([*unsure, *self._waiting], BACKLOG_CHANGES)
        self._unconfirmed.clear()
        self.repeat()

    def flush(self, outlet: Outlet, now: float) -> None:
        heartbeat = now >= self._heartbeat_at
        if heartbeat:
            self._heartbeat_at = now + HEARTBEAT_S
            self._published.clear()
        if self._announce and self._status and self._prefix:
            self._send_discovery(outlet, self._prefix, self._status["model"])
            self._announce, self._heartbeat_at = False, now + AFTER_DISCOVERY_S
        while self._unconfirmed and self._unconfirmed[0][0] <= outlet.confirmed:
            self._unconfirmed.popleft()
        latest = None
        while self._waiting:
            at, reading = self._waiting.popleft()
            if now - at <= BACKLOG_S:
                self._send_reading(outlet, latest := reading)
                self._unconfirmed.append((outlet.sent, at, reading))
        if self._reading and heartbeat and latest is not self._reading:
            self._send_reading(outlet, self._reading)
        if self.online:  # last, so that it never vouches for an old reading
            self._send(outlet, "availability", "online")

    def _is_change(self, reading: Message, now: float) -> bool:
        last = self._changed
        if not last or any(reading.get(key) != last.get(key) for key in ANSWER):
            return True
        return now - self._changed_at >= NUMBERS_EVERY_S and any(
            _has_moved(last.get(key) or 0.0, reading.get(key) or 0.0, *STEPS[key]) for key in STEPS
        )

    def _send_discovery(self, outlet: Outlet, prefix: str, model: Message | None) -> None:
        classes = model["classes"] if model else []
        entities = discovery(
            prefix, self._name, self.root, classes, 3 * HEARTBEAT_S, self._has_amounts
        )
        for topic, entity in entities.items():
            outlet.publish(topic, json.dumps(entity))

    def _send_reading(self, outlet: Outlet, reading: Message) -> None:
        fields = {key: reading.get(key) for key in FIELDS}
        if not self.online and reading is self._reading:
            self._send(outlet, "availability", "offline")
        # Home Assistant would take a retained reading for a new one, and put off its expiry.
        outlet.publish(self.reading_topic, json.dumps(fields, ensure_ascii=False), retain=False)
        self._send(outlet, "odor", fields["odor"] or "")
        self._send(outlet, "detected", {True: "true", False: "false", None: ""}[fields["detected"]])
        for key, form in (("confidence", ".2f"), ("intensity", ".2f"), ("amount", ".4g")):
            self._send(outlet, key, "" if fields[key] is None else format(fields[key], form))
        self._send(outlet, "faults", json.dumps(fields["faults"], ensure_ascii=False))
        self._send(outlet, "state", reading["state"])

    def _send(self, outlet: Outlet, leaf: str, payload: str) -> None:
        if self._published.get(leaf) != payload:
            self._published[leaf] = payload
            outlet.publish(f"{self.root}/{leaf}", payload)


def _has_moved(old: float, new: float, step: float, share: float) -> bool:
    return new != old and abs(new - old) >= max(step, share * abs(old))
