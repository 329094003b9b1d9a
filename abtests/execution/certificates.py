"""The certificates with which a scheduler and its runners know each other. Whoever reaches one can run code on it.

Each is one PEM file: a key, its certificate, and the authority's certificate.
"""

import os
from datetime import UTC, datetime, timedelta
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID as Usage
from cryptography.x509.oid import NameOID

from abtests.execution.machine import locked

LIFETIME = timedelta(days=3650)
AUTHORITY = "Sheriff's runners"
PEM = serialization.Encoding.PEM


def authority_file(data_folder: Path) -> Path:
    """It is made on first use. Without it, no certificate that it signed is accepted."""
    return data_folder / "runners" / "authority.pem"


def server_certificate(data_folder: Path) -> Path:
    """The file for the service's own schedulers and clients, made on first use."""
    path = data_folder / "runners" / "server.pem"
    if not path.exists():
        issued = _issue(data_folder, "server", [Usage.SERVER_AUTH, Usage.CLIENT_AUTH])
        with locked(path.parent):
            write_private(path, issued)
    return path


def runner_certificate(data_folder: Path, name: str) -> bytes:
    """It cannot pass for a scheduler."""
    return _issue(data_folder, name, [Usage.CLIENT_AUTH])


def write_private(path: Path, content: bytes) -> None:
    draft = path.with_name(f"{path.name}.part")
    draft.unlink(missing_ok=True)
    with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
        file.write(content)
    draft.replace(path)


def _issue(data_folder: Path, name: str, usages: list[x509.ObjectIdentifier]) -> bytes:
    stored = _authority(authority_file(data_folder))
    signer, key = serialization.load_pem_private_key(stored, None), ec.generate_private_key(ec.SECP256R1())
    assert isinstance(signer, ec.EllipticCurvePrivateKey)
    draft = _draft(name, key, signer).add_extension(x509.ExtendedKeyUsage(usages), critical=False)
    authority = x509.load_pem_x509_certificate(stored).public_bytes(PEM)
    return _key_text(key) + draft.sign(signer, hashes.SHA256()).public_bytes(PEM) + authority


def _authority(path: Path) -> bytes:
    with locked(path.parent):
        if not path.exists():
            key = ec.generate_private_key(ec.SECP256R1())
            signs_certificates = x509.KeyUsage(*[False] * 5, True, *[False] * 3)  # type: ignore[call-arg]
            draft = _draft(AUTHORITY, key, key).add_extension(signs_certificates, critical=True)
            write_private(path, _key_text(key) + draft.sign(key, hashes.SHA256()).public_bytes(PEM))
    return path.read_bytes()


def _draft(name: str, key: ec.EllipticCurvePrivateKey, signer: ec.EllipticCurvePrivateKey) -> x509.CertificateBuilder:
    subject, issuer = (x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, each)]) for each in (name, AUTHORITY))
    start = datetime.now(UTC) - timedelta(days=1)  # A runner's clock may be behind.
    return (
        x509.CertificateBuilder(issuer, subject, key.public_key(), x509.random_serial_number())
        .not_valid_before(start)
        .not_valid_after(start + LIFETIME)
        .add_extension(x509.BasicConstraints(ca=key is signer, path_length=None), critical=True)
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)
        .add_extension(x509.AuthorityKeyIdentifier.from_issuer_public_key(signer.public_key()), critical=False)
    )


def _key_text(key: ec.EllipticCurvePrivateKey) -> bytes:
    return key.private_bytes(PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
