"""RSA PKCS#1 v1.5 over SHA-256, in base64, as both WeChat Pay and Alipay sign."""

import base64
import re
from contextlib import suppress
from pathlib import Path

from cryptography import x509
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric.padding import PKCS1v15
from cryptography.hazmat.primitives.asymmetric.rsa import RSAPrivateKey, RSAPublicKey

from db.core.errors import SetupError

_CERTIFICATE = re.compile(rb"-----BEGIN CERTIFICATE-----.+?-----END CERTIFICATE-----", re.DOTALL)
_RSA_SIGNATURES = "1.2.840.113549.1.1."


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
    """On its own, or in the first certificate of a chain."""
    for load in (
        serialization.load_der_public_key,
        lambda der: x509.load_der_x509_certificate(der).public_key(),
    ):
        with suppress(OSError, ValueError):
            if isinstance(key := load(_der(path)), RSAPublicKey):
                return key
    raise SetupError(f"{path} should hold an RSA public key or a certificate.")


def certificates(path: Path) -> list[x509.Certificate]:
    """Those that are signed with RSA. Alipay's file of roots holds other kinds too."""
    found = []
    with suppress(OSError):
        for block in _CERTIFICATE.findall(path.read_bytes()):
            with suppress(ValueError):
                certificate = x509.load_pem_x509_certificate(block)
                if certificate.signature_algorithm_oid.dotted_string.startswith(_RSA_SIGNATURES):
                    found.append(certificate)
    if not found:
        raise SetupError(f"{path} should hold RSA certificates, in PEM.")
    return found


def _der(path: Path) -> bytes:
    """From the first block of PEM, or from the bare base64 that Alipay's console gives."""
    lines = path.read_text("utf-8-sig").partition("-----END")[0].splitlines()
    return base64.b64decode("".join(line for line in lines if "-----" not in line))
