"""An approval: terms that people sign, one role after another, before it expires.

The schema refuses a requester's own signature, a second one by the same person, and an approval
that lacks one. A stand-in's signature counts as the absent person's too.
"""

import secrets
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, Literal

from db.approvals.absences import Absence
from db.audit import audit_log
from db.audit.actors import Actor
from db.core.connection import Connection, many, one, value
from db.core.writes import Write, inserting, write

_ID_ALPHABET = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"  # none that is misread as another


@dataclass(frozen=True, slots=True)
class Signers:
    """Who has to sign, and by when."""

    roles: list[str]
    requesters: list[Actor]  # who cannot
    expires_at: datetime


@dataclass(frozen=True, slots=True)
class Signature:
    step: int
    approved: bool
    name: str
    account: str
    signed_at: datetime
    on_behalf_of: str | None = None  # the absent person, if a stand-in signed
    on_behalf_of_account: str | None = None


@dataclass(frozen=True, slots=True)
class Approval:
    id: str
    terms: list[str]
    roles: list[str]
    requester_names: list[str]
    requester_accounts: list[str]
    automatic: bool
    state: Literal["pending", "approved", "rejected", "expired", "withdrawn"]
    expires_at: datetime
    signatures: list[Signature]
    absences: list[Absence]  # all that were running when it was read

    @property
    def step(self) -> int:
        """The step that is waiting, from 1. Buttons after the last signature carry the next."""
        return len(self.signatures) + 1

    @property
    def requesters(self) -> list[Actor]:
        return list(map(Actor, self.requester_names, self.requester_accounts))

    @property
    def involved(self) -> list[Actor]:
        """Whoever asked for it, signed, or was signed for, and so may sign no further step."""
        signed = [Actor(each.name, each.account) for each in self.signatures]
        signed_for = [
            Actor(each.on_behalf_of, each.on_behalf_of_account)
            for each in self.signatures
            if each.on_behalf_of and each.on_behalf_of_account
        ]
        return signed + signed_for + self.requesters


def new_id(prefix: str) -> str:
    """Random, since other systems use it as an idempotency key and outlive our database."""
    return prefix + "".join(secrets.choice(_ID_ALPHABET) for _ in range(10))


def requesting(approval_id: str, terms: list[str], signers: Signers) -> Write:
    """Write it before its refund or action, whose guards read it."""
    return inserting(
        "approvals",
        id=approval_id,
        terms=terms,
        roles=signers.roles,
        requester_names=[each.name for each in signers.requesters],
        requester_accounts=[each.account for each in signers.requesters],
        expires_at=signers.expires_at,
    )


async def get(conn: Connection, approval_id: str) -> Approval:
    return await one(conn, Approval, "SELECT * FROM signed_approvals WHERE id = %s", [approval_id])


async def sign(
    conn: Connection,
    approval: Approval,
    by: Actor,
    on_behalf_of: Actor | None,
    *,
    approved: bool,
    event: str,
    **about: Any,
) -> None:
    """With its audit row, which is named `event` and has the ids in `about`."""
    signature = inserting(
        "signatures",
        approval_id=approval.id,
        step=approval.step,
        approved=approved,
        name=by.name,
        account=by.account,
        on_behalf_of=on_behalf_of and on_behalf_of.name,
        on_behalf_of_account=on_behalf_of and on_behalf_of.account,
    )
    entry = audit_log.entry(
        event,
        actor=by.name,
        account=by.account,
        via=by.via,
        on_behalf_of=on_behalf_of and on_behalf_of.name,
        step=approval.step,
        approved=approved,
        **about,
    )
    await write(conn, signature, entry)


async def waive_signatures(conn: Connection, approval_id: str) -> None:
    await conn.execute("UPDATE approvals SET automatic = true WHERE id = %s", [approval_id])


async def overdue(conn: Connection) -> list[str]:
    sql = "SELECT id FROM approvals WHERE state = 'pending' AND expires_at <= now() LIMIT 200"
    ids: list[str] = await value(conn, f"SELECT ARRAY({sql})")
    return ids


async def claim_reminders(conn: Connection, after: timedelta) -> list[Approval]:
    """Those whose step has waited this long. Each is returned once, and then once a day."""
    sql = """
        WITH claimed AS (
            INSERT INTO reminders (approval_id, step)
            SELECT id, signed.count + 1
            FROM approvals JOIN posted_cards ON subject_id = id,
            LATERAL (SELECT count(*), max(signed_at) FROM signatures WHERE approval_id = id) signed
            WHERE state = 'pending' AND created_at < now() - %(after)s
              AND (signed.count = 0 OR signed.max < now() - %(after)s)
              AND NOT EXISTS (SELECT FROM reminders WHERE approval_id = id AND step > signed.count
                              AND sent_at > now() - interval '1 day')
            ORDER BY created_at LIMIT 20
            ON CONFLICT (approval_id) DO UPDATE SET step = excluded.step, sent_at = now()
            WHERE reminders.step < excluded.step OR reminders.sent_at <= now() - interval '1 day'
            RETURNING approval_id
        )
        SELECT ARRAY(SELECT approval_id FROM claimed)
    """
    claimed = "SELECT * FROM signed_approvals WHERE id = ANY(%s) ORDER BY created_at"
    ids = await value(conn, sql, {"after": after})
    return await many(conn, Approval, claimed, [ids]) if ids else []
