"""`do`, by which a colleague asks for one of the company's actions."""

import re
from dataclasses import replace

from agent.actions import outcome, proposal
from agent.actions.proposal import RECENTLY, Unsignable
from agent.language.text import language_of
from agent.sections.actions import ActionSettings
from agent.understanding.abilities import open_to
from agent.understanding.arguments import Arguments, BadArguments, first_unfit, typed_in, wanted
from cards.wording import excerpt
from db.actions import actions
from db.actions.actions import AlreadyOpen
from db.billing import customers
from db.billing.customers import Customer
from db.reporting import short_names
from handlers.chat.commands.call import Call, NotACommand

DO = re.compile(r"(?is)/?(?:do(?=\s|$)|[执執]行)\s*(.*)")
LIST = re.compile(r"(?i)/?(?:actions|操作|可[执執]行的?操作)[\s?？.。]*")

_WHO = re.compile(r"(?:for\s|[给为]\s?)?(?!\w+\s*[=＝:：])(\S+)", re.IGNORECASE)
_MAIL_LINK = re.compile(r"\[([^\]]+)\]\(mailto:[^)]*\)")
_LOOKS_LIKE_A_NAME = re.compile(r"[a-z]+_\w+|\S+\s.*\w[=＝]", re.IGNORECASE | re.DOTALL)


async def show_all(call: Call) -> str:
    """The actions, and the skills' intents that are open to them."""
    forms = [
        f"{each.title[call.say.language]}{call.say('action.colon')}{form_of(call, each)}"
        for each in call.config.actions
    ]
    person = call.config.person_named(call.staff.name)
    for each in open_to(call.config, person.roles if person else ()):
        if each.skill:
            in_theirs = (p for p in each.phrases if language_of(p) == call.say.language)
            forms.append(
                call.say("action.such_as", name=each.name, words=next(in_theirs, each.phrases[0]))
            )
    return "\n".join(forms) or call.say("action.none_declared")


async def do(call: Call) -> str:
    say, written = call.say, _MAIL_LINK.sub(r"\1", call.argument).strip().rstrip(".。!！")
    if not written:
        return await show_all(call)
    action, rest = _action_at_start(call, written)
    if action is None:
        if not _LOOKS_LIKE_A_NAME.match(written):
            raise NotACommand  # such as "do we have an API?"
        unknown = say("action.unknown", name=excerpt(written.split()[0], 40))
        return f"{unknown}\n{await show_all(call)}"
    who = _WHO.match(rest)
    try:
        arguments = typed_in(rest[who.end() if who else 0 :], action, say)
    except BadArguments as fault:
        return f"{fault}\n{form_of(call, action)}"
    found = await _customers(call, who[1] if who else "")
    if len(found) != 1:
        return say("action.which_customer", form=form_of(call, action))
    return await propose(call, action, found[0], arguments)


async def propose(
    call: Call, action: ActionSettings, customer: Customer, arguments: Arguments
) -> str:
    conn, say, ticket = call.conn, call.say, call.thread_ticket
    if fault := fault_in(call, action, arguments):
        return fault
    request = proposal.of_declared(
        action,
        customer.id,
        arguments,
        words="\n".join(filter(None, [call.mention.text, call.mention.quoted])),
        language=say.language,
        earlier=await actions.of_customer(conn, customer.id, RECENTLY),
    )
    # The outcome goes to a ticket's own customer, who must not hear about another.
    if ticket and ticket.customer_id == customer.id:
        warnings = ["unverified"] * (not ticket.verified) + request.warnings
        request = replace(request, ticket_id=ticket.id, warnings=warnings)
    request = replace(request, asked_in=call.mention.thread)
    requesters = list(dict.fromkeys(filter(None, [call.writer, call.staff])))
    try:
        to_sign = proposal.signers_for(call.config, action.roles, requesters)
        made = await proposal.submit(conn, request, to_sign)
    except Unsignable as why:
        return say("action.unsignable", roles=why.roles_in(say))
    except AlreadyOpen as again:
        return say("action.already_open", id=again.action.id)
    return say("action.proposed", action=outcome.summary(say, await actions.case_of(conn, made.id)))


def fault_in(call: Call, action: ActionSettings, arguments: Arguments) -> str:
    if (unfit := first_unfit(action, arguments)) is None:
        return ""
    say = call.say
    expected = wanted(say, action, unfit) if unfit in action.arguments else ""
    return f"{say('action.bad_argument', name=unfit, wanted=expected)}\n{form_of(call, action)}"


def form_of(call: Call, action: ActionSettings) -> str:
    blanks = " ".join(f"{name}=…" for name in action.arguments)
    return call.say("action.form", name=action.name, arguments=blanks).strip()


def _action_at_start(call: Call, written: str) -> tuple[ActionSettings | None, str]:
    """By its name or its title, and what follows that."""
    called = {
        name: action
        for action in call.config.actions
        for name in (action.name, *action.title.values())
    }
    for name in sorted(called, key=len, reverse=True):
        if found := re.match(rf"{re.escape(name)}(?![a-z0-9_])[\s:：,，]*", written, re.IGNORECASE):
            return called[name], written[found.end() :]
    return None, written


async def _customers(call: Call, who: str) -> list[Customer]:
    if who:
        name = who.lower().strip(",，;；<>")
        named = await customers.customers_named(call.conn, [name, name.removeprefix("#")])
        return named or await short_names.customers_called(call.conn, [name])
    ticket = call.thread_ticket
    has_one = ticket and ticket.customer_id
    return [await customers.customer(call.conn, has_one)] if has_one else []
