"""Runs an action that has all its signatures, through a webhook, an MCP tool or its skill."""

import logging
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Literal

from agent.context import Context
from agent.skills import running
from agent.skills.loading import switched_on
from agent.tools.tool import ToolError
from agent.understanding.arguments import first_unfit
from bot.clients.errors import CallFailed, OutcomeUnknown, TryLater
from bot.clients.http import Http
from bot.clients.webhooks import ActionWebhook
from bot.config.environment import WebhookSettings
from db.actions import actions, files, transitions
from db.actions.records import Action, ActionCase, Reason
from db.core.connection import Connection
from supportpilot.skills import CUSTOMER, Asker, Declined, File

log = logging.getLogger(__name__)

# How long it may go without a result before its signers hear of it.
_PATIENCE = timedelta(hours=1)


@dataclass(frozen=True, slots=True)
class Result:
    state: Literal["done", "failed", "unknown"]
    reason: Reason | None = None
    note: str | None = None
    files: Sequence[File] = ()


@dataclass(frozen=True, slots=True)
class Way:
    """How one action is run."""

    call: Callable[[], Awaitable[Result]]  # raises CallFailed if there is no result
    is_repeatable: bool


@dataclass(frozen=True, slots=True)
class ActionRunner:
    context: Context
    http: Http
    hooks: WebhookSettings

    async def run(self, action_id: str) -> None:
        db = self.context.db
        async with db.transaction() as conn:
            if await actions.lock(conn, action_id) is None:
                return
            case = await actions.case_of(conn, action_id)
            if (way := await self._begin(conn, case)) is None:
                return
        try:
            result = await way.call()
        except CallFailed:
            if way.is_repeatable:
                if case.action.state == "running" and _has_waited_long(case.action):
                    await self._settle(case, Result("unknown", "no_answer"))
                raise  # it is asked again, under the same id
            log.warning("Action %s may have been done, and is not repeated", action_id)
            result = Result("unknown", "no_answer")
        await self._settle(case, result)

    async def _begin(self, conn: Connection, case: ActionCase) -> Way | None:
        """That it has begun is committed before the call, so that a crash is seen afterwards."""
        action = case.action
        if action.state not in ("approved", "running", "unknown"):
            return None
        way = await self._way_to_run(conn, case)
        if action.state != "approved":  # an earlier attempt may have reached it
            if isinstance(way, Way) and way.is_repeatable:
                return way
            if action.state == "running":
                await transitions.move(conn, action, "unknown", reason="no_answer")
        elif way == "unreachable" and not _has_waited_long(action):
            raise TryLater("what runs it is out of reach")
        elif not isinstance(way, Way):
            await transitions.move(conn, action, "failed", reason=way)
        elif not way.is_repeatable and action.came_from_a_backup(await actions.restored_at(conn)):
            await transitions.move(conn, action, "unknown", reason="restored")
        else:
            await transitions.move(conn, action, "running")
            return way
        return None

    async def _settle(self, case: ActionCase, result: Result) -> None:
        async with self.context.db.transaction() as conn:
            action = await actions.lock(conn, case.action.id)
            if action is None or not action.is_open or action.state == result.state:
                return  # a person has checked it meanwhile
            for each in result.files:
                await files.add(
                    conn,
                    each.name,
                    each.content,
                    made_for=case.approval.requester_names,
                    customer_id=action.customer_id,
                    action_id=action.id,
                    is_result=True,
                )
            await transitions.move(
                conn, action, result.state, reason=result.reason, note=result.note
            )

    async def _way_to_run(self, conn: Connection, case: ActionCase) -> Way | Reason:
        """By the configuration as it is now, or why there is none."""
        action = case.action
        if action.skill:
            return await self._by_its_skill(conn, case, action.skill)
        declared = self.context.config().action_named(action.name)
        if declared is None:
            return "undeclared"
        if action.state == "approved" and first_unfit(declared, action.values):
            return "arguments"
        if declared.url and not self.hooks.outbound_webhook_secret:
            return "unreachable"
        if declared.url:
            webhook = ActionWebhook(self.http, declared.url, self.hooks, action.name)
            return Way(partial(_by_webhook, webhook, action), is_repeatable=True)
        name, _, tool = str(declared.tool).partition(".")
        server = next((each for each in self.context.servers if each.settings.name == name), None)
        if server is None or server.error:
            return "unreachable"

        async def call() -> Result:
            given = action.values | {server.settings.customer_argument: action.customer_id}
            try:
                await server.change(tool, given)
            except ToolError as refusal:
                return Result("failed", "refused", str(refusal))
            except ConnectionError as error:
                raise OutcomeUnknown(str(error)) from None
            return Result("done")

        return Way(call, is_repeatable=False) if server.has(tool) else "undeclared"

    async def _by_its_skill(self, conn: Connection, case: ActionCase, name: str) -> Way | Reason:
        config, action = self.context.config(), case.action
        if (skill := switched_on(config).get(name)) is None:
            return "undeclared"
        if skill.problem:
            return "unreachable"
        declared = {f"{name}.{each.name}": each for each in skill.skill.actions}.get(action.name)
        if declared is None:
            return "undeclared"
        asker = Asker(case.customer.name if case.customer else "", (CUSTOMER,))
        for requester in case.approval.requester_names[:1]:
            person = config.person_named(requester)
            asker = Asker(requester, person.roles if person else ())
        desk = self.context.skill_host.desk(
            skill, asker, action.language, customer=case.customer, ticket_id=action.ticket_id
        )
        desk.signed_by = [each.name for each in case.approval.signatures]
        desk.files = [File(f.name, f.content) for f in await files.proposed_with(conn, action.id)]

        async def call() -> Result:
            try:
                reply = await running.run_action(desk, declared, action.values)
            except Declined as refusal:
                return Result("failed", "refused", str(refusal))
            except running.Broken as error:
                raise OutcomeUnknown(f"{action.name} broke off") from error
            return Result("done", note=reply.text, files=reply.files)

        return Way(call, declared.is_repeatable)


async def _by_webhook(webhook: ActionWebhook, action: Action) -> Result:
    return Result("done") if await webhook.run(action) else Result("failed", "refused")


def _has_waited_long(action: Action) -> bool:
    return datetime.now(UTC) - action.changed_at > _PATIENCE
