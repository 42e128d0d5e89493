"""What the bot says unasked, and so only in working hours: reminders, and yesterday's digest."""

from collections import defaultdict
from datetime import datetime, timedelta
from uuid import uuid4

from db.actions import actions
from db.approvals import approvals, interactions
from db.core.connection import Connection, Database
from db.outbox import deliveries
from db.outbox.payloads import Notice
from db.reporting import reports
from handlers.approvals.signers import to_remind
from handlers.chat.summaries import action_line, digest_text, refund_line
from handlers.settings import Config

_LONGEST_BREAK_DAYS = 14  # the Spring Festival has taken nine


async def speak_up(db: Database, config: Config) -> None:
    now = datetime.now(config.timezone)
    if config.working_hours.include(now):
        async with db.transaction() as conn:
            await _remind(conn, config)
            await _post_digests(conn, config, now)


async def _remind(conn: Connection, config: Config) -> None:
    """One message to each group for all that is due."""
    say = config.say
    patience = timedelta(hours=config.approval.remind_after_hours)
    if drafts := await interactions.claim_overdue_drafts(conn, patience):
        notice = Notice(text=say("notice.drafts_waiting", count=drafts), to="support")
        await deliveries.add(conn, notice, cause=f"reminder:{uuid4()}", ticket_id=None)
    lines, names = defaultdict[str, list[str]](list), defaultdict[str, list[str]](list)
    for approval in await approvals.claim_reminders(conn, patience):
        if approval.id.startswith(actions.PREFIX):
            case = await actions.case_of(conn, approval.id)
            group, line = case.action.purpose, action_line(config, say, case)
        else:
            group, line = "finance", await refund_line(conn, config, say, approval.id)
        lines[group].append(line)
        names[group] += to_remind(config, approval)
    for group, due in lines.items():
        text, calls_on = "\n".join([say("notice.reminder"), *due]), dict.fromkeys(names[group])
        notice = Notice(text=text, to=group, calls_on=tuple(calls_on))
        await deliveries.add(conn, notice, cause=f"reminder:{uuid4()}", ticket_id=None)


async def _post_digests(conn: Connection, config: Config, now: datetime) -> None:
    """One for each day since the last working day on which anything happened."""
    days = []
    for back in range(1, _LONGEST_BREAK_DAYS + 1):
        days.append(now.replace(hour=0, minute=0, second=0, microsecond=0) - timedelta(days=back))
        if config.working_hours.is_working_day(days[-1].date()):
            break
    for day in reversed(days):
        cause = f"digest:{day.date()}"
        if await deliveries.is_first(conn, cause):
            figures = await reports.day(conn, day)
            if figures.tickets or figures.paid:
                text = await digest_text(conn, config, config.say, day)
                await deliveries.add(
                    conn,
                    Notice(text=text, to="support", for_robots=True),
                    cause=cause,
                    ticket_id=None,
                )
