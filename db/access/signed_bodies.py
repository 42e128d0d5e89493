"""Binds a signature that does not cover its body to the first body that it came with."""

from hashlib import sha256

from db.core.connection import Connection, value


async def binds(conn: Connection, signature: bytes, body: bytes) -> bool:
    """False if this signature has been seen with another body."""
    digest = sha256(body).digest()
    first = await value(
        conn,
        "INSERT INTO signed_bodies (signature, body) VALUES (%s, %s)"
        " ON CONFLICT (signature) DO UPDATE SET body = signed_bodies.body RETURNING body",
        [sha256(signature).digest(), digest],
    )
    return bool(first == digest)
