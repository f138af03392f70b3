"""Who may change the nose.

Each pairing is an empty file named after its secret's hash. So the secret is stored nowhere on the
nose, the shell and the service need no lock between them, and a revocation holds at once.
"""

import hashlib
import secrets
import threading
from collections import deque
from pathlib import Path

SECRET_BYTES = 16
WRONG_GUESSES = 5  # from one address in a period
GUESS_PERIOD_S = 60
REMEMBERED_GUESSES = 1000


class TooManyGuesses(Exception):
    pass


class Pairings:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._lock = threading.Lock()
        self._wrong: deque[tuple[str, float]] = deque(maxlen=REMEMBERED_GUESSES)

    def add(self) -> str:
        """A new secret, beside the earlier ones."""
        secret = secrets.token_urlsafe(SECRET_BYTES)
        self._file(secret).touch()
        return secret

    def revoke_all(self) -> int:
        # Not `glob`, which finds nothing in a folder that it may not read.
        files = [file for file in self._folder.iterdir() if file.suffix == ".paired"]
        for file in files:
            file.unlink()
        return len(files)

    def admits(self, secret: str, address: str, now: float) -> bool:
        """An address that has had its guesses learns nothing, not even from the right secret."""
        with self._lock:
            recent = sum(who == address and now - at < GUESS_PERIOD_S for who, at in self._wrong)
            if recent >= WRONG_GUESSES:
                raise TooManyGuesses
            try:
                self._file(secret).stat()
            except OSError:
                self._wrong.append((address, now))
                return False
            return True

    def _file(self, secret: str) -> Path:
        return self._folder / f"{hashlib.sha256(secret.encode()).hexdigest()}.paired"
