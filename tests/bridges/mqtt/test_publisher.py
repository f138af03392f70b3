import json
import re

import jinja2
import pytest
from scripted_nose import GONE, reading, status

from enose.bridges.mqtt.homeassistant import discovery
from enose.bridges.mqtt.publisher import Publisher

AWKWARD = ["a/b+#", "{{ 7*7 }}", "{% raw %}", 'it\'s "é"']


class Outlet:
    def __init__(self):
        self.messages, self.sent, self.confirmed = [], 0, 0

    def publish(self, topic, payload, retain=True):
        self.sent += 1
        self.messages.append((topic, payload))

    def heard(self, leaf):
        return [payload for topic, payload in self.messages if topic.endswith(leaf)]


def play(timed_messages, prefix=None, publisher=None):
    publisher, outlet = publisher or Publisher("lab", prefix), Outlet()
    for now, message in timed_messages:
        publisher.take(message, now)
        publisher.flush(outlet, now)
    return outlet


def test_every_change_is_published_however_brief():
    answers = ["air", "air", "ethanol", "air", "unknown", "ethanol", "acetone", "acetone"]
    outlet = play((i / 1000, reading(answer)) for i, answer in enumerate(answers))
    assert outlet.heard("lab/state") == ["air", "odor", "air", "unknown", "odor"]
    assert outlet.heard("lab/odor") == ["", "ethanol", "", "ethanol", "acetone"]
    assert len(outlet.heard("lab/reading")) == 6


def test_a_steady_nose_sends_one_reading_a_minute():
    outlet = play((t, reading("air", 0.9 + t % 2 / 100, seq=t)) for t in range(150))
    assert [json.loads(text)["seq"] for text in outlet.heard("reading")] == [0, 60, 120]
    assert outlet.heard("availability") == ["online"] * 3


def test_a_restless_confidence_is_sent_every_two_seconds_at_most():
    outlet = play((i / 10, reading("air", 0.5 + i / 100)) for i in range(45))
    assert outlet.heard("confidence") == ["0.50", "0.70", "0.90"]


def test_an_untrained_nose_says_at_once_that_it_detects_something():
    quiet, smelly = reading("untrained"), reading("untrained", detected=True, intensity=1.2)
    outlet = play([(0, quiet), (0.1, smelly), (0.2, reading("fault"))])
    assert outlet.heard("lab/detected") == ["false", "true", ""]
    assert outlet.heard("lab/intensity") == ["0.00", "1.20", ""]
    assert shown_in_home_assistant(smelly, "Odor detected", "Intensity") == ["ON", "1.2"]
    assert shown_in_home_assistant(quiet, "Odor detected", "Intensity") == ["OFF", "0.0"]
    assert shown_in_home_assistant(reading("fault"), "Intensity", "Amount") == ["None", "None"]


def test_the_intensity_is_sent_when_it_moves_and_not_when_it_wavers():
    levels = [0.0, 0.2, 0.1, 0.5, 20.0, 21.0, 19.0, 23.0]
    outlet = play((3 * i, reading("untrained", intensity=x)) for i, x in enumerate(levels))
    assert outlet.heard("lab/intensity") == ["0.00", "0.50", "20.00", "23.00"]


def test_the_amount_gets_its_entity_once_there_is_one():
    messages = [status(), reading("air"), reading("None", amount=12.5), reading("air")]
    assert not play(enumerate(messages[:2]), "ha").heard("/amount/config")
    outlet = play(enumerate(messages), "ha")
    assert len(outlet.heard("/amount/config")) == 1
    assert outlet.heard("lab/amount") == ["", "12.5", ""]
    assert shown_in_home_assistant(messages[2], "Amount") == ["12.5"]


def test_a_new_fault_is_a_change():
    outlet = play([(0, reading()), (0.1, reading(faults={"p7": "stuck"}))])
    assert outlet.heard("faults") == ["{}", '{"p7": "stuck"}']


def test_online_never_stands_beside_an_old_answer():
    outlet = play([(0, reading("ethanol")), (1, GONE), (2, status()), (3, reading("air"))])
    said = [text for topic, text in outlet.messages if topic.endswith(("state", "availability"))]
    assert said == ["odor", "online", "offline", "fault", "air", "online"]


def test_changes_outlast_a_short_absence_of_the_broker_but_not_a_long_one():
    publisher = Publisher("lab", None)
    for now, answer in [(0, "acetone"), (10, "air"), (100, "ethanol"), (110, "air")]:
        publisher.take(reading(answer), now)
    assert play([(120, reading("air"))], publisher=publisher).heard("odor") == ["ethanol", ""]


def test_a_change_that_the_broker_did_not_confirm_is_sent_again():
    publisher = Publisher("lab", None)
    broken = play([(0, reading("acetone")), (1, reading("ethanol"))], publisher=publisher)
    broken.confirmed = 9  # the first reading's eight topics, and the availability
    publisher.lose(broken)
    assert play([(2, reading("air"))], publisher=publisher).heard("odor") == ["ethanol", ""]


def test_discovery_follows_each_new_model():
    statuses = [status(classes=()), status(), status(), status(classes=["air", "mint"])]
    outlet = play(enumerate(statuses), "homeassistant")
    no_odor = ["warming_up", "untrained", "air", "unrecognized", "fault"]
    assert [json.loads(text)["options"] for text in outlet.heard("/odor/config")] == [
        no_odor,
        ["ethanol", *no_odor],
        ["mint", *no_odor],
    ]


def shown_in_home_assistant(message, *names):
    entities = discovery(
        "ha", "lab", "enose/lab", ["air", "None", "unavailable", *AWKWARD], 180, True
    )
    value = json.loads(play([(0, message)]).heard("reading")[0])
    shown = {}
    for entity in entities.values():
        template = jinja2.Template(entity["value_template"], undefined=jinja2.StrictUndefined)
        shown[entity["name"]] = text = template.render(value_json=value)
        assert text in entity.get("options", [text])
    return [shown[name] for name in names]


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        (reading("air"), ["air", "air", "90.0", "OFF", "OFF"]),
        (reading("air", faults={"p1": "stuck"}), ["air", "air", "90.0", "OFF", "ON"]),
        (reading("unknown"), ["unrecognized", "unrecognized", "90.0", "ON", "OFF"]),
        (reading("fault"), ["fault", "fault", "None", "None", "ON"]),
        (reading("warming_up"), ["warming_up", "warming_up", "None", "None", "OFF"]),
        (reading("unavailable"), ["odor", "unavailable (odor)", "90.0", "ON", "OFF"]),
        (reading("None"), ["odor", "None (odor)", "90.0", "ON", "OFF"]),
        *[(reading(odor), ["odor", odor, "90.0", "ON", "OFF"]) for odor in AWKWARD],
    ],
)
def test_home_assistant_shows_no_reserved_state_and_keeps_names_as_text(message, shown):
    names = ("State", "Odor", "Confidence", "Odor detected", "Problem")
    assert shown_in_home_assistant(message, *names) == shown


def test_discovery_topics_are_legal_and_distinct_for_any_names():
    found = [
        discovery("ha", name, "enose/x", AWKWARD, 180, True) for name in ("lab 1", "lab_1", "labé1")
    ]
    topics = {topic for entities in found for topic in entities}
    assert len(topics) == len({e["unique_id"] for each in found for e in each.values()}) == 21
    assert all(re.fullmatch(r"ha/\w+/[\w-]+/[\w-]+/config", topic, re.ASCII) for topic in topics)
