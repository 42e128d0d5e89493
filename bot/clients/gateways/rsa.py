"""RSA PKCS#1 v1.5 over SHA-256, in base64, as both WeChat Pay and Alipay sign."""

import base64
from contextlib import suppress
from pathlib import Path

from cryptography import x509
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric.padding import PKCS1v15
from cryptography.hazmat.primitives.asymmetric.rsa import RSAPrivateKey, RSAPublicKey

from db.core.errors import SetupError


def sign(key: RSAPrivateKey, message: bytes) -> str:
    return base64.b64encode(key.sign(message, PKCS1v15(), hashes.SHA256())).decode()


def is_signed(key: RSAPublicKey, message: bytes, signature: str) -> bool:
    try:
        key.verify(base64.b64decode(signature, validate=True), message, PKCS1v15(), hashes.SHA256())
    except (InvalidSignature, ValueError):
        return False
    return True


def private_key(path: Path) -> RSAPrivateKey:
    with suppress(OSError, TypeError, ValueError):
        if isinstance(key := serialization.load_der_private_key(_der(path), None), RSAPrivateKey):
            return key
    raise SetupError(f"{path} should hold an RSA private key, without a password.")


def public_key(path: Path) -> RSAPublicKey:
    for load in (
        serialization.load_der_public_key,
        lambda der: x509.load_der_x509_certificate(der).public_key(),
    ):
        with suppress(OSError, ValueError):
            if isinstance(key := load(_der(path)), RSAPublicKey):
                return key
    raise SetupError(f"{path} should hold an RSA public key or a certificate.")


def _der(path: Path) -> bytes:
    """From PEM, or from the bare base64 that Alipay's console gives."""
    lines = path.read_text("utf-8-sig").splitlines()
    return base64.b64decode("".join(line for line in lines if "-----" not in line))
