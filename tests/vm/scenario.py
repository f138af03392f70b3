"""The life of an install. Each step starts from where the one before it ended."""

import json
import re

INSTALL = "/root/enose/deploy/install.sh"
# Under emulation, pip would spend many minutes on byte-compiling modules that nothing imports.
OFFLINE = f"PIP_COMPILE=false {INSTALL} --wheels /mnt/wheels"
BYTE_COMPILE = (
    "/opt/enose/bin/python -c 'import numba, enose.cli.doctor, enose.cli.run,"
    " enose.daemon.sources.live, enose.daemon.service; numba.njit(lambda: 0)()'"
)
CONFIG = "/etc/enose/enose.yaml"
BOARDS = f"""
model: /var/lib/enose/model.npz
state: /var/lib/enose/state.npz
warmup: 0
devices:
  - name: polymer
    driver: serial
    port: /dev/serial/by-id/usb-Maker_Nose_1-if00
    channels: [{", ".join(f"p{number}" for number in range(1, 17))}]
    timeout: 20
  - name: mox
    driver: ads1115
    rate: 0.5
    channels: [m1, m2]  # with three or more, the stub's constant values would be a frozen array
    inputs: [0, 4]
"""
KEPT = f"cat {CONFIG} /var/lib/enose/model.npz /var/lib/enose/logs/kept.csv | sha256sum"
KERNELS = "find /var/cache/enose -name '*.nbc' -printf '%p %s %T@\\n' | sort"

STEPS = []


def step(function):
    STEPS.append(function)
    return function


def unit(guest, key, name="enose"):
    return guest.run(f"systemctl show --value -p {key} {name}")


def status(guest):
    code, output = guest.attempt("enose status --json", user="member")
    return {} if code else json.loads(output)


def await_air(guest):
    def healthy():
        now = status(guest)
        return now.get("state") == "air" and not now["faults"]

    guest.wait_until(healthy)


def journal(guest):
    return guest.run(f"journalctl -o cat _SYSTEMD_INVOCATION_ID={unit(guest, 'InvocationID')}")


def plug_serial_board(guest):
    guest.run("""
        modprobe dummy_hcd
        modprobe g_serial idVendor=0x2341 iManufacturer=Maker iProduct=Nose iSerialNumber=1
        udevadm wait --timeout=120 /dev/ttyGS0 /dev/serial/by-id/usb-Maker_Nose_1-if00
        systemd-run --collect --unit board python3 /mnt/enose/tests/vm/board.py /mnt/lines.txt
    """)


def plug_i2c_board(guest):
    """Bus 0 is the chipset's. The stub is plain memory: a code is 0x3E, then a request byte."""
    guest.run("""
        modprobe i2c-stub chip_addr=0x48,0x49
        udevadm wait --timeout=120 /dev/i2c-1
        /opt/enose/bin/python -c 'from smbus2 import SMBus
for address in 0x48, 0x49: SMBus(1).write_byte_data(address, 0, 0x3E)'
    """)


@step
def the_installer_refuses_a_32_bit_os_and_an_ordinary_user(guest):
    guest.run("""
        cp -r /mnt/enose /root/enose
        useradd --create-home member
        useradd --create-home stranger
        mkdir /root/32
        printf '#!/bin/sh\\necho 32\\n' > /root/32/getconf
        chmod +x /root/32/getconf
    """)
    assert "32-bit, and numba" in guest.refused(f"PATH=/root/32:$PATH {OFFLINE}")
    assert "sudo" in guest.refused("/mnt/enose/deploy/install.sh", user="member")
    assert guest.run("ls /opt") == ""


@step
def a_fresh_install_with_no_board_is_ready_and_says_what_to_do(guest):
    said = guest.run(f"umask 077; SUDO_USER=member {OFFLINE}")
    assert f"sudoedit {CONFIG}" in said, said
    guest.run(BYTE_COMPILE)
    assert (unit(guest, "SubState"), unit(guest, "NRestarts")) == ("running", "0")
    guest.wait_until(lambda: status(guest)["faults"].get("polymer") == "absent")
    assert "no serial port" in guest.refused("enose doctor", user="member")
    guest.run("diff -r /mnt/enose /root/enose")
    for name in ("mqtt", "web", "record"):
        assert unit(guest, "UnitFileState", f"enose-{name}") == "disabled"
    return guest.run("du -shL /opt/enose/ | cut -f1") + " on disk"


@step
def systemd_accepts_the_units_and_scores_the_sandbox(guest):
    assert guest.run("systemd-analyze verify /usr/local/lib/systemd/system/enose*") == ""
    report = guest.run("systemd-analyze security enose")
    score = float(re.search(r"level for enose.service: ([\d.]+)", report)[1])
    assert score <= 2.0, report
    return score


