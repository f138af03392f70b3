"""The life of the daemon's service, up to its removal."""

from machine import (
    CONFIG,
    INSTALL,
    OFFLINE,
    journal,
    plug_i2c_board,
    plug_serial_board,
    status,
    unit,
)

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


def _await_air(guest):
    def healthy():
        now = status(guest)
        return now.get("state") == "air" and not now["faults"]

    guest.wait_until(healthy)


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


def a_member_activates_a_model_on_the_kernel_that_the_installer_compiled(guest):
    guest.run("umask 077; enose activate /mnt/ethanol.npz", user="member")
    _await_air(guest)
    assert guest.run(KERNELS)
    assert guest.run(f"find /var/cache/enose -type f -newer {CONFIG}") == ""
    guest.run("cp /mnt/air.csv /var/lib/enose/logs/kept.csv", user="member")
    guest.run("enose doctor", user="member")


def reload_swaps_the_model_and_a_bad_one_changes_nothing(guest):
    run_id = status(guest)["run_id"]
    guest.run("echo torn > /var/lib/enose/model.npz")
    guest.refused("systemctl reload enose")
    assert "ethanol" in status(guest)["model"]["classes"]
    guest.run("cp /mnt/toluene.npz /var/lib/enose/model.npz; systemctl reload enose")
    assert "toluene" in status(guest)["model"]["classes"]
    assert status(guest)["run_id"] == run_id


def an_unplugged_usb_port_is_a_fault_until_it_returns(guest):
    guest.run("systemctl stop board; modprobe -r g_serial")
    guest.wait_until(lambda: status(guest)["faults"].get("polymer") == "unplugged")
    guest.wait_until(lambda: status(guest)["state"] == "fault")
    plug_serial_board(guest)
    _await_air(guest)
    assert unit(guest, "NRestarts") == "0"


def the_watchdog_restarts_a_hung_daemon_in_the_same_folder(guest):
    folder, run_id = guest.run("stat -c %i /run/enose"), status(guest)["run_id"]
    guest.run(f"kill -STOP {unit(guest, 'MainPID')}")
    guest.wait_until(lambda: unit(guest, "NRestarts") == "1")
    _await_air(guest)
    assert status(guest)["run_id"] != run_id
    assert "Watchdog timeout" in guest.run("journalctl -u enose")
    assert guest.run("stat -c %i /run/enose") == folder


def a_bad_configuration_stops_the_service_without_a_loop(guest):
    guest.refused(f"echo 'warm_up: 1' >> {CONFIG}; systemctl restart enose")
    assert (unit(guest, "ActiveState"), unit(guest, "ExecMainStatus")) == ("failed", "78")
    assert "warm_up: unknown key" in guest.refused("enose doctor", user="member")
    assert guest.run("ls -A /run/enose") == ""
    guest.run(f"sed -i /warm_up/d {CONFIG}")


def an_unwritable_cache_does_not_stop_the_service(guest):
    guest.run("""
        mount --bind -o ro /var/cache/enose /var/cache/enose
        systemctl restart enose
        umount /var/cache/enose
    """)
    _await_air(guest)
    assert "cache is unusable" in journal(guest)


def a_corrupt_cache_is_rebuilt(guest):
    guest.run("find /var/cache/enose -type f -exec truncate -s 0 {} +; systemctl restart enose")
    _await_air(guest)
    assert guest.run("find /var/cache/enose -type f -empty") == ""


def an_ordinary_user_gets_a_cache_of_their_own(guest):
    guest.run("enose classify /mnt/air.csv --model /mnt/ethanol.npz", user="stranger")
    assert guest.run("find ~/.cache/numba -name '*.nbc'", user="stranger")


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
    _await_air(guest)
    assert guest.run(KERNELS) == kernels
    assert "SCHED_RR" in guest.run(f"chrt -p {unit(guest, 'MainPID')}")
    guest.run(f"rm -r {drop_ins}; systemctl daemon-reload; systemctl restart enose")


def the_optional_units_reach_the_daemon(guest):
    guest.run("""
        echo 'ENOSE_MQTT_OPTIONS="--broker 127.0.0.1"' > /etc/enose/mqtt.env
        chmod 600 /etc/enose/mqtt.env
        systemctl start enose-web enose-mqtt enose-record
    """)
    fetch = "import urllib.request as r; print(r.urlopen('http://127.0.0.1:8765/metrics').read())"
    guest.wait_until(lambda: "enose_up 1.0" in guest.attempt(f'python3 -c "{fetch}"')[1])
    guest.run("mosquitto_sub -h 127.0.0.1 -t 'enose/+/reading' -C 1 -W 300")
    recorded = "find /var/lib/enose -name 'daily-*.csv' -exec cat {} + | wc -l"
    guest.wait_until(lambda: int(guest.run(recorded, user="member")) > 2)
    for name in ("mqtt", "web", "record"):
        assert unit(guest, "SubState", f"enose-{name}") == "running"
    assert unit(guest, "SubState", "enose-events") == "running"  # since the reboot
    guest.run("systemctl stop enose-web enose-record; systemctl disable --now enose-events")


def an_upgrade_that_cannot_be_built_leaves_the_service_untouched(guest):
    before = status(guest)["run_id"], guest.run("ls /opt/enose-releases")
    assert "pip failed" in guest.refused(f"{INSTALL} --wheels /root/32")
    assert (status(guest)["run_id"], guest.run("ls /opt/enose-releases")) == before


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
    _await_air(guest)


def an_upgrade_keeps_the_configuration_the_logs_and_the_model(guest):
    kept, bridge = guest.run(KEPT), unit(guest, "InvocationID", "enose-mqtt")
    guest.run("""sed -i 's/^__version__.*/__version__ = "99.0"/' /root/enose/__init__.py""")
    guest.run(OFFLINE)
    assert status(guest)["version"] == "99.0"
    _await_air(guest)
    assert guest.run(KEPT) == kept
    assert unit(guest, "InvocationID", "enose-mqtt") != bridge
    assert unit(guest, "ActiveState", "enose-web") == "inactive"
    assert unit(guest, "UnitFileState", "enose-events") == "disabled"
    assert guest.run("stat -c %a /etc/enose/mqtt.env") == "600"
    assert guest.run("ls /opt/enose-releases | wc -l; ls /var/cache/enose | wc -l") == "1\n1"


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
