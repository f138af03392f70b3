"""`enose feed`: from sensors' MQTT topics to the lines that the `pipe` driver reads."""

import logging
import time

from enose.bridges.feed.joiner import Joiner
from enose.bridges.feed.pipe import Pipe
from enose.bridges.mqtt.broker import Broker, Dialer, Link

TICK_S = 0.25
HELD_UP_S = 2.0

log = logging.getLogger(__name__)


def feed(broker: Broker, joiner: Joiner, pipe: Pipe) -> None:
    """Run until an exception, such as KeyboardInterrupt, ends it."""
    dialer = Dialer(broker, None, joiner.subscriptions)
    while True:
        if link := dialer.dial():
            log.info("listening to %s", broker)
            joiner.start(time.monotonic())
            try:
                _relay(link, joiner, pipe)
            finally:
                link.close()
            dialer.note_loss()
        time.sleep(TICK_S)


def _relay(link: Link, joiner: Joiner, pipe: Pipe) -> None:
    """Until the link breaks, or this process was held up, and what waits there is of any age."""
    awake_at = time.monotonic()
    while not link.broken and (now := time.monotonic()) - awake_at < HELD_UP_S:
        awake_at = now
        link.stirred.clear()
        if link.inbox:
            message = link.inbox.popleft()
            frames = joiner.take(message.topic, bytes(message.payload), message.retain, now)
        else:
            frames = joiner.tick(now)
        for frame in frames:
            pipe.write(frame)
        if not link.inbox:
            link.stirred.wait(TICK_S)
