"""Seeded damage to what `enose feed` and `enose setup` hear, and what must hold whatever it is."""

import math
import random

from input_mutations import LINE_FORMATS, mutated, mutated_config

from enose.bridges.feed.joiner import AGE_LIMIT_PERIODS, MAX_PERIOD_S, Joiner
from enose.bridges.feed.sources import Source
from enose.daemon.config import load_config
from enose.workbench.setup.config_file import ConfigFile
from enose.workbench.setup.listening import Heard

PAYLOADS = {
    "a=node/sensor/a/state": "%r",
    "b=tele/plug/SENSOR#SDS.PM2.5": '{"Time":"2027-01-02T10:00:00","SDS":{"PM2.5":%r}}',
    "c=zigbee2mqtt/hall#gas.0": '{"gas":[%r],"linkquality":87}',
}
STATES = ["online", "Offline", '{"state":"online"}', '{"state":{"a":[]}}']
SKETCHES = [
    *(line for _, lines in LINE_FORMATS for line in lines),
    "LPG: 12.5 ppm   CO: 3 ppm",
    "MQ2: 301\nMQ 135 = 50.5\n-----",
]


def check_feed(seed):
    """A sound message holds its own time, so a frame shows how old its values are."""
    rng, now, counts = random.Random(seed), 0.0, {"values": 0, "gaps": 0}
    sources = {Source.parse(text): payload for text, payload in PAYLOADS.items()}
    max_age_s = rng.choice([None, 5.0])
    joiner, damaged = Joiner(list(sources), [], max_age_s), seed % 2
    joiner.start(now)
    for _ in range(1000):
        now += rng.choice([0.0, 0.01, 0.3, 1.0, 1.0, 20.0, 400.0])
        source, retained = rng.choice(list(sources)), rng.random() < 0.2
        topic, payload = source.topic, sources[source] % (-1.0 if retained else now)
        if rng.random() < 0.1:
            topic, payload = rng.choice(source.availability_topics()), rng.choice(STATES)
        data = mutated(rng, payload.encode()) if damaged else payload.encode()
        ticked = list(joiner.tick(now)) if rng.random() < 0.5 else []
        for frame in (*ticked, *joiner.take(topic, data, retained, now)):
            assert len(frame) == 3 and not any(map(math.isinf, frame))
            oldest = max(0.0, now - (max_age_s or AGE_LIMIT_PERIODS * MAX_PERIOD_S) - 1e-6)
            assert damaged or not any(value < oldest for value in frame), f"{frame} at {now}"
            for value in frame:
                counts["gaps" if math.isnan(value) else "values"] += 1
    return counts


def check_setup(folder, seed):
    """Whatever the old file and the lines, the new file loads, with both as they were."""
    rng, path = random.Random(seed), folder / "enose.yaml"
    path.write_bytes(mutated_config(seed))
    file, sketch = ConfigFile(path, {}), rng.choice(SKETCHES).encode()
    sketch = mutated(rng, sketch)
    samples = [sketch.replace(b",N", b",%d" % count) for count in range(12)]
    lines = b"\n".join(mutated(rng, s) if rng.random() < 0.2 else s for s in samples).split(b"\n")
    try:
        found = Heard("/dev/new", 9600, lines, [0.7 * at for at in range(len(lines))]).board()
    except ValueError:
        found = None
    if not found:
        return {"not learnt": 1}
    boards = [*file.boards, found.beside(file.boards)]
    if kept := file.write(boards):
        kept.unlink()
    written = load_config(path)
    assert written.devices == [board.config for board in boards]
    if file.config:
        written.devices.pop()
        assert written == file.config
    return {"learnt": 1}
