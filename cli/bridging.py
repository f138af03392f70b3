"""What the commands that run as services beside the daemon share."""

import logging
import signal
from collections.abc import Iterator
from contextlib import contextmanager

from enose.core.errors import UserError


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise UserError(
            f'{error.name} is not installed. In the enose clone, run: pip install ".[{extra}]"'
        ) from None


def become_service(command: str) -> None:
    """Log to standard error, and let SIGTERM run the clean-up on its way to status 0."""
    logging.basicConfig(level=logging.INFO, format=f"enose {command}: %(message)s")
    signal.signal(signal.SIGTERM, _stop)


def _stop(*_: object) -> None:
    raise SystemExit(0)
