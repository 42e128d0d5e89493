from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bot.cli.running import AsJson, command, json_lines, print_json
from db.errors import SetupError

if TYPE_CHECKING:
    from agent.graph import State


@command
async def ask(
    text: Annotated[str | None, typer.Argument(help="What the customer writes.")] = None,
    customer: Annotated[str | None, typer.Option(help="Their e-mail address.")] = None,
    file: Annotated[Path | None, typer.Option(help="Lines of {id, text, customer}.")] = None,
    as_json: AsJson = False,
) -> None:
    """Show what the agent would do with a ticket. Nothing is stored or sent."""
    if (text is None) == (file is None):
        raise SetupError("Give either a ticket's text or --file.")
    rows = json_lines(file, "text") if file else [{"text": text}]

    from agent.graph import Context
    from agent.runner import DryRun
    from bot.config import ConfigFile
    from bot.settings import PolicySettings, environment
    from bot.storage import open_storage
    from handlers.wire import storable

    env = environment()
    policy = PolicySettings.of(env)
    config = ConfigFile(policy.supportpilot_config)
    async with open_storage(env) as db:
        agent = DryRun(Context(db, config, policy.supportpilot_today))
        for row in rows:
            email = str(row.get("customer") or customer or "").strip()
            state = await agent.ask(storable(row["text"]), storable(email) or None)
            result = {"id": row.get("id"), **_summary(state)}
            if as_json:
                print_json(result)
            else:
                heading = (
                    result[name] for name in ("id", "category", "outcome", "invoice_id", "amount")
                )
                print(
                    " · ".join(str(part) for part in heading if part), result["reply"], "", sep="\n"
                )


def _summary(state: "State") -> dict[str, object]:
    intents, answer = state["intents"], state["answer"]
    proposal = answer.proposal
    return {
        "category": intents[0].category,
        "asks_refund": any(intent.want == "refund" for intent in intents),
        "outcome": answer.outcome,
        "invoice_id": proposal and proposal.invoice_id,
        "amount": proposal and f"{proposal.amount:.2f}",
        "reply": answer.text,
        "citations": answer.citations,
        "model_calls": 0,
    }
