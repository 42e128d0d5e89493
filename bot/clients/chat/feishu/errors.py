"""Feishu's error codes, sorted by what can be done about each."""

import logging
import re
from typing import Any

import httpx

from bot.clients.errors import (
    CallFailed,
    MissingScope,
    Moderated,
    OutcomeUnknown,
    Refused,
    TryLater,
    WaitYourTurn,
)
from bot.clients.http import json_of

log = logging.getLogger(__name__)

BAD_TOKEN = {99991661, 99991663, 99991664, 99991665, 99991671}

# About the message that we reply to or update.
RECALLED, DELETED, HIDDEN, SELF_DESTRUCTING = 230011, 230110, 230050, 230111
TOPIC_GONE, GROUP_HAS_NO_TOPICS, AGGREGATED = 230019, 230071, 230072
WRONG_TYPE, TOO_OLD = 230054, 230031

_THROTTLED = {99991400, 230020, 11232, 11233}
_NOT_YET = {230049, 234019}  # a message is still being sent; a file cannot be had just now
_MODERATED = {230022, 230028}
_BAD_CARD = 230099
_NO_SCOPE, _NO_PERMISSION = 99991672, 230027

# Faults of the whole set-up. Messages wait while somebody mends them.
_TO_MEND = {
    10003: "check FEISHU_APP_ID and FEISHU_APP_SECRET",
    10014: "check FEISHU_APP_ID and FEISHU_APP_SECRET",
    10015: "check FEISHU_APP_SECRET",
    99991401: "add this machine to the app's IP allow-list (安全设置)",
    99991403: "the tenant's monthly quota of API calls is spent",
    99991662: "the app is disabled; enable it in the tenant's admin console (管理后台)",
}
_MAY_NOT_POST = "the bot may not post here; check who may post in the group's settings (群设置)"
_HINTS = {
    230002: "add the bot to the group",
    230006: "turn on the app's Bot feature (添加应用能力), and publish the app again",
    230013: "the person is outside the app's availability (可用范围)",
    230018: _MAY_NOT_POST,
    230025: "the message is too large",
    230028: "the tenant's data-leak filter stopped it",
    230035: _MAY_NOT_POST,
    232009: "the group was dissolved",
    234009: "files cannot be fetched from an external group",
    234038: "the message is confidential, or the group is in anti-leak mode",
    234043: "files in a card or in forwarded history cannot be fetched; send it by itself",
    1000040351: "the app is on the other of Feishu and Lark; change FEISHU_BASE_URL",
    DELETED: "the message was deleted",
    HIDDEN: "the bot cannot see that message",
}
_SCOPES_IN_MSG = re.compile(r"(?:\[|need scope: )([\w:.]+(?:, ?[\w:.]+)*)", re.ASCII)


class FeishuRefused(Refused):
    def __init__(self, message: str, code: int) -> None:
        super().__init__(message)
        self.code = code


def checked(response: httpx.Response, app_page: str) -> dict[str, Any]:
    """The code in the body decides: errors come with HTTP 200, and throttling with HTTP 400."""
    answer = json_of(response)
    if answer.get("code") == 0:
        return answer
    failure = _failure(response, answer, app_page)
    if not isinstance(failure, WaitYourTurn):
        log.warning("%s (x-tt-logid %s)", failure, response.headers.get("x-tt-logid"))
    raise failure


def _failure(response: httpx.Response, answer: dict[str, Any], app_page: str) -> CallFailed:
    code, said = answer.get("code"), str(answer.get("msg", ""))
    if not isinstance(code, int) or response.is_server_error:
        return OutcomeUnknown(f"Feishu answered HTTP {response.status_code}")
    if code == _NO_SCOPE or (code == _NO_PERMISSION and "need scope" in said):
        scopes = _scopes_in(answer)  # any one of them is enough
        return MissingScope(
            f"Feishu {code}: add the scope {' or '.join(scopes) or 'that this call needs'}"
            f" (权限管理) and publish the app again: {app_page}/auth?q={','.join(scopes)}"
        )
    message = f"Feishu {code}: {_TO_MEND.get(code) or _HINTS.get(code) or said[:200]}"
    locked_by_a_click = code == _BAD_CARD and "lock" in said
    if code in {*_THROTTLED, *_NOT_YET, *BAD_TOKEN, *_TO_MEND} or locked_by_a_click:
        wait = response.headers.get("x-ogw-ratelimit-reset", "")
        kind = WaitYourTurn if code in _THROTTLED else TryLater
        return kind(message, after=int(wait) if wait.isdecimal() else 0)
    return Moderated(message) if code in _MODERATED else FeishuRefused(message, code)


def _scopes_in(answer: dict[str, Any]) -> list[str]:
    if named := _SCOPES_IN_MSG.search(str(answer.get("msg"))):
        return named[1].replace(" ", "").split(",")
    violations = (answer.get("error") or {}).get("permission_violations") or ()
    return list(filter(None, (each.get("subject") or each.get("scope") for each in violations)))
