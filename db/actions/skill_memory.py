"""What a skill keeps from one message of a conversation to the next."""

import json
from dataclasses import astuple, dataclass
from datetime import timedelta
from typing import Any

from db.core.connection import Connection, many


@dataclass(frozen=True, slots=True)
class Memory:
    skill: str
    conversation: str
    customer_id: str | None
    content: str  # JSON
    is_latest: bool = True  # the skill answered the conversation's latest message

    @property
    def values(self) -> dict[str, Any]:
        found: dict[str, Any] = json.loads(self.content)
        return found


async def recall(conn: Connection, conversation: str, within: timedelta) -> list[Memory]:
    sql = """SELECT skill, conversation, customer_id, content::text, is_latest
             FROM skill_memory WHERE conversation = %s AND updated_at > now() - %s"""
    return await many(conn, Memory, sql, [conversation, within])


async def keep(conn: Connection, memory: Memory) -> None:
    await conn.execute(
        """INSERT INTO skill_memory VALUES (%s, %s, %s, %s::jsonb, %s)
           ON CONFLICT (conversation, skill) DO UPDATE
           SET (content, is_latest, updated_at) = (excluded.content, excluded.is_latest, now()),
               customer_id = coalesce(excluded.customer_id, skill_memory.customer_id)""",
        astuple(memory),
    )


async def move_on(conn: Connection, conversation: str) -> None:
    """The conversation has a new message."""
    sql = "UPDATE skill_memory SET is_latest = false WHERE conversation = %s AND is_latest"
    await conn.execute(sql, [conversation])
