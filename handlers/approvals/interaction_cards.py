"""A button on a hand-over, a draft, returned goods, an offer or the set-up test, for any staff."""

from datetime import UTC, datetime
from typing import Self

from cards.card import Card
from cards.interaction import ACTIONS, interaction_card
from cards.signing import Signer
from cards.wording import Phrasebook
from db.approvals import handovers, interactions
from db.approvals.interactions import Confirmation, GoodsBack, Interaction, Offer
from db.core.connection import Connection
from db.knowledge import help_centre
from db.outbox.payloads import Handover, Reply
from db.refunds import payouts, refunds
from db.tickets import tickets
from db.tickets.tickets import Ticket
from handlers.approvals import confirmation_cards, offer_cards
from handlers.approvals.refusal import Refusal
from handlers.approvals.subject import Press, Subject
from handlers.approvals.takeovers import take_over
from handlers.context import Context
from handlers.settings import Config


async def _edited(conn: Connection, press: Press, ours: str) -> str | None:
    """Their text, or None to send ours. In a form, someone may type and still choose Send."""
    text = press.typed.strip() or None
    if press.action == "edit" and text is None:
        raise Refusal("no_text")
    # An article may have been closed to customers since the card was posted.
    if text is None and await help_centre.quotes_staff_only(conn, ours):
        raise Refusal("staff_only")
    return text


class InteractionSubject(Subject):
    group = "support"

    def __init__(self, interaction: Interaction, ticket: Ticket | None) -> None:
        self.interaction = self.signed = interaction
        self.ticket = ticket

    @classmethod
    async def load(cls, conn: Connection, subject_id: str, *, lock: bool) -> Self | None:
        if (found := await interactions.get(conn, subject_id, lock=lock)) is None:
            return None
        return cls(found, await tickets.ticket(conn, found.ticket_id) if found.ticket_id else None)

    def draw(self, config: Config, signer: Signer, say: Phrasebook) -> Card:
        label, now = self.ticket.label if self.ticket else "", datetime.now(UTC)
        return interaction_card(self.interaction, label, say, config.timezone, signer, now)

    async def press(self, conn: Connection, context: Context, press: Press) -> None:
        interaction, action, by = self.interaction, press.action, press.by
        if interaction.state != "open" or action not in ACTIONS[interaction.content.kind]:
            raise Refusal("already_decided")
        if isinstance(asked := interaction.content, Confirmation):
            await confirmation_cards.decide(conn, context.config(), interaction, asked, press)
            return
        # Anyone may click the set-up test, since whoever runs it may not be listed yet.
        if action != "test" and not (press.person and press.person.roles):
            raise Refusal("not_on_the_team")

        if action == "claim" and interaction.ticket_id:
            await take_over(conn, context.config(), interaction.ticket_id, by)
        elif isinstance(goods := interaction.content, GoodsBack):
            await interactions.close(conn, interaction, "received", by)
            if (refund := await refunds.lock(conn, goods.refund_id)) and refund.is_open:
                await payouts.confirm_return(conn, refund, by, context.controls)
        elif isinstance(offer := interaction.content, Offer):
            await offer_cards.decide(conn, interaction, offer, press)
        elif action in ("send", "edit") and isinstance(draft := interaction.content, Reply):
            edited = await _edited(conn, press, draft.text)
            await interactions.send_draft(conn, interaction, draft, by, edited)
        elif isinstance(handover := interaction.content, Handover):
            if await handovers.is_answered_since(conn, interaction):
                raise Refusal("answered_meanwhile")
            edited = await _edited(conn, press, handover.suggested_reply)
            await handovers.send_reply(conn, interaction, handover, by, edited)
        else:
            await interactions.close(
                conn, interaction, "clicked" if action == "test" else "discarded", by
            )
