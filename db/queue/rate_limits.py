"""Rate limits that hold across every worker."""

from datetime import timedelta

from db.core.connection import Connection, value


async def reserve(
    conn: Connection,
    destination: str,
    most: int,
    per: timedelta,
    patience: timedelta,
    count: int = 1,
) -> tuple[bool, float]:
    """Whether the slots were taken, and the seconds until they come. Past `patience`, none is."""
    count = min(count, most)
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
        back = most - count + 1  # the latest of the slots that have to lapse first
        slot = max(now, slots[-back] + per) if len(slots) >= back else now
        is_taken = slot - now <= patience
        if is_taken:
            await conn.execute(
                "UPDATE rate_limits SET slots = %s WHERE destination = %s",
                [[*slots, *[slot] * count][-most:], destination],
            )
    return is_taken, (slot - now).total_seconds()
