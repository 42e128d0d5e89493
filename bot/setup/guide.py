"""The guided run. Each step does only what is still missing, so running it again resumes it."""

import asyncio
from contextlib import aclosing

import typer

from bot.clients.http import Http
from bot.config.environment import environment
from bot.runtime.storage import open_storage
from bot.setup import basics, data, files, people
from bot.setup.chat import ChatApp
from bot.setup.keys import get_keys
from bot.setup.model import choose_model
from bot.setup.pairing import Pairing
from bot.setup.terminal import Terminal
from bot.setup.trial import try_a_card
from cards.wording import Phrasebook
from db.core.connection import Database
from db.core.errors import SetupError
from db.reporting import health
from handlers.settings import Purpose

_STEPS = ("company", "app", "groups", "billing", "help_centre", "model", "card")


async def guide(platform: str | None, policy: str | None) -> None:
    terminal = Terminal(Phrasebook("zh-CN"))
    try:
        await basics.choose_language(terminal)
        terminal.tell("welcome")
        _begin(terminal, "company")
        platform = await basics.write_files(terminal, platform, policy)
        # Before the scan, so that a machine without PostgreSQL leaves no unused app behind.
        async with open_storage(environment()) as db, aclosing(Http()) as http:
            await _check_nothing_is_serving(terminal, db)
            await _steps(terminal, ChatApp(terminal, platform, db, http), db)
    except asyncio.CancelledError:
        typer.echo()
        terminal.tell("stopped")
        raise


def _begin(terminal: Terminal, step: str) -> None:
    terminal.heading(_STEPS.index(step) + 1, len(_STEPS), f"step_{step}")


async def _check_nothing_is_serving(terminal: Terminal, db: Database) -> None:
    """Our connection would take messages that are meant for it."""
    async with db.connection() as conn:
        if (await health.pulse(conn)).workers:
            raise SetupError(terminal.words("is_serving"))


async def _steps(terminal: Terminal, app: ChatApp, db: Database) -> None:
    _begin(terminal, "app")
    scanner = await get_keys(terminal, app)
    _begin(terminal, "groups")
    await _groups_and_people(terminal, app, scanner)
    _begin(terminal, "billing")
    await data.import_billing_data(terminal, db)
    _begin(terminal, "help_centre")
    await data.load_articles(terminal, db)
    _begin(terminal, "model")
    is_model_sound = await choose_model(terminal)
    _begin(terminal, "card")
    was_clicked = await try_a_card(terminal, app)

    stock = await data.stock_of(db)
    finished = {
        "groups": not people.tiers_that_nobody_can_sign(app.name),
        "billing": stock.charges,
        "help_centre": stock.passages or files.config().knowledge.sources,
        "model": is_model_sound,
        "card": was_clicked,
    }
    typer.echo()
    if left := [terminal.words(f"step_{step}") for step in finished if not finished[step]]:
        terminal.warn("left", steps=terminal.say.listing(left))
    else:
        terminal.done("ready")
    terminal.tell("next", config=files.config_path())


async def _groups_and_people(terminal: Terminal, app: ChatApp, scanner: str) -> None:
    purposes: list[Purpose] = [each for each in ("support", "finance") if not files.group_of(each)]
    roles = []
    for role in people.roles():
        if names := people.holders(app.name, role):
            title = terminal.say.term("role", role)
            terminal.done("role_holders", role=title, names=terminal.say.listing(names))
        else:
            roles.append(role)
    has_approvers = set(roles) <= {"support"}  # which a company may have chosen to skip
    if has_approvers and await terminal.confirm("add_people", default=False):
        roles = people.roles()
    setting = app.registration.organisation_setting

    def lacks_organisation() -> bool:
        return setting is not None and setting not in environment()

    if purposes or roles or lacks_organisation():
        async with app.connected() as chat:
            pairing = Pairing(terminal, app, chat, scanner)
            for purpose in purposes:
                await pairing.find_group(purpose)
            if lacks_organisation() and not purposes:
                await pairing.operators_code("send_code_again")
            if lacks_organisation():
                raise SetupError(terminal.words("no_organisation", setting=setting))
            enrolment = people.Enrolment(pairing)
            for role in roles:
                await enrolment.fill(role)
    for tier in people.tiers_that_nobody_can_sign(app.name):
        titles = terminal.say.listing(terminal.say.term("role", role) for role in tier.roles)
        terminal.warn("cannot_sign", up_to=tier.up_to, roles=titles)
