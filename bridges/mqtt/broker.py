"""One connection to an MQTT broker."""

import logging
import secrets
import ssl
import threading
import time
from collections import deque
from dataclasses import dataclass, field
from typing import Any

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.reasoncodes import ReasonCode

from enose.core.errors import UserError

CONNECT_TIMEOUT_S = 5.0
RETRY_S = 2.0
MAX_UNREAD = 1024  # four messages for each channel that a nose can have
BAD_LOGIN_CODES = (134, 135)  # paho gives MQTT 5's reason codes for every version

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Broker:
    host: str
    port: int
    username: str | None = None
    password: str | None = field(default=None, repr=False)
    tls: ssl.SSLContext | None = None
    keepalive_s: int = 10

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


class Unreachable(Exception):
    """No connection came about, but a later try may work."""


class Rejected(Unreachable):
    """The login or the certificate is wrong."""


class Link:
    """Connects at once, and is of no use after it breaks.

    paho could reconnect, but it would then resend what was unconfirmed, however old it had become.
    """

    def __init__(self, broker: Broker, will: tuple[str, str] | None, topics: list[str]) -> None:
        self.inbox: deque[MQTTMessage] = deque(maxlen=MAX_UNREAD)
        self.stirred = threading.Event()  # set by each message; its reader clears it
        self.sent = self.confirmed = 0  # a broker confirms messages in their order
        self.broken = False
        self._answer: ReasonCode | None = None
        self._answered = threading.Event()
        client_id = f"enose{secrets.token_hex(8)}"
        self._client = Client(CallbackAPIVersion.VERSION2, client_id, reconnect_on_failure=False)
        self._client.on_connect = self._on_connect
        self._client.on_disconnect = self._on_disconnect
        self._client.on_publish = self._on_publish
        self._client.on_message = self._on_message
        if will:
            self._client.will_set(*will, qos=1, retain=True)
        self._connect(broker)
        self._client.subscribe([(topic, 1) for topic in topics])

    def publish(self, topic: str, payload: str, retain: bool = True) -> None:
        self.sent += 1
        self._client.publish(topic, payload, qos=1, retain=retain)

    def close(self, patience_s: float = 0.0) -> None:
        """The broker forgets the will of a client that says goodbye."""
        deadline = time.monotonic() + patience_s
        while self.confirmed < self.sent and not self.broken and time.monotonic() < deadline:
            time.sleep(0.01)
        self._client.disconnect()
        while not self.broken and time.monotonic() < deadline:
            time.sleep(0.01)

    def _connect(self, broker: Broker) -> None:
        if broker.username:
            self._client.username_pw_set(broker.username, broker.password)
        if broker.tls:
            self._client.tls_set_context(broker.tls)
        self._client.connect_timeout = CONNECT_TIMEOUT_S
        try:
            self._client.connect(broker.host, broker.port, broker.keepalive_s)
        except ssl.SSLCertVerificationError as error:
            raise Rejected(
                f"cannot trust {broker}: {error.verify_message.rstrip('.')}. Use the host name in"
                " its certificate, and name its authority with --ca-file."
            ) from None
        except OSError as error:
            hint = " Does that port use TLS?" if broker.tls else ""
            raise Unreachable(f"cannot reach {broker}: {error.strerror or error}.{hint}") from None
        self._client.loop_start()
        self._answered.wait(CONNECT_TIMEOUT_S)
        answer = self._answer
        if answer is not None and not answer.is_failure:
            return
        self.close()
        if answer is None:
            raise Unreachable(f"{broker} does not answer in MQTT. Check the port and --tls.")
        if answer.value in BAD_LOGIN_CODES:
            raise Rejected(f"{broker} refuses the login. Check --username and the password.")
        raise Unreachable(f"{broker} refuses the connection: {answer}.")

    def _on_connect(
        self, _client: Client, _data: Any, _flags: Any, answer: ReasonCode, _: Any
    ) -> None:
        self._answer = answer
        self._answered.set()

    def _on_disconnect(self, *_: Any) -> None:
        self.broken = True
        self._answered.set()

    def _on_message(self, _client: Client, _data: Any, message: MQTTMessage) -> None:
        self.inbox.append(message)
        self.stirred.set()

    def _on_publish(self, *_: Any) -> None:
        self.confirmed += 1


class Dialer:
    """Makes one link after another, and logs each kind of trouble once."""

    def __init__(self, broker: Broker, will: tuple[str, str] | None, topics: list[str]) -> None:
        self._broker, self._will, self._topics = broker, will, topics
        self._retry_at = 0.0
        self._trouble: str | None = None
        self._has_connected = False

    def dial(self) -> Link | None:
        """None if that fails, or is not due. A login that has never worked is a UserError."""
        if time.monotonic() < self._retry_at:
            return None
        try:
            link = Link(self._broker, self._will, self._topics)
        except Unreachable as error:
            if isinstance(error, Rejected) and not self._has_connected:
                raise UserError(str(error)) from None
            self._complain(str(error))
            return None
        finally:
            self._retry_at = time.monotonic() + RETRY_S
        self._trouble, self._has_connected = None, True
        return link

    def note_loss(self) -> None:
        self._complain(f"lost the connection to {self._broker}.")

    def _complain(self, trouble: str) -> None:
        if trouble != self._trouble:
            self._trouble = trouble
            log.warning("%s Trying again.", trouble)
