"""The database that the settings name: the company's own, or a private cluster."""

from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager, contextmanager

from psycopg import OperationalError, ProgrammingError
from psycopg.conninfo import conninfo_to_dict
from psycopg.errors import InsufficientPrivilege

from bot.config.environment import Environment, StorageSettings
from db.core.connection import Database, open_database
from db.core.errors import SetupError
from db.postgres.cluster import private_cluster


@asynccontextmanager
async def open_storage(env: Environment) -> AsyncIterator[Database]:
    async with AsyncExitStack() as stack:
        url = stack.enter_context(database_url(env))
        with explaining_failure():
            db = await stack.enter_async_context(open_database(url))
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


@contextmanager
def explaining_failure() -> Iterator[None]:
    try:
        yield
    except (OperationalError, InsufficientPrivilege) as error:
        cause = str(error).splitlines()[0]
        raise SetupError(f"Cannot use the database ({cause}). Check DATABASE_URL.") from None
