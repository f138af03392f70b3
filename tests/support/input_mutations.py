"""Seeded damage to serial lines, requests and configurations, and what must hold whatever it is.

Each `check_` function returns the outcomes of one case, for counting.
"""

import json
import math
import random
import socket
from pathlib import Path

import msgspec
from rigs import device, running_rig

from enose.core.errors import UserError
from enose.daemon.config import load_config
from enose.drivers.rig import Rig
from enose.formats.lines.grammar import checksum

PIECES = [
    *"\r\t\0\x0c\x1b,;:=*\"'\\{}[]#.-+_eE 09é\u2028\ufeff",
    "nan",
    "inf",
    "ovf",
    "null",
    "true",
]
PIECES += ["1e999", "1e308", "1e-320", "-0", "0x10", "9" * 25, "9" * 5000, "\\ud800", "[" * 2000]

ABC = {"channels": ["a", "b", "c"]}
LINE_FORMATS = [
    ({}, ["1.5,2,3e2", "1;2;3;", "1\t2\t3", " 1 2  3\r", "a:1 b:2 c:3", "1,,nan"]),
    ({"keys": ["x", "y z", "w"]}, ['{"x": 1, "y z": 2.5, "w": null}', "x=1 V, y z=2, w=3 ppm"]),
    ({"keys": ["x", "y", "z"], "counter": True}, ["n:N x:1 y:2 z:3"]),
    ({"columns": [4, 2, 1], "fields": 5}, ["1,2,12:00,4,x", "1 2 x 4 5"]),
    ({"prefix": "$G", "counter": True}, ["$G,N,1,2,3", "$G N 1 2 3"]),
    ({"prefix": "ENOSE", "counter": True, "checksum": True}, ["ENOSE,N,1.5,2,3"]),
    ({"supply": 1023, "load_ohms": 1e4, "across": ["load", "sensor", "load"]}, ["512,0,1023"]),
    ({"sentinels": [-1], "range": [-5, 1e308], "scale": 1e12}, ["-1,2,3", "1e300;-6;ovf"]),
]
LINES_PER_CASE = 1000

# Streams never end, so their answers cannot be counted; the soak has those.
REQUESTS = [f'{{"method":"{m}"}}' for m in ("query", "status", "reload", "rebaseline", "sniff")]
REQUESTS += ['{"id": [1, {"a": null}], "method": "qu\\u0065ry"}\r', '["query"]', "query", ""]

EXAMPLES = sorted((Path(__file__).parents[2] / "deploy" / "examples").glob("*.yaml"))
YAML_VALUES = ["0", "-1", "1e400", ".inf", ".nan", "~", "[]", "{}", "yes", "0x48", "[[1]]", "[a,a]"]
YAML_VALUES += ["[1,2]", "[[320,0]]", "[0,~]", "{a:}", "*a"]
YAML_VALUES += ["&a [*a]", "&a {<<: *a}", "!!binary x", "|", "? x", "~nobody/x", "9" * 39, "²"]
YAML_VALUES += ['"\\0"', '"\\ud800"', '"\\e[2J"', '"a\\n"', '""', "x" * 300, "/" + "x/" * 2000]
YAML_KEYS = """<< name driver channels rate bus address addresses inputs keys columns fields range
    scale supply load_ohms across supply_input start poll port path control vapors seed baud
    socket model state warmup devices sentinels conversion_rate profile prefix chip bits""".split()  # noqa: SIM905


def mutated(rng, data, pieces=PIECES):
    data = bytearray(data)
    for _ in range(rng.choices([0, 1, 2, 5], [1, 4, 3, 1])[0]):
        start, other = rng.randint(0, len(data)), rng.randint(0, len(data))
        new = [rng.choice(pieces).encode(), b"", data[other : other + 20], rng.randbytes(1)]
        end = start + rng.choices([0, 1, 4, 999], [6, 6, 3, 1])[0]
        data[start:end] = rng.choices(new, [8, 3, 2, 2])[0]
    return bytes(data)


def assert_clear(error):
    lines = str(error).split("\n")
    assert len(lines) <= 2 and all(map(str.isprintable, lines)), f"unclear message {error!r:.300}"


