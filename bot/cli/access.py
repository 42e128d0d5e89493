from dataclasses import asdict
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bot.cli.running import AsJson, command, print_json, print_rows, transaction
from db.core.errors import SetupError

if TYPE_CHECKING:
    from agent.settings import Person
    from bot.config.environment import Environment

tokens = typer.Typer(help="Tokens for the API and MCP, each one person's.", no_args_is_help=True)

Name = Annotated[str, typer.Argument(help="As in supportpilot.toml.")]


@tokens.command()
@command
async def create(
    person: Name,
    label: Annotated[str, typer.Option(help="What it is for.")] = "",
    days: Annotated[int | None, typer.Option(min=1, max=3650, help="Until it expires.")] = None,
    as_json: AsJson = False,
) -> None:
    """Print a new token. Only its digest is stored, so it is shown this once."""
    from bot.config.environment import environment
    from db.access import credentials

    env = environment()
    holder, life = _person(env, person), timedelta(days) if days else None
    async with transaction() as conn:
        token_id, token = await credentials.issue(
            conn, "token", holder.name, holder.accounts, life, label
        )
    if as_json:
        print_json({"id": token_id, "person": holder.name, "token": token})
    else:
        print(token)


@tokens.command("list")
@command
async def list_(as_json: AsJson = False) -> None:
    """List the tokens, sign-in links and console sessions that have not expired."""
    from db.access import credentials

    async with transaction() as conn:
        rows = map(asdict, await credentials.live(conn))
    print_rows(rows, ["id", "person", "expires_at", "label"], as_json=as_json)


@tokens.command()
@command
async def revoke(
    which: Annotated[str, typer.Argument(help="An id, or a name for all that is theirs.")],
) -> None:
    """End a token or a console session at once."""
    from db.access import credentials

    async with transaction() as conn:
        ended = await credentials.end(conn, which, "command line")
    if not ended:
        raise SetupError(f"{which} is no id or person in `supportpilot tokens list`.")
    print(f"Revoked: {ended}.")


@command
async def console(person: Name) -> None:
    """Print a link that signs this person in to the console, once, within ten minutes."""
    from bot.config.environment import AddressSettings, environment
    from bot.runtime.hosting.folders import Folder
    from db.access import ownership
    from handlers.http import access

    env = environment()
    holder, here = _person(env, person), Folder(Path.cwd())
    address = AddressSettings.of(env).public_url or "http://127.0.0.1:8000"
    async with transaction() as conn:
        if await ownership.owner(conn) == here.name:
            address = here.address_at(address)
        print(await access.sign_in_link(conn, address, holder))


def _person(env: "Environment", name: str) -> "Person":
    from bot.config.environment import PolicySettings
    from bot.config.file import load_config

    path = PolicySettings.of(env).supportpilot_config
    person = load_config(path).person_named(name)
    if person is None or not person.roles:
        raise SetupError(f"Add {name} to [[people]] in {path}, with a role.")
    return person
