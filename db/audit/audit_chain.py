"""Seals audit rows into a hash chain after they commit, so that writers share no lock."""

from dataclasses import dataclass

from db.core.connection import Connection, lock_until_commit, value

# What a seal covers. Personal text is there as its salted digest, so it can be erased.
_LINK = """
    sha256({previous} || convert_to(jsonb_build_array(
        log.id, (extract(epoch FROM log.at) * 1000000)::bigint, log.action, log.actor,
        log.ticket_id, log.refund_id, log.detail, encode(log.personal_digest, 'hex')
    )::text, 'UTF8'))
"""


@dataclass(frozen=True, slots=True)
class Verification:
    rows: int
    head: str
    faults: list[str]


async def seal(conn: Connection) -> None:
    """Call it in a transaction."""
    await lock_until_commit(conn, "audit")
    await conn.execute(f"""
        WITH RECURSIVE taken AS (
            DELETE FROM audit_unsealed WHERE audit_id IN
                (SELECT audit_id FROM audit_unsealed ORDER BY 1 LIMIT 5000)
            RETURNING audit_id
        ),
        -- Or the array would be made anew for each link.
        batch AS MATERIALIZED (SELECT array_agg(audit_id ORDER BY audit_id) AS ids FROM taken),
        chain (place, position, audit_id, hash) AS (
            (SELECT 0, position, audit_id, hash FROM audit_seals ORDER BY position DESC LIMIT 1)
            UNION ALL
            SELECT place + 1, position + 1, ids[place + 1], {_LINK.format(previous="hash")}
            FROM chain CROSS JOIN batch LEFT JOIN audit_log log ON log.id = ids[place + 1]
            WHERE place < cardinality(ids)
        )
        INSERT INTO audit_seals SELECT position, audit_id, hash FROM chain WHERE place > 0
    """)


async def head(conn: Connection) -> str:
    """The latest seal, as `position:hash`."""
    sql = """SELECT position || ':' || encode(hash, 'hex') FROM audit_seals
             ORDER BY position DESC LIMIT 1"""
    return str(await value(conn, sql))


async def verify(conn: Connection, earlier_head: str | None = None) -> Verification:
    cursor = await conn.execute(f"""
        SELECT coalesce(log.id, seal.audit_id) AS id, fault
        FROM (SELECT *, lag(hash) OVER (ORDER BY position) AS previous FROM audit_seals) seal
        FULL JOIN audit_log log ON log.id = seal.audit_id,
        LATERAL (SELECT CASE
            WHEN seal.position = 0 THEN NULL
            WHEN log.id IS NULL THEN 'was removed'
            WHEN seal.position IS NULL THEN
                CASE WHEN log.id NOT IN (SELECT audit_id FROM audit_unsealed)
                THEN 'has lost its seal' END
            WHEN seal.hash IS DISTINCT FROM {_LINK.format(previous="seal.previous")}
                THEN 'was edited, or the row before it was removed'
            WHEN log.personal IS NOT NULL AND log.personal_digest IS DISTINCT FROM
                sha256(log.salt || convert_to(log.personal, 'UTF8')) THEN 'has had its text edited'
        END AS fault) checked
        WHERE fault IS NOT NULL ORDER BY 1 LIMIT 100
    """)
    faults = ["Audit row {id} {fault}.".format(**row) for row in await cursor.fetchall()]
    known = "SELECT true FROM audit_seals WHERE position || ':' || encode(hash, 'hex') = %s"
    if earlier_head and not await value(conn, known, [earlier_head]):
        faults.append("That head is not in the chain: its tail was cut off, or it was rewritten.")
    rows = await value(conn, "SELECT count(*) FROM audit_seals WHERE position > 0")
    return Verification(rows, await head(conn), faults)
