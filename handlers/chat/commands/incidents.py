"""Reply to all as a command, since DingTalk's built-in card has no text box."""

import re

from db.bursts import bundles
from handlers.approvals import burst_cards
from handlers.approvals.refusal import Refusal
from handlers.chat.commands.call import Call

# Matched on the text as written, since it is what the customers will read.
REPLY_TO_ALL = re.compile(r"(?is)/?(?:[统統]一回[复覆]|reply\s(?:to\s)?all\b)(.*)")
_ID_AND_TEXT = re.compile(rf"(?is)\s*({bundles.PREFIX}[0-9]{{1,18}})(?:[\s:：,，]+|(?![!-~]))(.*)")


async def reply_to_all(call: Call) -> str:
    """It sends nothing. The answer is a card that previews the reply."""
    given = _ID_AND_TEXT.fullmatch(call.argument)
    bundle = await bundles.get(call.conn, given[1].upper()) if given else None
    if not (given and bundle and bundle.is_incident):
        return call.say("burst.which_incident")
    thread = call.mention.thread
    cause = f"{thread.platform}:{call.mention.message_id}"  # the card is this mention's one answer
    try:
        await burst_cards.preview(call.conn, bundle, given[2], call.staff, cause, thread)
    except Refusal as refusal:
        return call.say("burst.not_sent", why=refusal.worded(call.say))
    return ""
