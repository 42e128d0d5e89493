"""A click on what a colleague's own words would do. A job then runs the command, as the clicker."""

from db.approvals import interactions
from db.approvals.interactions import Confirmation, Interaction
from db.core.connection import Connection
from db.queue import jobs
from handlers.approvals.refusal import Refusal
from handlers.approvals.subject import Press
from handlers.settings import Config


async def decide(
    conn: Connection, config: Config, interaction: Interaction, asked: Confirmation, press: Press
) -> None:
    """Whoever may not give the command is refused here, so that the card waits for one who may."""
    option, person = asked.options[press.step - 1], press.person
    if person is None or not (person.roles or option.command == "look_up"):
        raise Refusal("not_on_the_team")
    if press.action == "dismiss":
        await interactions.close(conn, interaction, "dismissed", press.by)
        return
    if option.command == "resume_payouts" and not config.is_approver(person):
        raise Refusal("only_approvers")
    await interactions.close(conn, interaction, "confirmed", press.by, option.label)
    await jobs.carry_out(conn, interaction.id, press.step, press.by.account)
