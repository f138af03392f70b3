"""Setup, and the units around the daemon. It leaves the install as it found it."""

import json
import re

from machine import CONFIG, journal, plug_serial_board, status, unit

PIPE = "/run/enose/board.pipe"
FED = f"""
warmup: 0
devices:
  - {{name: wifi, driver: pipe, path: {PIPE}, channels: [mq3, gas]}}
"""
VAPOR = "/run/enose/vapor.txt"
SIMULATED = f"""
model: /var/lib/enose/model.npz
state: /var/lib/enose/state.npz
warmup: 0
devices:
  - {{name: simulated, driver: simulator, control: {VAPOR}, speedup: 2}}
"""
STATION = ("enose", "enose-events", "enose-web", "enose-mqtt")
# The guest's kernel has no simulated GPIO chip, so the tests' own takes gpiod's place.
STAND_IN = """
[Service]
ExecStart=
ExecStart=/opt/enose/bin/python /mnt/enose/tests/support/gpio_chip.py sampler
ExecStopPost=
ExecStopPost=/opt/enose/bin/python /mnt/enose/tests/support/gpio_chip.py sampler --off
ReadWritePaths=/srv/chip
Restart=no
"""
ASK_PAGE = """
import sys, urllib.request as r
path, *post = sys.argv[1:]
headers = {"Authorization": f"Bearer {post[0]}", "Content-Type": "application/json"} if post else {}
request = r.Request(f"http://127.0.0.1:8765{path}", post[1].encode() if post else None, headers)
print(r.urlopen(request).read().decode())
"""


def _configure(guest, text):
    guest.run(f"cat > {CONFIG} <<END{text}END\nsystemctl restart enose")


def _query(guest):
    return json.loads(guest.run("enose query --json"))


def _events(guest):
    return [json.loads(line) for line in guest.run("enose events --json", "member").splitlines()]


def _smell(guest, vapor):
    """Returns the id of its event."""
    before = len(_events(guest))
    guest.wait_until(lambda: _query(guest)["detected"] is False)
    guest.run(f"sleep 40; echo {vapor} > {VAPOR}; sleep 15; echo air > {VAPOR}; sleep 40")
    guest.wait_until(lambda: [e for e in _events(guest)[before:] if not e["ongoing"]])
    return _events(guest)[before]["id"]


def _page(guest, *arguments):
    return guest.attempt(f"python3 -c '{ASK_PAGE}' {' '.join(arguments)}")


def _compiled_nothing(guest, cache):
    assert guest.run(f"find {cache} -name '*.nbc'")
    assert guest.run(f"find {cache} -type f -newer {CONFIG}") == ""


def _unharmed(guest):
    """Returns the least memory that was available since the last call."""
    for name in STATION:
        assert (unit(guest, "SubState", name), unit(guest, "NRestarts", name)) == ("running", "0")
    assert "oom_kill 0" in guest.run("grep oom_kill /proc/vmstat")
    available_kb = re.findall(r"\d+", guest.run("cat /run/available; : > /run/available"))
    return f"{min(map(int, available_kb)) // 1024} MB available at least"


def setup_learns_a_usb_board_and_leaves_it_alone_afterwards(guest):
    guest.run(f"cp {CONFIG} /root/first.yaml")
    plug_serial_board(guest)
    assert "sudo enose setup" in guest.refused("enose setup --yes", user="member")
    said = guest.run("enose setup --yes")
    assert "16 of 16 channels read" in said, said
    assert "port: /dev/serial/by-id/usb-Maker_Nose_1-if00" in guest.run(f"cat {CONFIG}")
    guest.run("cmp /root/first.yaml /etc/enose/enose.old.yaml")
    run_id, said = status(guest)["run_id"], guest.run("enose setup --yes")
    assert "left alone" in said and "needs no change" in said, said
    assert status(guest)["run_id"] == run_id
    guest.run("systemctl stop board; modprobe -r g_serial")