@step
def a_member_may_query_and_a_stranger_may_not(guest):
    assert json.loads(guest.run("enose query --json", user="member"))["state"] == "fault"
    assert "no permission" in guest.refused("enose query", user="stranger")
    guest.refused("ls /var/lib/enose", user="stranger")
    guest.refused("touch /var/cache/enose/file", user="member")


@step
def boards_plugged_in_after_the_start_are_read_from_inside_the_sandbox(guest):
    guest.run(f"cat > {CONFIG} <<END{BOARDS}END\nsystemctl restart enose")
    plug_serial_board(guest)
    plug_i2c_board(guest)
    guest.wait_until(lambda: (now := status(guest))["frames"] and not now["faults"])
    frame = "from enose.client import Client; print(next(Client().frames())['values']['m1'])"
    volts = 0x3EC3 * 4.096 / 32768
    ohms = f"{10_000 * (5 - volts) / volts}"[:8]
    guest.wait_until(lambda: ohms in guest.run(f'/opt/enose/bin/python -c "{frame}"', "member"))
    assert "ID_MM_DEVICE_IGNORE=1" in guest.run("udevadm info /dev/ttyACM0")
    assert {"ttyUSB", "ttyS"} <= set(guest.run("cat /proc/devices").split())


@step
def a_member_activates_a_model_on_the_kernel_that_the_installer_compiled(guest):
    guest.run("umask 077; enose activate /mnt/ethanol.npz", user="member")
    await_air(guest)
    assert guest.run(KERNELS)
    assert guest.run(f"find /var/cache/enose -type f -newer {CONFIG}") == ""
    guest.run("cp /mnt/air.csv /var/lib/enose/logs/kept.csv", user="member")
    guest.run("enose doctor", user="member")


@step
def reload_swaps_the_model_and_a_bad_one_changes_nothing(guest):
    run_id = status(guest)["run_id"]
    guest.run("echo torn > /var/lib/enose/model.npz")
    guest.refused("systemctl reload enose")
    assert "ethanol" in status(guest)["model"]["classes"]
    guest.run("cp /mnt/toluene.npz /var/lib/enose/model.npz; systemctl reload enose")
    assert "toluene" in status(guest)["model"]["classes"]
    assert status(guest)["run_id"] == run_id


@step
def an_unplugged_usb_port_is_a_fault_until_it_returns(guest):
    guest.run("systemctl stop board; modprobe -r g_serial")
    guest.wait_until(lambda: status(guest)["faults"].get("polymer") == "unplugged")
    guest.wait_until(lambda: status(guest)["state"] == "fault")
    plug_serial_board(guest)
    await_air(guest)
    assert unit(guest, "NRestarts") == "0"


@step
def the_watchdog_restarts_a_hung_daemon_in_the_same_folder(guest):
    folder, run_id = guest.run("stat -c %i /run/enose"), status(guest)["run_id"]
    guest.run(f"kill -STOP {unit(guest, 'MainPID')}")
    guest.wait_until(lambda: unit(guest, "NRestarts") == "1")
    await_air(guest)
    assert status(guest)["run_id"] != run_id
    assert "Watchdog timeout" in guest.run("journalctl -u enose")
    assert guest.run("stat -c %i /run/enose") == folder


@step
def a_bad_configuration_stops_the_service_without_a_loop(guest):
    guest.refused(f"echo 'warm_up: 1' >> {CONFIG}; systemctl restart enose")
    assert (unit(guest, "ActiveState"), unit(guest, "ExecMainStatus")) == ("failed", "78")
    assert "warm_up: unknown key" in guest.refused("enose doctor", user="member")
    assert guest.run("ls -A /run/enose") == ""
    guest.run(f"sed -i /warm_up/d {CONFIG}")


@step
def an_unwritable_cache_does_not_stop_the_service(guest):
    guest.run("""
        mount --bind -o ro /var/cache/enose /var/cache/enose
        systemctl restart enose
        umount /var/cache/enose
    """)
    await_air(guest)
    assert "cache is unusable" in journal(guest)


@step
def a_corrupt_cache_is_rebuilt(guest):
    guest.run("find /var/cache/enose -type f -exec truncate -s 0 {} +; systemctl restart enose")
    await_air(guest)
    assert guest.run("find /var/cache/enose -type f -empty") == ""


@step
def an_ordinary_user_gets_a_cache_of_their_own(guest):
    guest.run("enose classify /mnt/air.csv --model /mnt/ethanol.npz", user="stranger")
    assert guest.run("find ~/.cache/numba -name '*.nbc'", user="stranger")


