"""The two files as they are before anybody has filled them in."""

import base64
import re
import secrets
from importlib.resources import files
from importlib.resources.abc import Traversable

from bot.registry import PLATFORMS

USUAL_PLATFORM = next(iter(PLATFORMS))  # for which the template is written
NO_CHAT_YET = "REPLACE"  # how a placeholder for a chat_id begins

_TEMPLATES = files("bot.config") / "templates"


def new_signing_key() -> str:
    return secrets.token_hex(32)


def blank_dotenv() -> str:
    return (_TEMPLATES / "env").read_text("utf-8")


def new_dotenv() -> str:
    """With fresh secrets."""
    dotenv = blank_dotenv()
    for name in ("CARD_SIGNING_KEYS", "DINGTALK_CARD_SECRET"):
        dotenv = re.sub(rf"(?m)^{name}=$", f"{name}={new_signing_key()}", dotenv)
    for name in ("TICKET_WEBHOOK_SECRET", "OUTBOUND_WEBHOOK_SECRET", "BILLING_WEBHOOK_SECRET"):
        secret = base64.b64encode(secrets.token_bytes(32)).decode()
        dotenv = re.sub(rf"(?m)^{name}=$", f"{name}=whsec_{secret}", dotenv)
    return dotenv


def policy_file(company: str | None) -> Traversable:
    return _TEMPLATES / "policies" / f"{company or 'minimal'}.toml"


def new_config(platform: str = USUAL_PLATFORM, company: str | None = None) -> str:
    config = (_TEMPLATES / "supportpilot.toml").read_text("utf-8")
    return config.replace(USUAL_PLATFORM, platform) + policy_file(company).read_text("utf-8")