def the_feed_brings_new_values_from_mosquitto_to_the_daemon(guest):
    _configure(guest, FED)
    sources = "mq3=node/sensor/mq3/state gas=tele/plug/SENSOR#BME680.Gas"
    guest.run(f"""
        mosquitto_pub -h 127.0.0.1 -r -t node/sensor/mq3/state -m 666
        echo 'ENOSE_FEED_OPTIONS="--broker 127.0.0.1 --pipe {PIPE} {sources}"' > /etc/enose/feed.env
        systemctl start enose-feed
    """)
    guest.wait_until(lambda: "listening" in journal(guest, "enose-feed"))
    guest.run("""systemd-run --collect --unit plug mosquitto_pub --repeat 9999 --repeat-delay 1 \
        -h 127.0.0.1 -t tele/plug/SENSOR -m '{"BME680":{"Gas":186.43}}'""")
    frame = "from enose.client import Client; print(next(Client().frames())['values'])"
    assert guest.run(f'/opt/enose/bin/python -c "{frame}"') == "{'mq3': None, 'gas': 186.43}"
    guest.run("systemctl stop plug enose-feed")


def the_samplers_outputs_go_off_when_all_its_processes_die_or_hang(guest):
    guest.refused(
        "cp /opt/enose/share/sampler/sampler.yaml /etc/enose; systemctl start enose-sampler"
    )
    guest.wait_until(lambda: "no GPIO chip" in guest.run("journalctl -u enose-sampler"))
    drop_ins = "/run/systemd/system/enose-sampler.service.d"
    guest.run(f"""
        systemctl stop enose-sampler
        install -d -m 777 /srv/chip {drop_ins}
        echo pinctrl-rp1 > /srv/chip/label
        mkfifo -m 666 /srv/chip/edges
        echo 'chip: /srv/chip' >> /etc/enose/sampler.yaml
        echo '{STAND_IN}' > {drop_ins}/stand-in.conf
        systemctl daemon-reload
    """)
    for signal, result in (("KILL", "signal"), ("STOP", "watchdog")):
        guest.run("systemctl start enose-sampler")
        guest.wait_until(lambda: "high.24" in guest.run("ls /srv/chip"))  # the fault's LED
        # Frozen first, or the guard would switch the LED off before its own turn came.
        guest.run(f"systemctl kill -s STOP enose-sampler; systemctl kill -s {signal} enose-sampler")
        guest.wait_until(lambda: unit(guest, "ActiveState", "enose-sampler") == "failed")
        assert unit(guest, "Result", "enose-sampler") == result
        assert "high" not in guest.run("ls /srv/chip")
    guest.run(f"rm -r {drop_ins}; systemctl daemon-reload; systemctl reset-failed enose-sampler")


def the_page_teaches_an_event_beside_the_whole_station(guest):
    _configure(guest, SIMULATED)
    guest.run("""
        echo 'ENOSE_MQTT_OPTIONS="--broker 127.0.0.1"' > /etc/enose/mqtt.env
        systemctl start enose-web enose-mqtt
        systemd-run --collect --unit memory sh -c \
            'while sleep 0.5; do grep MemAvailable /proc/meminfo; done >> /run/available'
    """)
    event = _smell(guest, "ethanol")
    secret = re.search(r"#pair=(\S+)", guest.run("enose web --pair", user="member"))[1]
    lesson = json.dumps({"action": "label", "ids": [event], "name": "wine"})
    assert _page(guest, "/teach", "wrong", f"'{lesson}'")[0] != 0
    assert _page(guest, "/teach", secret, f"'{lesson}'")[0] == 0

    def ending():
        news = json.loads(_page(guest, "/live")[1])["teaching"]
        return news["type"] != "progress" and news

    assert (news := guest.wait_until(ending))["type"] == "result", news
    assert "wine" in status(guest)["model"]["classes"]
    _compiled_nothing(guest, "/var/cache/enose-web")
    assert secret not in guest.run("journalctl")
    return _unharmed(guest)


def a_member_teaches_another_at_the_shell(guest):
    guest.run(f"umask 077; enose teach {_smell(guest, 'toluene')} --as paint", user="member")
    assert {"wine", "paint"} <= set(status(guest)["model"]["classes"])
    _compiled_nothing(guest, "~member/.cache/numba")
    return _unharmed(guest)


def the_page_keeps_its_history_and_its_pairing_over_a_restart(guest):
    secret = re.search(r"#pair=(\S+)", guest.run("umask 077; enose web --pair"))[1]
    guest.run("systemctl restart enose-web")
    guest.wait_until(lambda: _page(guest, "/pair", secret, "{}")[0] == 0)
    assert guest.run("find /var/lib/enose/web -name 'history-*' -size +0")
    guest.run(f"""
        systemctl stop memory {" ".join(STATION)}
        find /var/lib/enose -type f -delete
        rm {PIPE} {VAPOR}
        cp /root/first.yaml {CONFIG}
        systemctl start enose enose-events
    """)
