"""What the steps do to the guest, and ask of it."""

import json

INSTALL = "/root/enose/deploy/install.sh"
# Under emulation, pip would spend many minutes on byte-compiling modules that nothing imports.
OFFLINE = f"PIP_COMPILE=false {INSTALL} --wheels /mnt/wheels"
CONFIG = "/etc/enose/enose.yaml"


def unit(guest, key, name="enose"):
    return guest.run(f"systemctl show --value -p {key} {name}")


def status(guest):
    code, output = guest.attempt("enose status --json", user="member")
    return {} if code else json.loads(output)


def journal(guest, name="enose"):
    """Of the unit's present run."""
    return guest.run(
        f"journalctl -o cat _SYSTEMD_INVOCATION_ID={unit(guest, 'InvocationID', name)}"
    )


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
