"""Home Assistant's discovery messages. No name of an odor ever enters a topic or a template."""

import hashlib
import re
from typing import Any

from enose import __version__
from enose.core.frame import AIR

# Home Assistant keeps `unknown` and `unavailable` for itself, and reads `None` as no value.
UNRECOGNIZED = "unrecognized"
STATES = ["warming_up", "untrained", "air", "odor", UNRECOGNIZED, "fault"]
NO_ODOR = [state for state in STATES if state != "odor"]
RESERVED = ["unknown", "unavailable", "None", *NO_ODOR]
RESERVED_SUFFIX = " (odor)"

STATE = f"'{UNRECOGNIZED}' if value_json.state == 'unknown' else value_json.state"
ODOR = (
    f"value_json.odor ~ ('{RESERVED_SUFFIX}' if value_json.odor in {RESERVED} else '')"
    f" if value_json.odor else ({STATE})"
)
DETECTED = "{true: 'ON', false: 'OFF'}.get(value_json.detected)"
INTENSITY = "none if value_json.intensity is none else value_json.intensity | round(2)"
CONFIDENCE = "none if value_json.confidence is none else (100 * value_json.confidence) | round(1)"
PROBLEM = "'ON' if value_json.faults or value_json.state == 'fault' else 'OFF'"


def discovery(
    prefix: str, name: str, root: str, classes: list[str], expire_after_s: int, amounts: bool
) -> dict[str, dict[str, Any]]:
    """Each entity's configuration by its topic, for a nose that publishes under `root`."""
    node = _node_id(name)
    odors = [odor + RESERVED_SUFFIX * (odor in RESERVED) for odor in classes if odor != AIR]
    device = {"identifiers": [node], "name": name, "model": "enose", "sw_version": __version__}

    def entity(platform: str, title: str, value: str, **keys: Any) -> tuple[str, dict[str, Any]]:
        key = title.lower().replace(" ", "_")
        return f"{prefix}/{platform}/{node}/{key}/config", {
            "name": title,
            "unique_id": f"{node}.{key}",
            "device": device,
            "origin": {"name": "enose", "sw_version": __version__},
            "availability_topic": f"{root}/availability",
            "state_topic": f"{root}/reading",
            "value_template": "{{ " + value + " }}",
            "qos": 1,
            # A broker that crashes forgets the will, and may remember `online`.
            "expire_after": expire_after_s,
            **keys,
        }

    options = list(dict.fromkeys([*odors, *NO_ODOR]))
    entities = [
        entity("sensor", "Odor", ODOR, icon="mdi:scent", device_class="enum", options=options),
        entity("sensor", "State", STATE, icon="mdi:radar", device_class="enum", options=STATES),
        entity(
            "sensor",
            "Confidence",
            CONFIDENCE,
            icon="mdi:gauge",
            unit_of_measurement="%",
            state_class="measurement",
            suggested_display_precision=0,
        ),
        entity(
            "sensor",
            "Intensity",
            INTENSITY,
            icon="mdi:waves",
            state_class="measurement",
            suggested_display_precision=1,
        ),
        entity("binary_sensor", "Odor detected", DETECTED, icon="mdi:scent"),
        entity(
            "binary_sensor",
            "Problem",
            PROBLEM,
            device_class="problem",
            entity_category="diagnostic",
            json_attributes_topic=f"{root}/reading",
            json_attributes_template="{{ {'faults': value_json.faults} | tojson }}",
        ),
    ]
    if amounts:  # most noses never give one, and would show an entity that is always unknown
        keys = {"icon": "mdi:beaker-outline", "state_class": "measurement"}
        entities.append(entity("sensor", "Amount", "value_json.amount", **keys))
    return dict(entities)


def _node_id(name: str) -> str:
    """Discovery topics allow few characters. A hash keeps apart names that differ in others."""
    plain = re.sub(r"[^a-zA-Z0-9_-]", "_", name)
    if plain != name:
        plain += "_" + hashlib.sha256(name.encode()).hexdigest()[:8]
    return f"enose_{plain}"
