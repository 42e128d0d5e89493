from pathlib import Path
from typing import Annotated

import typer

from bot.cli.running import AsJson, command, json_lines
from db.core.errors import SetupError


@command
async def evaluate(
    file: Annotated[Path, typer.Argument(help="A labelled conversation or ticket on each line.")],
    repeat: Annotated[int, typer.Option(min=1, help="Run each K times, for pass^K.")] = 1,
    as_json: AsJson = False,
) -> None:
    """Score the agent. Nothing is stored or sent. Fails if a conversation ends with wrong money."""
    from pydantic import ValidationError

    from bot.cli import scores
    from bot.config.environment import environment
    from bot.evaluation.conversations import Conversation, play_all
    from bot.evaluation.tickets import Labelled, evaluate
    from bot.runtime.agents import open_agent_alone
    from handlers.http.errors import faults_in

    tickets, conversations = [], []
    for number, row in enumerate(json_lines(file, None), start=1):
        try:
            if "turns" in row:
                conversations.append(Conversation.model_validate(row))
            else:
                tickets.append(Labelled.model_validate(row))
        except ValidationError as error:
            kind = "conversation" if "turns" in row else "ticket"
            raise SetupError(f"{file}, {kind} {number}: {faults_in(error)}.") from None
    if not (tickets or conversations):
        raise SetupError(f"{file} has no tickets or conversations.")

    async with open_agent_alone(environment()) as context:
        model = context.models.main.name if context.models else "no model"
        if tickets:
            scores.print_tickets(await evaluate(context, tickets, repeat), model, as_json=as_json)
        if conversations:
            played = await play_all(context, conversations, repeat)
            scores.print_conversations(played, model, as_json=as_json)
            if any(each.has_wrong_money for attempts in played for each in attempts):
                raise typer.Exit(1)
