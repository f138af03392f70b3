"""The daemon's side of docs/protocol.md, for sizes, names and silences that a test must dictate."""

import json
import socketserver
import threading
from contextlib import contextmanager, suppress

CHANNELS = ["p1", "p2", "mq3", "temperature"]


def status(channels=CHANNELS, classes=("air", "ethanol"), **fields):
    model = classes and {"hash": "+".join(classes), "classes": list(classes)}
    return {
        "type": "status",
        "version": "1.0",
        "run_id": "a",
        "name": "bench",
        "source": "live",
        "warmup_left_s": 0.0,
        "channels": list(channels),
        "frames": 7,
        "dropped": 2,
        "step_seconds": {"count": 7, "sum": 0.0007, "buckets": [[0.0001, 3], [0.001, 6]]},
        "model": model or None,
        **fields,
    }


def reading(answer="air", confidence=0.9, seq=0, **fields):
    """`answer` is a state, or else the name of an odor."""
    is_odor = answer not in ("warming_up", "untrained", "air", "unknown", "fault")
    belief = None
    if is_odor:
        belief = {"air": 1 - confidence, answer: confidence}
    elif answer in ("air", "unknown"):
        belief = {"air": confidence, "ethanol": 1 - confidence}
    return {
        "type": "reading",
        "seq": seq,
        "time": float(seq),
        "state": "odor" if is_odor else answer,
        "odor": answer if is_odor else None,
        "confidence": belief and confidence,
        "belief": belief,
        "faults": {},
        "detected": None if answer in ("warming_up", "fault") else is_odor or answer == "unknown",
        "intensity": None if answer in ("warming_up", "fault") else 0.0,
        "amount": None,
        **fields,
    }


def frame(values, seq=0, channels=CHANNELS):
    values = dict(zip(channels, values, strict=True))
    return {"type": "frame", "seq": seq, "time": float(seq), "monotonic": seq, "values": values}


GONE = {"type": "gone", "message": "no daemon.", "ended": False}


class ScriptedNose:
    def __init__(self, status):
        self.status, self.reading = status, reading("warming_up", seq=-1)
        self.watchers = []
        self.lock = threading.Lock()

    def send(self, *messages):
        with self.lock:
            self.reading = messages[-1]
            for watcher in self.watchers:
                self.write(watcher, *messages)

    @staticmethod
    def write(connection, *messages):
        with suppress(OSError):
            connection.sendall("".join(json.dumps(message) + "\n" for message in messages).encode())


@contextmanager
def scripted_nose(socket_path, **status_fields):
    nose = ScriptedNose(status(**status_fields))

    class Handler(socketserver.StreamRequestHandler):
        def handle(self):
            with suppress(ConnectionError):
                for line in self.rfile:
                    method = json.loads(line)["method"]
                    with nose.lock:
                        if method == "status":
                            nose.write(self.request, nose.status)
                        elif method == "watch":
                            nose.watchers.append(self.request)
                            nose.write(self.request, nose.reading)

    with socketserver.ThreadingUnixStreamServer(str(socket_path), Handler) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield nose
        finally:
            server.shutdown()
            socket_path.unlink()
            for watcher in nose.watchers:
                with suppress(OSError):
                    watcher.shutdown(2)
