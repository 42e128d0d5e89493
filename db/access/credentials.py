"""API tokens, sign-in links and console sessions. Only a digest of each secret is kept."""

import secrets
from dataclasses import dataclass
from datetime import datetime, timedelta
from hashlib import sha256
from typing import Literal

from db.audit import audit_log
from db.core.connection import Connection, many, maybe

Kind = Literal["token", "link", "session"]

_COLUMNS = "id, kind, person, accounts, label, created_at, expires_at"
_IS_LIVE = "(expires_at IS NULL OR expires_at > now())"


@dataclass(frozen=True, slots=True)
class Credential:
    id: str
    kind: Kind
    person: str
    accounts: list[str]
    label: str
    created_at: datetime
    expires_at: datetime | None


async def issue(
    conn: Connection,
    kind: Kind,
    person: str,
    accounts: list[str],
    life: timedelta | None,
    label: str = "",
    random: str | None = None,
) -> tuple[str, str]:
    """Its id, and its secret, which cannot be had again. `random` is the secret's own part."""
    credential_id = f"{kind}_{secrets.token_hex(6)}"
    # 192 random bits leave nothing to guess, so a slow hash would add nothing.
    secret = secret_of(kind, random or secrets.token_hex(24))
    await conn.execute(
        "INSERT INTO credentials VALUES (%s, %s, %s, %s, %s, %s, now(), now() + %s::interval)",
        [credential_id, _digest(secret), kind, person, accounts, label, life],
    )
    await audit_log.record(conn, f"{kind}.issued", person=person, id=credential_id)
    return credential_id, secret


def secret_of(kind: Kind, random: str) -> str:
    return f"sp{kind[0]}_{random}"


async def find(conn: Connection, kind: Kind, secret: str) -> Credential | None:
    sql = f"SELECT {_COLUMNS} FROM credentials WHERE digest = %s AND kind = %s AND {_IS_LIVE}"
    return await maybe(conn, Credential, sql, [_digest(secret), kind])


async def live(conn: Connection) -> list[Credential]:
    sql = f"SELECT {_COLUMNS} FROM credentials WHERE {_IS_LIVE} ORDER BY created_at"
    return await many(conn, Credential, sql)


async def end(conn: Connection, id_or_person: str, actor: str) -> int:
    """Revoke or use up one credential, or all of a person's. Returns how many there were."""
    cursor = await conn.execute(
        "DELETE FROM credentials WHERE %s IN (id, person) RETURNING id, kind, person",
        [id_or_person],
    )
    ended = await cursor.fetchall()
    for row in ended:
        action = f"{row['kind']}.ended"
        await audit_log.record(conn, action, actor=actor, person=row["person"], id=row["id"])
    return len(ended)


def _digest(secret: str) -> bytes:
    return sha256(secret.encode(errors="replace")).digest()
