"""WeCom's result codes, sorted by what the caller can do. No official list of them is known."""

from bot.clients.errors import CallFailed, OutcomeUnknown, Refused, TryLater

Code = int | None  # None if no result came

OK = 0
BUSY = -1
NOT_CONNECTED = 846609
WRONG_SECRET = 853000
TASK_ID_REFUSED = 42014
CANNOT_REPLY = (846605, 846608)  # to that message any more, though a push will do
OTHER_SECRET = -2  # our own, from the process that holds the connection

# Each with the seconds to wait. A throttled message counts its attempts, because WeCom gives the
# same code for a chat that will never take it, and somebody has to be told of that.
_PASSING = {
    BUSY: ("it is busy", 0),
    45009: ("too many messages", 30),
    846607: ("too many messages, or nobody has written to the robot in that chat yet", 30),
    NOT_CONNECTED: ("the robot is not connected", 0),
    WRONG_SECRET: ("check WECOM_BOT_ID and WECOM_BOT_SECRET", 300),
}
_HINTS = {
    93006: "check the group's chat_id, capitals included, and add the robot to it",
    846604: "a card can be changed only within 5 s of a click",
    40008: "it does not take this type of message",
    40016: "the card has too many buttons, or none",
    40058: "the message is too long, or a field of it is not valid",
    TASK_ID_REFUSED: "the card's task_id is not valid, or was used before",
    42045: "the card's link is not valid",
}


def failure(code: Code) -> CallFailed:
    if code is None:
        return OutcomeUnknown("WeCom did not answer")
    if code == OTHER_SECRET:
        return TryLater("The process that is connected to WeCom has another WECOM_BOT_SECRET")
    if code in _PASSING:
        advice, seconds = _PASSING[code]
        return TryLater(f"WeCom {code}: {advice}", after=seconds)
    return Refused(f"WeCom {code}: {_HINTS.get(code, 'refused, and the log has its words')}")
