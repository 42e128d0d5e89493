"""Rate limits that hold across every worker."""

from datetime import timedelta

from db.core.connection import Connection, value


async def reserve(
    conn: Connection, destination: str, most: int, per: timedelta, patience: timedelta
) -> tuple[bool, float]:
    """Whether a slot was taken, and the seconds until it comes. Past `patience`, none is."""
    async with conn.transaction():
        slots, now = (
            await value(
                conn,
                "INSERT INTO rate_limits VALUES (%s, '{}') ON CONFLICT (destination)"
                " DO UPDATE SET slots = rate_limits.slots RETURNING slots",
                [destination],
            ),
            await value(conn, "SELECT clock_timestamp()"),
        )
        slot = max(now, slots[-most] + per) if len(slots) >= most else now
        is_taken = slot - now <= patience
        if is_taken:
            await conn.execute(
                "UPDATE rate_limits SET slots = %s WHERE destination = %s",
                [[*slots, slot][-most:], destination],
            )
    return is_taken, (slot - now).total_seconds()
