"""Calls that are made at the same moment share one statement, and so one round trip and commit."""

import asyncio
from collections.abc import Awaitable, Callable, Hashable, Sequence
from contextlib import AbstractAsyncContextManager
from typing import Any, TypeVar

from psycopg import AsyncConnection, OperationalError
from psycopg.rows import DictRow

Item = TypeVar("Item")
Result = TypeVar("Result")
_Connection = AsyncConnection[DictRow]
# One statement, which gives a result for each item, in their order.
ForMany = Callable[[_Connection, list[Item]], Awaitable[Sequence[Result]]]
_Call = tuple[Any, asyncio.Future[Any]]

_LARGEST = 32


class Batches:
    """Nobody waits for a batch to fill: it leaves on the event loop's next turn."""

    def __init__(self, connection: Callable[[], AbstractAsyncContextManager[_Connection]]) -> None:
        self._connection = connection
        self._filling: dict[ForMany[Any, Any], dict[Hashable, _Call]] = {}
        self._sending: set[asyncio.Task[None]] = set()

    async def call(self, query: ForMany[Item, Result], item: Item, row: Hashable = None) -> Result:
        """Two items for one `row` never share a statement. By default the item names its row."""
        row = item if row is None else row
        batch = self._filling.get(query)
        if batch is None or row in batch or len(batch) == _LARGEST:
            batch = self._filling[query] = {}
            task = asyncio.create_task(self._close_and_send(query, batch))
            self._sending.add(task)
            task.add_done_callback(self._sending.discard)
        result: asyncio.Future[Result] = asyncio.get_running_loop().create_future()
        batch[row] = (item, result)
        return await result

    async def _close_and_send(self, query: ForMany[Any, Any], batch: dict[Hashable, _Call]) -> None:
        if self._filling.get(query) is batch:
            del self._filling[query]
        await self._send(query, list(batch.values()))

    async def _send(self, query: ForMany[Any, Any], calls: list[_Call]) -> None:
        try:
            async with self._connection() as conn:
                results = await query(conn, [item for item, _ in calls])
        except Exception as error:
            if len(calls) > 1 and not _is_an_outage(error):  # one bad item must not fail the rest
                await asyncio.gather(*(self._send(query, [call]) for call in calls))
                return
            for _, future in calls:
                if not future.cancelled():
                    future.set_exception(error)
        else:
            for (_, future), result in zip(calls, results, strict=True):
                if not future.cancelled():
                    future.set_result(result)


def _is_an_outage(error: Exception) -> bool:
    return isinstance(error, OperationalError) and error.sqlstate is None