@step
def the_service_returns_after_a_reboot_with_real_time_priority_if_asked(guest):
    assert "SCHED_OTHER" in guest.run(f"chrt -p {unit(guest, 'MainPID')}")
    drop_ins = "/etc/systemd/system/enose.service.d"
    guest.run(f"install -D -m 644 -t {drop_ins} /opt/enose/share/systemd/realtime.conf")
    kernels = guest.run(KERNELS)
    guest.run("systemd-run --on-active=2 --timer-property=AccuracySec=1 systemctl reboot")
    guest.await_boot()
    guest.wait_until(lambda: unit(guest, "SubState") == "running")
    plug_serial_board(guest)
    plug_i2c_board(guest)
    await_air(guest)
    assert guest.run(KERNELS) == kernels
    assert "SCHED_RR" in guest.run(f"chrt -p {unit(guest, 'MainPID')}")
    guest.run(f"rm -r {drop_ins}; systemctl daemon-reload; systemctl restart enose")


@step
def the_optional_units_reach_the_daemon(guest):
    guest.run("""
        echo 'ENOSE_MQTT_OPTIONS="--broker 127.0.0.1"' > /etc/enose/mqtt.env
        chmod 600 /etc/enose/mqtt.env
        systemctl start enose-web enose-mqtt enose-record
    """)
    fetch = "import urllib.request as r; print(r.urlopen('http://127.0.0.1:8765/metrics').read())"
    guest.wait_until(lambda: "enose_up 1.0" in guest.attempt(f'python3 -c "{fetch}"')[1])
    guest.wait_until(lambda: "cannot reach" in guest.run("journalctl -u enose-mqtt"))
    recorded = "find /var/lib/enose -name 'daily-*.csv' -exec cat {} + | wc -l"
    guest.wait_until(lambda: int(guest.run(recorded, user="member")) > 2)
    for name in ("mqtt", "web", "record"):
        assert unit(guest, "SubState", f"enose-{name}") == "running"
    guest.run("systemctl stop enose-web enose-record")


@step
def an_upgrade_that_cannot_be_built_leaves_the_service_untouched(guest):
    before = status(guest)["run_id"], guest.run("ls /opt/enose-releases")
    assert "pip failed" in guest.refused(f"{INSTALL} --wheels /root/32")
    assert (status(guest)["run_id"], guest.run("ls /opt/enose-releases")) == before


@step
def an_upgrade_that_does_not_start_is_rolled_back(guest):
    installed = "ls /opt/enose-releases; readlink /opt/enose; systemctl cat enose"
    before = guest.run(installed)
    # A release with no dependencies, a unit of its own, and no check that would notice in time.
    guest.run("""
        cp -r /root/enose /root/broken
        cd /root/broken
        sed -i -e '/^dependencies = /,/^]/d' -e 's/^all = .*/all = []/' pyproject.toml
        echo '# broken' >> systemd/enose.service
        echo > deploy/preflight.py
    """)
    assert "did not start" in guest.refused(OFFLINE.replace("/root/enose", "/root/broken"))
    assert guest.run(installed) == before
    await_air(guest)


@step
def an_upgrade_keeps_the_configuration_the_logs_and_the_model(guest):
    kept, bridge = guest.run(KEPT), unit(guest, "InvocationID", "enose-mqtt")
    guest.run("""sed -i 's/^__version__.*/__version__ = "99.0"/' /root/enose/__init__.py""")
    guest.run(OFFLINE)
    assert status(guest)["version"] == "99.0"
    await_air(guest)
    assert guest.run(KEPT) == kept
    assert unit(guest, "InvocationID", "enose-mqtt") != bridge
    assert unit(guest, "ActiveState", "enose-web") == "inactive"
    assert guest.run("stat -c %a /etc/enose/mqtt.env") == "600"
    assert guest.run("ls /opt/enose-releases | wc -l; ls /var/cache/enose | wc -l") == "1\n1"


@step
def uninstall_keeps_the_data_and_purge_leaves_nothing(guest):
    kept = guest.run(KEPT)
    traces = "find /etc /opt /usr/local /var/cache /var/lib -name '*enose*' -prune | sort"
    guest.run("/opt/enose/share/install.sh --uninstall")
    assert guest.run(KEPT) == kept
    assert guest.run(traces).split() == ["/etc/enose", "/var/lib/enose"]
    assert guest.run("systemctl list-units --all --no-legend 'enose*'") == ""
    guest.run(f"{INSTALL} --purge")
    assert guest.run(traces) == ""
    guest.refused("grep enose /etc/passwd /etc/group")
