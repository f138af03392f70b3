"""`enose feed` under a flood of messages, from a broker that is killed again and again."""

import os
import time
from contextlib import suppress
from pathlib import Path

from bridge_rig import enose, free_port, listening, mosquitto
from daemons import wait_until

TOPIC = "node/sensor/mq3/state"
BURSTS, BURST = 20, 500  # in each round; a burst fits in the feed's inbox and in the pipe
GROWTH_MB = 2.0


def flood_feed(folder, rounds):
    os.mkfifo(folder / "feed.pipe")
    pipe, port = os.open(folder / "feed.pipe", os.O_RDWR | os.O_NONBLOCK), free_port()
    flags = ["--broker", f"127.0.0.1:{port}", "--pipe", folder / "feed.pipe", f"mq3={TOPIC}"]
    received, memory_mb, descriptors = bytearray(b"\n"), [], []

    def arrived(value):
        with suppress(BlockingIOError):
            received.extend(os.read(pipe, 65536))
        return received.endswith(b"\n%d\n" % value)

    def greeted(board):
        board.client.publish(TOPIC, 0)
        time.sleep(0.1)
        return arrived(0)

    with enose("feed", *flags) as feed:
        proc, sent = Path(f"/proc/{feed.pid}"), 0
        for _ in range(rounds):
            with mosquitto(folder, port), listening(port) as board:
                wait_until(lambda board=board: greeted(board))
                for _ in range(BURSTS):
                    for sent in range(sent + 1, sent + BURST + 1):  # noqa: B020
                        board.client.publish(TOPIC, sent)
                    wait_until(lambda sent=sent: arrived(sent))
                memory_mb.append(int((proc / "statm").read_text().split()[1]) * 4096 / 1e6)
                descriptors.append(len(list((proc / "fd").iterdir())))
    os.close(pipe)
    values = [int(line) for line in received.split() if line != b"0"]
    flat = max(memory_mb) - memory_mb[1] < GROWTH_MB
    return [
        (values == [*range(1, sent + 1)], "the feed passes each value once", f"{len(values):,}"),
        (flat, "its memory is flat", f"{memory_mb[1]:.1f} MB, then {max(memory_mb):.1f} at most"),
        (max(descriptors) == descriptors[0], "it leaks no descriptor", descriptors),
    ]
