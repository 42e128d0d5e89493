"""Who a token, a sign-in link or a session stands for. Their roles are read anew each time."""

import hmac
from dataclasses import dataclass
from datetime import timedelta
from typing import Literal

from agent.settings import AgentConfig, Person
from db.access import credentials
from db.access.credentials import Kind
from db.audit.actors import Actor
from db.core.connection import Connection, Database
from handlers.http.errors import BadRequest

LINK_LIFE = timedelta(minutes=10)
SESSION_LIFE = timedelta(hours=12)


@dataclass(frozen=True, slots=True)
class Caller:
    person: Person
    credential_id: str

    def acting(self, via: Literal["api", "console", "mcp"]) -> Actor:
        name = self.person.name
        return Actor(name, next(iter(self.person.accounts), f"person:{name}"), via)


async def identify(conn: Connection, config: AgentConfig, kind: Kind, secret: str) -> Caller | None:
    found = await credentials.find(conn, kind, secret)
    person = config.person_named(found.person) if found else None
    if found is None or person is None:
        return None
    is_a_namesake = found.accounts and not set(found.accounts) & set(person.accounts)
    return None if is_a_namesake else Caller(person, found.id)


async def sign_in_link(conn: Connection, public_url: str, person: Person) -> str:
    _, secret = await credentials.issue(conn, "link", person.name, person.accounts, LINK_LIFE)
    return f"{public_url}/console/sign-in?link={secret}"


async def open_session(conn: Connection, person: Person, random: str | None = None) -> str:
    _, secret = await credentials.issue(
        conn, "session", person.name, person.accounts, SESSION_LIFE, random=random
    )
    return secret


async def use_link(conn: Connection, config: AgentConfig, link: str, browser: str) -> str | None:
    """The session that a link opens, or None. Call it in a transaction.

    The session's secret is made from the link's and the browser's. So a second tap in that browser
    gets the same session, and the link is of no more use to any other.
    """
    random = hmac.new(browser.encode(errors="replace"), link.encode(), "sha256").hexdigest()
    caller = await identify(conn, config, "link", link)
    if caller and await credentials.end(conn, caller.credential_id, caller.person.name):
        return await open_session(conn, caller.person, random)
    session = credentials.secret_of("session", random)
    return session if await identify(conn, config, "session", session) else None


async def bearer_of(db: Database, config: AgentConfig, token: str) -> Caller:
    """Raises BadRequest unless it is the live token of someone with a role."""
    async with db.connection() as conn:
        caller = await identify(conn, config, "token", token)
    if caller is None:
        message = "The token is missing, revoked or expired. See `supportpilot tokens`."
        raise BadRequest(401, "unauthenticated", message)
    if not caller.person.roles:
        raise BadRequest(
            403, "forbidden", f"{caller.person.name} has no role in supportpilot.toml."
        )
    return caller
