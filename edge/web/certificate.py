"""The page's TLS certificate: made once on each device, and signed by itself.

It is never renewed. A browser warns of it either way, a Pi often has the wrong date, and the fingerprint that someone
has noted stays true.
"""

import fcntl
import hashlib
import os
import ssl
from datetime import UTC, datetime, timedelta
from pathlib import Path

from edge.errors import UnavailableError
from edge.files import replace_file
from edge.web.address import machine_name

FILE = "page-certificate.pem"  # the key, and then the certificate
VALID_DAYS = 820  # Apple's systems refuse a server's certificate that lasts over 825


def server_context(folder: Path) -> ssl.SSLContext:
    """With the certificate in `folder`, which is made first if it is missing or damaged."""
    context, path = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), folder / FILE
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock = os.open(folder, os.O_RDONLY)
        try:
            fcntl.flock(lock, fcntl.LOCK_EX)  # the first visitor may come while the card is being written
            try:
                context.load_cert_chain(path, password="")
            except (FileNotFoundError, ssl.SSLError):
                replace_file(path, _make(), mode=0o600)
                context.load_cert_chain(path)
        finally:
            os.close(lock)
    except OSError as error:
        raise UnavailableError(f"the page's certificate {path}: {error.strerror}") from None
    return context


def fingerprint(folder: Path) -> str:
    """The SHA-256 of the certificate, as browsers show it. It makes the certificate if need be."""
    server_context(folder)
    text = (folder / FILE).read_text("latin-1")
    first = text[text.index(ssl.PEM_HEADER) : text.index(ssl.PEM_FOOTER)] + ssl.PEM_FOOTER
    return hashlib.sha256(ssl.PEM_cert_to_DER_cert(first)).digest().hex(" ").upper()


def _make() -> bytes:
    # Imported here, since it is large and needed once in a device's life.
    from cryptography import x509
    from cryptography.hazmat.primitives import hashes, serialization
    from cryptography.hazmat.primitives.asymmetric import ec

    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "skintrack")])
    machine, start = machine_name(), datetime.now(UTC) - timedelta(days=1)
    hosts = [x509.DNSName(host) for host in (f"{machine}.local", machine, "localhost") if host.isascii()]
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), x509.random_serial_number())
        .not_valid_before(start)
        .not_valid_after(start + timedelta(days=VALID_DAYS))
        .add_extension(x509.SubjectAlternativeName(hosts), critical=False)
        .add_extension(x509.ExtendedKeyUsage([x509.oid.ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
        .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return secret + certificate.public_bytes(pem)
