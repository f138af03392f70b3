"""A broker whose certificate comes from an authority that was made as mosquitto-tls(7) shows."""

import argparse
import shutil
import ssl
import subprocess
from contextlib import suppress

import pytest

from enose.cli.broker_flags import add_broker_flags, chosen_broker

RECIPE = """
key="-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
openssl req -new -x509 $key -subj /CN=home -extensions v3_ca -keyout ca.key -out ca.crt
openssl req -new $key -subj /CN=localhost -keyout server.key -out server.csr
openssl x509 -req -in server.csr -CA ca.crt -CAkey ca.key -CAcreateserial -out server.crt \
    -extfile <(echo subjectAltName=DNS:localhost)
"""


def shake_hands(client, server, host):
    up, down = ssl.MemoryBIO(), ssl.MemoryBIO()
    ends = client.wrap_bio(down, up, server_hostname=host), server.wrap_bio(up, down, True)
    for end in ends * 2:
        with suppress(ssl.SSLWantReadError):
            end.do_handshake()
    return ends[0].getpeercert()


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl")
def test_it_is_trusted_under_python_3_13s_strictness_for_its_own_name_only(tmp_path, monkeypatch):
    def strict_context(usual=ssl.create_default_context, **options):
        context = usual(**options)
        context.verify_flags |= ssl.VERIFY_X509_STRICT
        return context

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(ssl, "create_default_context", strict_context)
    subprocess.run(["bash", "-ec", RECIPE], check=True)
    server = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    server.load_cert_chain("server.crt", "server.key")
    add_broker_flags(parser := argparse.ArgumentParser())
    client = chosen_broker(parser.parse_args(["--broker", "localhost", "--ca-file", "ca.crt"])).tls
    assert shake_hands(client, server, "localhost")
    with pytest.raises(ssl.SSLCertVerificationError, match="mismatch"):
        shake_hands(client, server, "another")
    with pytest.raises(ssl.SSLCertVerificationError):
        shake_hands(strict_context(cafile="ca.crt"), server, "localhost")
