"""The token on each button: proof that we made it, for this subject on these terms.

It grants nothing, since everyone in the group sees the same one. Cards outlive releases, so this
is a stored format: `action_subject_step_expiry_key_mac`, in characters that may name a form button.
"""

import hashlib
import hmac
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, Protocol, Self, cast, get_args

Action = Literal[
    "approve",
    "reject",
    "lower",
    "ask",
    "paid",
    "cancel",
    "retry",
    "arrived",
    "unmoved",
    "claim",
    "send",
    "edit",
    "discard",
    "preview",
    "unfold",
    "test",
    "received",
    "learn",
    "revise",
    "skip",
    "confirm",
    "dismiss",
    "done",
    "undone",
]
Flaw = Literal["retired_key", "bad_signature", "expired"]

_TOKEN = re.compile(
    rf"({'|'.join(get_args(Action))})"
    r"_([0-9A-Z]{1,32})_([1-9][0-9]?)_([1-9][0-9]{0,10})"
    r"_([0-9a-f]{8})_([0-9a-f]{32})"
)


class Signed(Protocol):
    """What a button is bound to: an approval or an interaction."""

    @property
    def id(self) -> str: ...
    @property
    def terms(self) -> list[str]: ...


@dataclass(frozen=True, slots=True)
class Token:
    """What a token claims. None of it is known to be true until it has been checked."""

    action: Action
    subject_id: str
    step: int
    expiry: int
    key_id: str
    mac: str

    @classmethod
    def parse(cls, text: str) -> Self | None:
        found = _TOKEN.fullmatch(text)
        if found is None:
            return None
        action, subject_id, step, expiry, key_id, mac = found.groups()
        return cls(cast("Action", action), subject_id, int(step), int(expiry), key_id, mac)


class Signer:
    """The first key signs, and all of them verify."""

    def __init__(self, keys: Sequence[str]) -> None:
        self._keys = {_digest(key, "key id")[:8]: key for key in keys}

    @property
    def key_ids(self) -> list[str]:
        return list(self._keys)

    def sign(self, subject: Signed, step: int, action: Action, expires_at: datetime) -> str:
        key_id, expiry = self.key_ids[0], int(expires_at.timestamp())
        mac = self._mac(key_id, subject, step, action, expiry)
        return f"{action}_{subject.id}_{step}_{expiry}_{key_id}_{mac}"

    def flaw_in(self, token: Token, subject: Signed, now: datetime) -> Flaw | None:
        if token.key_id not in self._keys:
            return "retired_key"
        expected = self._mac(token.key_id, subject, token.step, token.action, token.expiry)
        if token.subject_id != subject.id or not hmac.compare_digest(expected, token.mac):
            return "bad_signature"
        return "expired" if now.timestamp() >= token.expiry else None

    def _mac(self, key_id: str, subject: Signed, step: int, action: Action, expiry: int) -> str:
        signed = json.dumps([key_id, subject.id, *subject.terms, step, action, expiry])
        return _digest(self._keys[key_id], signed)[:32]


def _digest(key: str, text: str) -> str:
    return hmac.new(key.encode(), text.encode(), hashlib.sha256).hexdigest()
