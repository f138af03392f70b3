"""The flags of every command that talks to an MQTT broker."""

import argparse
import ipaddress
import os
import ssl
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from enose.cli.bridging import needs_extra
from enose.core.errors import UserError

if TYPE_CHECKING:
    from enose.bridges.mqtt.broker import Broker

PASSWORD_VARIABLE = "ENOSE_MQTT_PASSWORD"
MAX_LOGIN_BYTES = 65535  # MQTT's own limit
PLAIN_PORT, TLS_PORT = 1883, 8883


def add_broker_flags(parser: argparse.ArgumentParser) -> None:
    parser.allow_abbrev = False  # or `--password SECRET` would pass for --password-file
    add = parser.add_argument
    add("--broker", required=True, metavar="HOST[:PORT]", help="the port is 1883, or 8883 with TLS")
    add("--username", help="log in as this user")
    add(
        "--password-file",
        type=Path,
        metavar="FILE",
        help=f"a file that holds the password (default: the password in ${PASSWORD_VARIABLE})",
    )
    add(
        "--tls",
        action=argparse.BooleanOptionalAction,
        help="encrypt, and check the broker's certificate (default: on port 8883, or with"
        " --ca-file or --cert-file); --no-tls lets a password cross the network in the clear",
    )
    add("--ca-file", metavar="FILE", help="trust this authority in place of the system's")
    add("--cert-file", metavar="FILE", help="a client certificate, for a broker that wants one")
    add("--key-file", metavar="FILE", help="its key, if that is not in the same file")
    add(
        "--keepalive",
        type=int,
        default=10,
        metavar="SECONDS",
        help="a silent connection counts as lost after 1.5 times this (default: 10)",
    )


def chosen_broker(args: argparse.Namespace) -> "Broker":
    with needs_extra("mqtt"):
        from enose.bridges.mqtt.broker import Broker

    host, port, secure = _address(args.broker)
    tls = _tls(args, secure or port == TLS_PORT)
    password = _password(args)
    if password and not tls and args.tls is None and not _is_local(host):
        raise UserError(
            f"the password would travel to {host} unencrypted. Add --tls, or --no-tls if the"
            " broker has none and you trust the network."
        )
    if not 2 <= args.keepalive <= 3600:
        raise UserError("--keepalive must be between 2 and 3600 seconds.")
    port = port or (TLS_PORT if tls else PLAIN_PORT)
    return Broker(host, port, args.username, password, tls, args.keepalive)


def _address(text: str) -> tuple[str, int | None, bool]:
    """The host, any port, and whether the address is an mqtts:// URL."""
    if "@" in text:
        raise UserError(
            "--broker takes no login, since other users can read a command line. Use --username"
            " and --password-file."
        )
    try:
        url = urlsplit(text if "://" in text else f"mqtt://{text}")
        host = (url.hostname or "").encode("idna").decode()
        if host and url.scheme in ("mqtt", "mqtts") and url.port != 0 and url.path in ("", "/"):
            return host, url.port, url.scheme == "mqtts"
    except ValueError:
        pass
    raise UserError(f"--broker {text!r} is not HOST[:PORT], such as hub.local:1883 or [::1]:1883.")


def _is_local(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _tls(args: argparse.Namespace, implied: bool) -> ssl.SSLContext | None:
    files = [file for file in (args.ca_file, args.cert_file, args.key_file) if file]
    if args.key_file and not args.cert_file:
        raise UserError("--key-file needs --cert-file.")
    if args.tls is False and files:
        raise UserError("certificates are of no use with --no-tls. Leave out one or the other.")
    if args.tls is False or not (args.tls or files or implied):
        return None
    try:
        context = ssl.create_default_context(cafile=args.ca_file)
        if args.ca_file:  # Python 3.13 would refuse an authority made as mosquitto-tls(7) shows
            context.verify_flags &= ~ssl.VERIFY_X509_STRICT
        if args.cert_file:
            context.load_cert_chain(args.cert_file, args.key_file, password="")
    except OSError as error:
        why = (
            "not PEM, or a locked or wrong key"
            if isinstance(error, ssl.SSLError)
            else error.strerror
        )
        raise UserError(f"cannot load {' or '.join(files)}: {why}.") from None
    return context


def _password(args: argparse.Namespace) -> str | None:
    password = os.environ.get(PASSWORD_VARIABLE, "")
    try:
        if args.password_file:
            with args.password_file.open(encoding="utf-8-sig") as file:
                password = file.read(MAX_LOGIN_BYTES + 2).rstrip("\n")
            if not password or "\n" in password:
                raise UserError(f"{args.password_file} must hold one line: the password.")
        if max(len(password.encode()), len((args.username or "").encode())) > MAX_LOGIN_BYTES:
            raise UserError(f"MQTT allows a user name or password {MAX_LOGIN_BYTES} bytes.")
    except UnicodeError:
        raise UserError("the user name and the password must be UTF-8 text.") from None
    if password and not args.username:
        raise UserError("a password needs --username.")
    return password or None
