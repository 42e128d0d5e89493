from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bot.cli.running import AsJson, command, json_lines, print_json
from db.core.errors import SetupError

if TYPE_CHECKING:
    from db.tickets.turns import Step


@command
async def ask(
    text: Annotated[str | None, typer.Argument(help="What the customer writes.")] = None,
    customer: Annotated[str | None, typer.Option(help="Their e-mail address, phone or id.")] = None,
    file: Annotated[Path | None, typer.Option(help="Lines of {id, text, customer}.")] = None,
    as_json: AsJson = False,
) -> None:
    """Show what the agent would do with a ticket, step by step. Nothing is stored or sent."""
    if (text is None) == (file is None):
        raise SetupError("Give either a ticket's text or --file.")
    rows = json_lines(file, "text") if file else [{"text": text}]

    from agent.dry_run import DryRun
    from bot.config.environment import environment
    from bot.runtime.agents import open_agent_alone

    async with open_agent_alone(environment()) as context:
        agent = DryRun(context)
        for row in rows:
            sender = str(row.get("customer") or customer or "").strip()
            result = await agent.ask(str(row["text"]), sender or None, None if as_json else _show)
            if as_json:
                fields = asdict(result)
                del fields["translations"]  # which are for the console
                print_json({"id": row.get("id"), **fields})
            else:
                heading = [row.get("id"), result.outcome, result.invoice_id, result.amount]
                typer.secho(" · ".join(str(part) for part in heading if part), bold=True)
                print(result.reply, end="\n\n")


def _show(step: "Step") -> None:
    typer.secho(f"{step.kind:>9}  {step.detail}", dim=True)
