"""Writes that do not depend on each other, sent as one statement."""

from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal

from db.core.connection import Connection
from db.core.money import Money


@dataclass(frozen=True, slots=True)
class Write:
    """Those of one statement do not see each other's rows, and run in no set order."""

    steps: str  # what follows WITH: `name AS (…), …`, each name unlike any other kind of write's
    params: Mapping[str, object]


def inserting(table: str, /, **values: object) -> Write:
    """The table's name and the columns' are our own, and never a user's."""
    places = ", ".join(f"%({name})s" for name in values)
    return Write(
        f"into_{table} AS (INSERT INTO {table} ({', '.join(values)}) VALUES ({places}))",
        {
            name: Decimal(given.figure) if isinstance(given, Money) else given
            for name, given in values.items()
        },
    )


async def write(conn: Connection, *writes: Write) -> None:
    await conn.execute(*along_with("SELECT", {}, *writes))


def along_with(
    sql: str, params: Mapping[str, object], *writes: Write
) -> tuple[str, dict[str, object]]:
    """A statement and its parameters, with these writes added."""
    steps, together = [], dict(params)
    for place, each in enumerate(writes):
        steps.append(each.steps.replace("%(", f"%({place}_"))
        together |= {f"{place}_{name}": given for name, given in each.params.items()}
    return (f"WITH {', '.join(steps)} {sql}" if steps else sql), together
