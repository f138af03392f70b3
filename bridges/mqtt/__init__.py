"""The MQTT bridge's loop, which keeps up both connections."""

import logging
import secrets
import time

from enose.bridges.mqtt.broker import Broker, Dialer, Link
from enose.bridges.mqtt.publisher import Publisher
from enose.bridges.outages import OutageLog
from enose.client.follow import Follower
from enose.core.errors import UserError

TICK_S = 0.5
CLAIM_S = 0.5  # for another bridge of this name to object
MAX_UNCONFIRMED = 500

log = logging.getLogger(__name__)


def daemon_name(socket_path: str) -> str:
    """Wait for the daemon, and return the name in its configuration."""
    outages = OutageLog()
    with Follower(socket_path, streams=()) as follower:
        while not follower.status:
            outages.note(follower.receive())
        return str(follower.status["name"])


class MqttBridge:
    def __init__(self, broker: Broker, name: str, discovery_prefix: str | None) -> None:
        self._broker, self._name = broker, name
        self._publisher = Publisher(name, discovery_prefix)
        self._birth_topic = discovery_prefix and f"{discovery_prefix}/status"
        self._claim_topic = f"{self._publisher.root}/claim"
        self._claim = f"{time.time():017.6f} {secrets.token_hex(4)}"  # the oldest sorts first
        self._link: Link | None = None
        availability = self._publisher.availability_topic
        wanted = (self._claim_topic, availability, self._publisher.reading_topic, self._birth_topic)
        topics = [topic for topic in wanted if topic]
        self._dialer = Dialer(broker, (availability, "offline"), topics)

    def run(self, socket_path: str) -> None:
        """Publish until an exception, such as KeyboardInterrupt, ends it."""
        outages = OutageLog()
        try:
            with Follower(socket_path) as follower:
                while True:
                    self._tend_link()  # first, so that a waiting replay starts with a broker there
                    if self._link and self._link.sent - self._link.confirmed > MAX_UNCONFIRMED:
                        time.sleep(0.01)  # the daemon's own queue is bounded; paho's is not
                        continue
                    if message := follower.receive(TICK_S):
                        outages.note(message)
                        self._publisher.take(message, time.monotonic())
                    if self._link:
                        self._publisher.flush(self._link, time.monotonic())
        finally:
            if self._link:
                self._publisher.take({"type": "gone"}, time.monotonic())
                self._publisher.flush(self._link, time.monotonic())
                self._link.close(patience_s=2.0)

    def _tend_link(self) -> None:
        if self._link and self._link.broken:
            self._dialer.note_loss()
            self._publisher.lose(self._link)
            self._link = None
        if not self._link and (link := self._dialer.dial()):
            self._adopt(link)
        if self._link:
            self._listen(self._link)

    def _adopt(self, link: Link) -> None:
        link.publish(self._claim_topic, self._claim, retain=False)
        time.sleep(CLAIM_S)
        self._listen(link)
        self._link = link
        log.info("publishing to %s under %s/", self._broker, self._publisher.root)

    def _listen(self, link: Link) -> None:
        while link.inbox:
            message = link.inbox.popleft()
            heard = (message.topic, message.payload)
            if message.retain:
                if message.topic == self._publisher.reading_topic:  # an earlier version left it
                    link.publish(message.topic, "")
            elif message.topic == self._claim_topic:
                self._settle_claim(link, bytes(message.payload))
            elif heard == (self._birth_topic, b"online"):
                self._publisher.repeat()
            elif (
                heard == (self._publisher.availability_topic, b"offline") and self._publisher.online
            ):
                self._publisher.repeat()  # the will of an earlier connection, come late

    def _settle_claim(self, link: Link, claim: bytes) -> None:
        """Every new Pi is called raspberrypi, and two noses must not mix their readings."""
        if claim > self._claim.encode():
            link.publish(self._claim_topic, self._claim, retain=False)
            self._publisher.repeat()
        elif claim and claim != self._claim.encode():
            self._link = None
            link.close(patience_s=2.0)
            raise UserError(
                f"another nose already publishes as {self._name!r} on {self._broker}."
                " Give this one its own --name."
            )