def _lines_counted(rig):
    """A sample may have come in parts, as with a sensor a line."""
    status, (board,) = rig.status(), rig.rig._devices
    return status["samples"] + status["skipped_lines"] + board._parser.grammar.block.used_parts


def check_lines(folder, seed):
    """Through a real pipe and driver: each line is a frame of finite numbers, or is counted."""
    rng = random.Random(seed)
    keys, samples = rng.choice(LINE_FORMATS)
    lines = []
    for count in range(LINES_PER_CASE):
        line = mutated(rng, rng.choice(samples).replace(",N", f",{count}").encode())
        line = line.replace(b":N", b":%d" % count).replace(b" N", b" %d" % count)
        if keys.get("checksum"):  # damage before the checksum, too, or little would get past it
            line = mutated(rng, line + b"*" + checksum(line)) if count % 2 else line
            line += b"" if count % 2 else b"*" + checksum(line)
        lines.append(line.replace(b"\n", b"")[:16_000] + b"\n")
    with running_rig(device("pipe", path=folder / "pipe", **ABC, **keys)) as rig:
        errors = []
        rig.loop.set_exception_handler(lambda _, context: errors.append(context["exception"]))
        rig.wait(lambda: rig.status()["open"])
        (folder / "pipe").write_bytes(b"".join(lines))
        rig.wait(lambda: errors or _lines_counted(rig) == len(lines))
        if errors:
            raise errors[0]
        status = rig.status()
    assert len(rig.frames) == status["samples"]
    assert all(len(f.values) == 3 and not any(map(math.isinf, f.values)) for f in rig.frames)
    assert all((entry["line"] + entry["reason"]).isprintable() for entry in status["unparsed"])
    msgspec.json.encode(status)
    return {"taken": status["samples"], "skipped": status["skipped_lines"]}


def check_requests(daemon, seed):
    """Each line gets one answer, which is never `internal`, until one is too long."""
    rng = random.Random(seed)
    data = b"".join(mutated(rng, rng.choice(REQUESTS).encode()) + b"\n" for _ in range(20))
    lines = data.split(b"\n")[:-1]
    too_long = [number for number, line in enumerate(lines, 1) if len(line) > 4096]
    received = b""
    with socket.socket(socket.AF_UNIX) as client:
        client.settimeout(30)
        client.connect(str(daemon.socket_path))
        cut = rng.randint(0, len(data))
        try:
            client.sendall(data[:cut])
            client.sendall(data[cut:])
            client.shutdown(socket.SHUT_WR)
        except ConnectionError:
            assert too_long
        try:
            while chunk := client.recv(1 << 16):
                received += chunk
        except ConnectionResetError:
            assert too_long
    answers = [json.loads(line) for line in received.splitlines()]
    assert len(answers) == min(too_long, default=len(lines))
    errors = [answer["error"] for answer in answers if answer["type"] == "error"]
    assert "internal" not in errors and ("line_too_long" in errors) == bool(too_long)
    return {"taken": len(answers) - len(errors), "refused": len(errors)}


def mutated_config(seed):
    rng = random.Random(seed)
    lines = [line for line in rng.choice(EXAMPLES).read_text().splitlines() if line[:1] != "#"]
    for _ in range(rng.randint(0, 2)):
        at, value = rng.randrange(len(lines)), rng.choice(YAML_VALUES)
        indent = " " * (len(lines[at]) - len(lines[at].lstrip(" -")))
        if rng.random() < 0.5:
            lines[at] = f"{lines[at].partition(':')[0]}: {value}"
        else:
            lines.insert(at + 1, f"{indent}{rng.choice(YAML_KEYS)}: {value}")
    text = "\n".join(lines).encode()
    return mutated(rng, text, [*PIECES, *YAML_VALUES, "\n", "\n---\n"]) if seed % 2 else text


def check_config(folder, content):
    """What loads must also build its drivers. None is started, so no port is opened."""
    (folder / "enose.yaml").write_bytes(content)
    try:
        config = load_config(folder / "enose.yaml")
        msgspec.json.encode(Rig(config.devices, None, print).status())
    except UserError as error:
        assert_clear(error)
        return {"refused": 1}
    return {"taken": 1}
