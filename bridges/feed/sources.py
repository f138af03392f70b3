"""Where a channel's values are published, and how to read one from a message."""

import json
import math
import re
from contextlib import suppress
from typing import NamedTuple, Self

from enose.core.errors import UserError

MAX_PAYLOAD_BYTES = 65536  # Zigbee2MQTT's longest reports have a few KB
MAX_TOPIC_BYTES = 65535  # MQTT's own limit

# Where ESPHome, Tasmota and Zigbee2MQTT, by default, say whether a topic's sender is there.
_AVAILABILITY = (
    (r"(.+)/sensor/[^/]+/state", r"\1/status"),
    (r"(.*\btele\b.*)/SENSOR", r"\1/LWT"),
    (r"(zigbee2mqtt)/.+", r"\1/bridge/state"),
    (r"(zigbee2mqtt/.+)", r"\1/availability"),
)


class Source(NamedTuple):
    channel: str
    topic: str
    path: str  # into a JSON payload; empty where the payload is the number

    @classmethod
    def parse(cls, text: str) -> Self:
        channel, _, place = text.partition("=")
        topic, mark, path = place.partition("#")
        if not (channel and topic):
            raise UserError(f"{text!r} is not CHANNEL=TOPIC or CHANNEL=TOPIC#json.path.")
        return cls(channel, checked_topic(topic if path or not mark else place), path)

    def availability_topics(self) -> list[str]:
        found = ((re.fullmatch(pattern, self.topic), to) for pattern, to in _AVAILABILITY)
        return [match.expand(to) for match, to in found if match]

    def value(self, document: object) -> float:
        """NaN if there is none."""
        found = _follow(document, self.path)
        if isinstance(found, str) and "_" not in found:  # float() would take "1_0"
            with suppress(ValueError):
                if math.isfinite(number := float(found)):
                    return number
        return math.nan


def checked_topic(topic: str) -> str:
    if "+" in topic or "#" in topic:
        raise UserError(f"{topic!r} has a wildcard, which could mix sensors. Name one topic.")
    if not (topic.isprintable() and 0 < len(topic.encode()) <= MAX_TOPIC_BYTES):
        raise UserError(f"{topic[:100]!r} cannot be an MQTT topic.")
    return topic


def decode(payload: bytes) -> object:
    """JSON with its numbers left as text, which is how some devices send them; or else the text."""
    if len(payload) > MAX_PAYLOAD_BYTES:
        return None
    text = payload.decode(errors="replace")
    try:
        return json.loads(text, parse_int=str, parse_float=str)
    except (ValueError, RecursionError):
        return text


def _follow(document: object, path: str) -> object:
    """A key may itself hold a dot, as Tasmota's `PM2.5` does."""
    while path:
        if isinstance(document, list):
            document = {str(index): item for index, item in enumerate(document)}
        if not isinstance(document, dict):
            return None
        keys = [key for key in document if f"{path}.".startswith(f"{key}.")]
        if not keys:
            return None
        key = max(keys, key=len)
        document, path = document[key], path[len(key) + 1 :]
    return document
