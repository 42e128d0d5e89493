import base64
import re
import secrets
from dataclasses import asdict
from importlib.resources import files
from pathlib import Path
from typing import Annotated

import typer

from bot.cli.running import AsJson, Company, command, print_json
from bot.registry import PLATFORMS
from db.core.errors import SetupError

_USUAL_PLATFORM = next(iter(PLATFORMS))  # for which the template is written
_MARKS = {"ok": ("✓", "green"), "note": ("·", None), "problem": ("✕", "red")}

_POLICIES = """
Its policy refunds only an invoice that was charged twice. For a fuller one to start from, delete
supportpilot.toml and run `supportpilot init` with one of:
  --company saas   subscriptions: a cooling-off period, then the months that are left
  --company shop   orders: cancelling before shipping, 7-day returns, faulty goods
  --company gym    prepaid packages: lessons, stored value and season tickets"""

_NEXT = """
Next:
  1. Create the app (docs/{platform}.md), and put its credentials in .env.
  2. Run `supportpilot serve`, and mention the bot in each group with "who am I".
  3. Put those ids in supportpilot.toml, and check its tiers and refund rules.
  4. Run `supportpilot import`, `supportpilot kb load` and `supportpilot doctor --send`."""


@command
async def init(
    platform: Annotated[str, typer.Option(help=" or ".join(PLATFORMS))] = _USUAL_PLATFORM,
    company: Annotated[
        Company | None,
        typer.Option(help="Start from a policy for subscriptions, orders or prepaid packages."),
    ] = None,
) -> None:
    """Write .env, with fresh secrets, and supportpilot.toml. Neither is ever overwritten."""
    if platform not in PLATFORMS:
        raise typer.BadParameter(f"it has to be {' or '.join(PLATFORMS)}", param_hint="--platform")
    templates = files("bot.config") / "templates"
    dotenv = (templates / "env").read_text("utf-8")
    for name in ("CARD_SIGNING_KEYS", "DINGTALK_CARD_SECRET"):
        dotenv = re.sub(rf"(?m)^{name}=$", f"{name}={secrets.token_hex(32)}", dotenv)
    for name in ("TICKET_WEBHOOK_SECRET", "OUTBOUND_WEBHOOK_SECRET", "BILLING_WEBHOOK_SECRET"):
        secret = base64.b64encode(secrets.token_bytes(32)).decode()
        dotenv = re.sub(rf"(?m)^{name}=$", f"{name}=whsec_{secret}", dotenv)
    config = (templates / "supportpilot.toml").read_text("utf-8").replace(_USUAL_PLATFORM, platform)
    policy = templates / "policies" / f"{company or 'minimal'}.toml"
    _write_new(Path(".env"), dotenv, 0o600)
    is_new = _write_new(Path("supportpilot.toml"), config + policy.read_text("utf-8"), 0o644)
    if company and not is_new:
        print(f"The {company} policy was not added. Copy what you need from {policy}.")
    if is_new and not company:
        print(_POLICIES)
    print(_NEXT.format(platform=platform))


def _write_new(path: Path, text: str, mode: int) -> bool:
    try:
        path.touch(mode, exist_ok=False)
        path.write_text(text, "utf-8")
    except FileExistsError:
        print(f"Kept {path}, which exists already.")
        return False
    except OSError as error:
        raise SetupError(f"Cannot write {path}: {error.strerror}.") from None
    print(f"Wrote {path}.")
    return True


@command
async def doctor(
    send: Annotated[bool, typer.Option("--send", help="Post a test card in each group.")] = False,
    wait: Annotated[float, typer.Option(min=0, help="Seconds to wait for each click.")] = 120,
    as_json: AsJson = False,
) -> None:
    """Check the set-up, and say what to change."""
    import logging

    from bot.config.environment import environment
    from bot.observability import logs
    from bot.runtime.doctor import examine

    logs.only_problems(logging.ERROR)
    problems = 0
    async for finding in examine(environment(), wait if send else None):
        problems += finding.level == "problem"
        if as_json:
            print_json(asdict(finding))
        else:
            mark, colour = _MARKS[finding.level]
            typer.secho(f"{mark} {finding.topic}: {finding.text}", fg=colour)
    if problems:
        raise SetupError(f"{problems} thing(s) to change, marked above.")
