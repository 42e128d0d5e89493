import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from bot.cli.running import AsJson, Company, command, print_json
from bot.registry import PLATFORMS
from bot.setup import templates
from db.core.errors import SetupError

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
    platform: Annotated[str | None, typer.Option(help=" or ".join(PLATFORMS))] = None,
    company: Annotated[
        Company | None,
        typer.Option(help="Start from a policy for subscriptions, orders or prepaid packages."),
    ] = None,
    guided: Annotated[
        bool | None,
        typer.Option(
            "--guided/--plain",
            help="Ask step by step, as at a terminal, or only write the two files.",
            show_default=False,
        ),
    ] = None,
) -> None:
    """Set up the app, the groups, the people and the data. Nothing that is set is overwritten."""
    if platform is not None and platform not in PLATFORMS:
        raise typer.BadParameter(f"it has to be {' or '.join(PLATFORMS)}", param_hint="--platform")
    if guided is None:
        guided = all(stream and stream.isatty() for stream in (sys.stdin, sys.stdout))
    if guided:
        import logging

        from bot.observability import logs
        from bot.setup.guide import guide

        logs.only_problems(logging.ERROR)
        await guide(platform, company)
    else:
        _write_templates(platform or templates.USUAL_PLATFORM, company)


def _write_templates(platform: str, company: Company | None) -> None:
    _write_new(Path(".env"), templates.new_dotenv(), 0o600)
    is_new = _write_new(Path("supportpilot.toml"), templates.new_config(platform, company), 0o644)
    policy = templates.policy_file(company)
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
