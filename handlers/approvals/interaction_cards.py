"""A verified button on a hand-over, a draft or the set-up test. Any of the staff may press it."""

from dataclasses import replace
from datetime import UTC, datetime

from agent.settings import Person
from cards.card import Card
from cards.interaction import ACTIONS, prompt_card
from cards.signing import Token
from cards.wording import Phrasebook
from db.approvals import interactions
from db.approvals.interactions import Interaction
from db.audit.actors import Actor
from db.core.connection import Connection
from db.outbox.payloads import Reply
from db.tickets import tickets
from handlers.approvals.refusal import Refusal
from handlers.context import Context


async def act(
    conn: Connection,
    context: Context,
    token: Token,
    typed: str,
    prompt: Interaction,
    person: Person | None,
    by: Actor,
) -> Card:
    if prompt.state != "open" or token.action not in ACTIONS[prompt.content.kind]:
        raise Refusal("already_decided")
    # The test is of the way here, and whoever runs it may not be listed yet.
    if token.action != "test" and not (person and person.roles):
        raise Refusal("not_on_the_team")

    if token.action == "claim" and prompt.ticket_id:
        await interactions.take_over(conn, prompt.ticket_id, by)
    elif token.action in ("send", "edit") and isinstance(prompt.content, Reply):
        # In a form, someone may type a new text and still choose Send.
        text = typed.strip() or None
        if token.action == "edit" and text is None:
            raise Refusal("no_text")
        await interactions.send_draft(conn, prompt, prompt.content, by, text)
    else:
        await interactions.close(
            conn, prompt, "clicked" if token.action == "test" else "discarded", by
        )
    return await card_for(conn, context, await interactions.get(conn, prompt.id) or prompt)


async def card_for(conn: Connection, context: Context, prompt: Interaction) -> Card:
    label = (await tickets.ticket(conn, prompt.ticket_id)).label if prompt.ticket_id else ""
    config = context.config()
    say = Phrasebook(config.language)
    card = prompt_card(prompt, label, say, config.timezone, context.signer, datetime.now(UTC))
    return replace(card, link=context.link_to(prompt.ticket_id, say))
