"""`enose web`: serve the live page and the metrics, or pair a phone with the page."""

import argparse
import errno
import fcntl
import io
import socket
import struct
import sys
from contextlib import suppress
from pathlib import Path

from enose.bridges.web import state_folder
from enose.bridges.web.pairing import Pairings
from enose.cli.bridging import become_service, needs_extra
from enose.cli.socket_flag import add_socket_flag
from enose.core.errors import UserError

LOOPBACK, PORT = "127.0.0.1", 8765
WHITE_ON_BLACK, PLAIN = "\033[97;40m", "\033[0m"
SIOCGIFADDR = 0x8915  # netdevice(7)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    pairing = parser.add_mutually_exclusive_group()
    pairing.add_argument(
        "--pair",
        action="store_true",
        help="print a link and a QR code that let a phone name events, and exit",
    )
    pairing.add_argument(
        "--unpair", action="store_true", help="revoke every link that --pair has given, and exit"
    )
    parser.add_argument(
        "--port", type=int, metavar="N", help=f"0 takes any free one (default: {PORT})"
    )
    parser.add_argument(
        "--bind",
        metavar="ADDRESS",
        help="0.0.0.0 or :: lets the whole network read the page"
        f" (default: {LOOPBACK}, this machine only)",
    )
    parser.add_argument(
        "--allow-host",
        action="append",
        default=[],
        metavar="NAME",
        help="a name that browsers or Prometheus use for this machine; may be repeated."
        " Addresses, localhost, the host's name and that name in .local always work",
    )
    parser.add_argument(
        "--events",
        type=Path,
        metavar="FOLDER",
        help="where `enose record --events` saves (default: events, beside the daemon's model)",
    )
    parser.add_argument(
        "--state",
        type=Path,
        metavar="FOLDER",
        help=f"for the history and the pairings (default: {state_folder.INSTALLED} on an installed"
        " nose, otherwise ~/.local/state/enose/web)",
    )
    add_socket_flag(parser)


def run(args: argparse.Namespace) -> None:
    folder = args.state or state_folder.default_folder()
    if not args.pair and not args.unpair:
        return _serve(args, folder)
    try:
        folder.mkdir(0o750, parents=True, exist_ok=True)
        if args.pair:
            return _pair(args, folder)
        revoked = Pairings(folder).revoke_all()
        return print(f"Links revoked: {revoked}. The page is read-only for everyone.")
    except PermissionError:
        raise UserError(
            f"no permission to write in {folder}. Use sudo, or join its group"
            " (`sudo usermod -aG enose $USER`) and log in again."
        ) from None


def _serve(args: argparse.Namespace, folder: Path) -> None:
    with needs_extra("web"):
        from enose.bridges.web.server import serve

    for name in args.allow_host:
        if not name or not name.isascii() or set(name) & set(":/*, "):
            raise UserError(f"--allow-host takes one bare name, such as nose.lan, not {name!r}.")
    bind, port = _address(args, (LOOPBACK, PORT))
    with _listen(bind, port) as listener:
        become_service("web")
        with suppress(OSError):  # the page works without it, and the history says what is wrong
            folder.mkdir(0o750, parents=True, exist_ok=True)
        port = listener.getsockname()[1]
        with state_folder.address_posted(folder, bind, port):
            url = _url(bind, port)
            print(f"enose web: the page is at {url}, the metrics at {url}metrics", file=sys.stderr)
            serve(listener, args.socket, folder, args.events, [bind, *args.allow_host])


def _pair(args: argparse.Namespace, folder: Path) -> None:
    with needs_extra("web"):
        import segno

    posted = state_folder.posted_address(folder)
    bind, port = _address(args, posted or (LOOPBACK, PORT))
    host = _own_address() if bind in ("0.0.0.0", "::") else bind
    # A browser sends no fragment, so the secret is in no request line that a proxy could log.
    link = f"{_url(host, port)}#pair={Pairings(folder).add()}"
    code = io.StringIO()
    segno.make_qr(link, error="l").terminal(code, compact=True, border=2)
    for line in code.getvalue().splitlines():  # a light theme would turn the code into its negative
        print(f"{WHITE_ON_BLACK}{line}{PLAIN}" if sys.stdout.isatty() else line)
    print(f"\n{link}\n\nScan the code or open the link. Whoever has it can teach the nose,")
    print("until `enose web --unpair`.")
    if not posted:
        print(
            f"warning: no page is running from {folder}. Start it with"
            " `sudo systemctl enable --now enose-web`, or `enose web`.",
            file=sys.stderr,
        )
    if bind in ("localhost", "::1") or bind.startswith("127."):
        print(
            "warning: this link works on this machine only. For a phone, start the page with"
            ' --bind 0.0.0.0 (ENOSE_WEB_OPTIONS="--bind 0.0.0.0" in /etc/enose/web.env), and pair'
            " again.",
            file=sys.stderr,
        )


def _address(args: argparse.Namespace, default: tuple[str, int]) -> tuple[str, int]:
    bind = default[0] if args.bind is None else args.bind
    port = default[1] if args.port is None else args.port
    if not 0 <= port <= 65535:
        raise UserError("--port must be between 0 and 65535.")
    if not bind or not bind.isascii():  # to the kernel, no address means every address
        raise UserError("--bind needs an address, such as 127.0.0.1 or 0.0.0.0.")
    return bind, port


def _url(host: str, port: int) -> str:
    return f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"


def _own_address() -> str:
    """That of the interface with the shortest route, since not every phone finds a .local name."""
    with suppress(OSError, ValueError), socket.socket(type=socket.SOCK_DGRAM) as handle:
        routes = [line.split() for line in Path("/proc/net/route").read_text().splitlines()[1:]]
        interface = min(routes, key=lambda route: (int(route[7], 16), int(route[6])))[0]
        answer = fcntl.ioctl(handle, SIOCGIFADDR, struct.pack("40s", interface.encode()))
        return socket.inet_ntoa(answer[20:24])
    return f"{socket.gethostname()}.local"


def _listen(address: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    try:
        both = address == "::" and socket.has_dualstack_ipv6()
        return socket.create_server((address, port), family=family, dualstack_ipv6=both)
    except OSError as error:
        flag = "--port" if error.errno in (errno.EADDRINUSE, errno.EACCES) else "--bind"
        why = str(error.strerror).partition(" (")[0]
        raise UserError(
            f"cannot listen on {address}, port {port}: {why}. Try another {flag}."
        ) from None
