"""Keeps a run's checkpoint in PostgreSQL while it is paused, and at no other time."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import (
    BaseCheckpointSaver,
    ChannelVersions,
    Checkpoint,
    CheckpointMetadata,
    CheckpointTuple,
)
from langgraph.checkpoint.postgres.aio import AsyncPostgresSaver

from db.core.connection import Database

# What the stock saver does in three statements.
_DROP = """
    WITH blobs AS (DELETE FROM checkpoint_blobs WHERE thread_id = %(thread_id)s),
    writes AS (DELETE FROM checkpoint_writes WHERE thread_id = %(thread_id)s)
    DELETE FROM checkpoints WHERE thread_id = %(thread_id)s
"""


class Pause(BaseCheckpointSaver[str]):
    """The saver of one run. It holds back what the graph writes, since most runs never pause."""

    def __init__(self, db: Database, message_id: int) -> None:
        super().__init__()
        self.config: RunnableConfig = {"configurable": {"thread_id": f"message:{message_id}"}}
        self._db = db
        self._loaded: CheckpointTuple | None = None
        self._held: list[Callable[[AsyncPostgresSaver], Awaitable[object]]] = []

    async def load(self) -> bool:
        """Whether the run is paused."""
        async with self._db.connection() as conn:
            found = await AsyncPostgresSaver(conn).aget_tuple(self.config)
        written = found.pending_writes or [] if found else []
        self._loaded = found if any(kind == "__interrupt__" for _, kind, _ in written) else None
        return self._loaded is not None

    async def keep(self) -> None:
        async with self._db.transaction() as conn:
            for write in self._held:
                await write(AsyncPostgresSaver(conn))

    async def drop(self) -> None:
        async with self._db.connection() as conn:
            await conn.execute(_DROP, self.config["configurable"])

    async def aget_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        return self._loaded

    async def aput(
        self,
        config: RunnableConfig,
        checkpoint: Checkpoint,
        metadata: CheckpointMetadata,
        new_versions: ChannelVersions,
    ) -> RunnableConfig:
        self._held.append(lambda saver: saver.aput(config, checkpoint, metadata, new_versions))
        return {"configurable": {**config["configurable"], "checkpoint_id": checkpoint["id"]}}

    async def aput_writes(
        self,
        config: RunnableConfig,
        writes: Sequence[tuple[str, Any]],
        task_id: str,
        task_path: str = "",
    ) -> None:
        self._held.append(lambda saver: saver.aput_writes(config, writes, task_id, task_path))

    get_next_version = AsyncPostgresSaver.get_next_version
