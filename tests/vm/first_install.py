"""The steps that every run starts with."""

import json
import re

from machine import OFFLINE, status, unit

UNITS = "/usr/local/lib/systemd/system"
BYTE_COMPILE = (
    "/opt/enose/bin/python -c 'import numba, enose.cli.doctor, enose.cli.run,"
    " enose.daemon.sources.live, enose.daemon.service,"
    " enose.cli.setup, enose.cli.teach, enose.workbench.teach, enose.workbench.events,"
    " enose.bridges.web.server, enose.bridges.feed; numba.njit(lambda: 0)()'"
)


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


def a_fresh_install_with_no_board_is_ready_and_says_what_to_do(guest):
    said = guest.run(f"umask 077; SUDO_USER=member {OFFLINE}")
    assert "sudo enose setup" in said, said
    guest.run(BYTE_COMPILE)
    assert (unit(guest, "SubState"), unit(guest, "NRestarts")) == ("running", "0")
    guest.wait_until(lambda: status(guest)["faults"].get("polymer") == "absent")
    assert "no serial port" in guest.refused("enose doctor", user="member")
    guest.run("diff -r /mnt/enose /root/enose")
    assert unit(guest, "UnitFileState", "enose-events") == "enabled"
    assert unit(guest, "SubState", "enose-events") == "running"
    for name in ("mqtt", "web", "record", "feed", "sampler"):
        assert unit(guest, "UnitFileState", f"enose-{name}") == "disabled"
    return guest.run("du -shL /opt/enose/ | cut -f1") + " on disk"


def systemd_accepts_the_units_and_scores_their_sandboxes(guest):
    assert guest.run(f"systemd-analyze verify {UNITS}/*") == ""
    scores = {}
    for name in guest.run(f"ls {UNITS}").split():
        report = guest.run(f"systemd-analyze security {name}")
        scores[name] = float(re.search(r"exposure level for \S+ ([\d.]+)", report)[1])
        assert scores[name] <= 2.0, report
    return scores


def a_member_may_query_and_a_stranger_may_not(guest):
    assert json.loads(guest.run("enose query --json", user="member"))["state"] == "fault"
    assert "no permission" in guest.refused("enose query", user="stranger")
    guest.refused("ls /var/lib/enose", user="stranger")
    guest.refused("touch /var/cache/enose/file", user="member")
