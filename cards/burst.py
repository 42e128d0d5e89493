"""The cards of a bad day: an incident, a digest, and the preview of a reply to all."""

from datetime import datetime, timedelta

from cards.card import Button, Card, Fact, Tone
from cards.refund import card_expiry
from cards.signing import Signer
from cards.wording import Phrasebook, excerpt, mask_emails
from db.bursts.bundles import Bundle, Contents
from db.bursts.mass_replies import LONGEST_TEXT, MassReply

SHOWN_AT_ONCE = 5
_PREVIEW_LIFE = timedelta(hours=12)  # news of an incident is soon stale
_TONES: dict[str, Tone] = {
    "open": "waiting",
    "sending": "working",
    "sent": "good",
    "discarded": "closed",
}


def bundle_card(
    bundle: Bundle, contents: Contents, say: Phrasebook, signer: Signer, now: datetime
) -> Card:
    kind = "incident" if bundle.is_incident else "digest"
    status = say(f"burst.{kind}_status", unanswered=contents.unanswered, unseen=contents.unseen)
    if not (bundle.is_incident or contents.tickets or contents.unseen):
        status = say("burst.digest_emptied")
    examples = (
        Fact(mask_emails(each.label), excerpt(" ".join(each.text.split()), 80), is_quote=True)
        for each in contents.examples
    )
    may_reply = bundle.is_incident and contents.unanswered > 0
    buttons = []
    if may_reply:
        token = signer.sign(bundle, 1, "preview", card_expiry(now))
        buttons.append(
            Button(say("burst.reply_to_all"), token, "primary", asks=say("burst.reply_prompt"))
        )
    if contents.unseen:
        token = signer.sign(bundle, 1, "unfold", card_expiry(now))
        buttons.append(Button(say("burst.unfold", count=SHOWN_AT_ONCE), token, "plain"))
    return Card(
        "good" if not buttons else "bad" if bundle.is_incident else "waiting",
        bundle_title(bundle, contents, say),
        rows=tuple((fact,) for fact in (Fact(say("card.status"), status), *examples)),
        buttons=tuple(buttons),
        footnote=say("burst.how_to_reply", id=bundle.id) if may_reply else "",
    )


def bundle_title(bundle: Bundle, contents: Contents, say: Phrasebook) -> str:
    title = "burst.incident_title" if bundle.is_incident else "burst.digest_title"
    return say(title, id=bundle.id, count=contents.tickets)


def mass_reply_card(reply: MassReply, say: Phrasebook, signer: Signer) -> Card:
    is_open, tickets = reply.state == "open", len(reply.ticket_ids)
    status = say(
        f"burst.reply_{reply.state}",
        name=reply.closed_by or reply.written_by,
        customers=reply.customers,
        tickets=tickets,
        sent=reply.sent_to,
        left_out=tickets - reply.sent_to,
    )
    text = Fact(
        say("card.reply"), excerpt(reply.text, LONGEST_TEXT), is_quote=True, is_vital=is_open
    )
    expiry = reply.created_at + _PREVIEW_LIFE
    buttons = (
        Button(
            say("burst.send", customers=reply.customers),
            signer.sign(reply, 1, "send", expiry),
            "primary",
        ),
        Button(say("button.discard"), signer.sign(reply, 1, "discard", expiry), "danger"),
    )
    return Card(
        _TONES[reply.state],
        say("burst.reply_title", id=reply.bundle_id),
        rows=((Fact(say("card.status"), status),), (text,)),
        buttons=buttons if is_open else (),
        footnote=say("burst.who_is_left_out") if is_open else "",
    )
