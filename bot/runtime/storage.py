"""The database that the settings name: the company's own, or a private cluster."""

from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager, contextmanager

from psycopg import OperationalError, ProgrammingError
from psycopg.conninfo import conninfo_to_dict
from psycopg.errors import DiskFull, InsufficientPrivilege

from bot.config.environment import Environment, StorageSettings
from db.core.connection import Database, open_database
from db.core.errors import SetupError
from db.core.poolers import shares_sessions
from db.postgres.cluster import private_cluster

NEEDS_A_DIRECT_CONNECTION = (
    "DATABASE_URL leads to a pooler in transaction mode. Only `backup` and `restore` need a direct"
    " connection: run them with DATABASE_URL set to the database's own address."
)


@asynccontextmanager
async def open_storage(env: Environment, *, is_frugal: bool = False) -> AsyncIterator[Database]:
    async with AsyncExitStack() as stack:
        url = stack.enter_context(database_url(env))
        with explaining_failure():
            db = await stack.enter_async_context(open_database(url, is_frugal=is_frugal))
            yield db


@contextmanager
def database_url(env: Environment) -> Iterator[str]:
    settings = StorageSettings.of(env)
    with ExitStack() as stack:
        url = settings.database_url or stack.enter_context(
            private_cluster(settings.supportpilot_home)
        )
        try:
            conninfo_to_dict(url)
        except ProgrammingError:  # its message would repeat the password
            raise SetupError(
                "DATABASE_URL should look like postgresql://user:password@host/name."
            ) from None
        yield url


async def refuse_a_pooler(url: str) -> None:
    """pg_dump and psql empty their session's search path, which would break its next user."""
    if await shares_sessions(url):
        raise SetupError(NEEDS_A_DIRECT_CONNECTION)


@contextmanager
def explaining_failure() -> Iterator[None]:
    try:
        yield
    except DiskFull:
        raise SetupError("The database's disk is full. Make room, and run it again.") from None
    except (OperationalError, InsufficientPrivilege) as error:
        cause = str(error).splitlines()[0]
        raise SetupError(f"Cannot use the database ({cause}). Check DATABASE_URL.") from None
