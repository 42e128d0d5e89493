import base64
from datetime import UTC, datetime
from functools import cache

from cryptography import x509
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import padding, rsa
from cryptography.hazmat.primitives.serialization import (
    Encoding,
    NoEncryption,
    PrivateFormat,
    PublicFormat,
)


@cache
def key_of(owner):
    return rsa.generate_private_key(65537, 2048)


def sign(text, owner="gateway", encoding="utf-8"):
    signature = key_of(owner).sign(text.encode(encoding), padding.PKCS1v15(), hashes.SHA256())
    return base64.b64encode(signature).decode()


def is_merchants(text, signature):
    try:
        key_of("merchant").public_key().verify(
            base64.b64decode(signature), text.encode(), padding.PKCS1v15(), hashes.SHA256()
        )
    except InvalidSignature:
        return False
    return True


def key_files(prefix, folder):
    ours, theirs = folder / "merchant.pem", folder / "gateway.pem"
    ours.write_bytes(
        key_of("merchant").private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
    )
    theirs.write_bytes(
        key_of("gateway").public_key().public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo)
    )
    return {f"{prefix}_PRIVATE_KEY_FILE": str(ours), f"{prefix}_PUBLIC_KEY_FILE": str(theirs)}


def certificate(key, serial):
    """Self-signed, in PEM."""
    name = x509.Name.from_rfc4514_string("CN=Test CA,O=Stand-in,C=CN")
    dates = datetime(2020, 1, 1, tzinfo=UTC), datetime(2120, 1, 1, tzinfo=UTC)
    builder = x509.CertificateBuilder(name, name, key.public_key(), serial, *dates)
    return builder.sign(key, hashes.SHA256()).public_bytes(Encoding.PEM)
