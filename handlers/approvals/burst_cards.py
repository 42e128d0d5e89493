"""A button on an incident, a digest or the preview of a reply to all, for any staff."""

from dataclasses import replace
from datetime import UTC, datetime
from typing import Self
from uuid import uuid4

from cards.burst import SHOWN_AT_ONCE, bundle_card, mass_reply_card
from cards.card import Card, Link
from cards.signing import Signer
from cards.wording import Phrasebook
from db.audit import audit_log
from db.audit.actors import Actor
from db.bursts import bundles, mass_replies
from db.bursts.bundles import Bundle, Contents
from db.bursts.mass_replies import LONGEST_TEXT, MassReply
from db.core.connection import Connection
from db.tickets.tickets import Thread
from handlers.approvals.refusal import Refusal
from handlers.approvals.subject import Press, Subject
from handlers.context import Context
from handlers.settings import Config


class _AboutABundle(Subject):
    group, ticket = "support", None
    bundle_id: str

    def card(self, context: Context, say: Phrasebook | None = None) -> Card:
        card, say = super().card(context, say), say or context.config().say
        if not context.public_url:
            return card
        url = f"{context.public_url}/console/tickets?bundle={self.bundle_id}"
        return replace(card, link=Link(say("burst.open_tickets"), url))


class BundleSubject(_AboutABundle):
    def __init__(self, bundle: Bundle, contents: Contents) -> None:
        self.bundle = self.signed = bundle
        self.bundle_id = bundle.id
        self.contents = contents

    @classmethod
    async def load(cls, conn: Connection, subject_id: str, *, lock: bool) -> Self | None:
        if (bundle := await bundles.get(conn, subject_id, lock=lock)) is None:
            return None
        return cls(bundle, await bundles.contents(conn, bundle, SHOWN_AT_ONCE))

    def draw(self, config: Config, signer: Signer, say: Phrasebook) -> Card:
        return bundle_card(self.bundle, self.contents, say, signer, datetime.now(UTC))

    async def press(self, conn: Connection, context: Context, press: Press) -> None:
        _check_staff(press)
        if press.action == "preview":
            await preview(conn, self.bundle, press.typed, press.by, f"preview:{uuid4()}")
        elif self.contents.unseen:
            await bundles.unfold(conn, self.bundle.id, SHOWN_AT_ONCE)
            await audit_log.record(conn, "bundle.unfolded", actor=press.by.name, id=self.bundle.id)
        else:
            raise Refusal("nothing_folded")


class MassReplySubject(_AboutABundle):
    def __init__(self, reply: MassReply) -> None:
        self.reply = self.signed = reply
        self.bundle_id = reply.bundle_id

    @classmethod
    async def load(cls, conn: Connection, subject_id: str, *, lock: bool) -> Self | None:
        reply = await mass_replies.get(conn, subject_id, lock=lock)
        return cls(reply) if reply else None

    def draw(self, config: Config, signer: Signer, say: Phrasebook) -> Card:
        return mass_reply_card(self.reply, say, signer)

    async def press(self, conn: Connection, context: Context, press: Press) -> None:
        if self.reply.state != "open":
            raise Refusal("already_decided")
        _check_staff(press)
        decide = mass_replies.confirm if press.action == "send" else mass_replies.discard
        await decide(conn, self.reply, press.by)


async def preview(
    conn: Connection, incident: Bundle, text: str, by: Actor, cause: str, to: Thread | None = None
) -> None:
    """From the card's text box or from a command. Raises Refusal."""
    if not (text := text.strip()):
        raise Refusal("no_text")
    if len(text) > LONGEST_TEXT:
        raise Refusal("reply_too_long")
    if not await mass_replies.preview(conn, incident.id, text, by, cause, to):
        raise Refusal("nobody_left")


def _check_staff(press: Press) -> None:
    if not (press.person and press.person.roles):
        raise Refusal("not_on_the_team")
