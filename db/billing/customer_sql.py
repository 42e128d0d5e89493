"""Runs SQL that is not trusted, confined by PostgreSQL to one customer. The schema says how."""

import json
from decimal import Decimal
from typing import Any

from psycopg import AsyncConnection, DatabaseError
from psycopg.errors import InvalidAuthorizationSpecification, QueryCanceled

MOST_ROWS = 50


class QueryFailed(Exception):
    pass


async def run(url: str, customer_id: str, query: str) -> list[dict[str, Any]]:
    # Its own connection, closed without a commit, so that no setting or lock outlives the query.
    conn = await AsyncConnection.connect(url, connect_timeout=5)
    try:
        await conn.execute("INSERT INTO customer_data.scope VALUES (%s)", [customer_id])
        await conn.execute("SET TRANSACTION READ ONLY; SET LOCAL statement_timeout = '2s'")
        cursor = await conn.execute(
            "SELECT found::text FROM customer_data.run(%s, %s) found", [query, MOST_ROWS]
        )
        return [json.loads(row, parse_float=Decimal) for (row,) in await cursor.fetchall()]
    except QueryCanceled:
        raise QueryFailed("it took more than 2 seconds") from None
    except InvalidAuthorizationSpecification:
        raise QueryFailed("SQL is switched off on this database; use the other tools") from None
    except DatabaseError as error:
        raise QueryFailed(error.diag.message_primary or "it could not be run") from None
    finally:
        await conn.close()
