"""The job that runs a command which somebody has confirmed, as if they had typed it."""

from dataclasses import replace

from cards.wording import Phrasebook
from db.approvals import interactions
from db.approvals.interactions import Confirmation
from db.tickets import mentions
from handlers.chat import commands, threads
from handlers.chat.commands import changes, lookups, money
from handlers.chat.commands.call import Call
from handlers.chat.events import Mention
from handlers.chat.own_words import actions
from handlers.context import Context

# Cards outlive releases, so these names are a stored format.
_COMMANDS: dict[str, commands.Action] = {
    "look_up": lookups.customer,
    "stop_payouts": money.stop_payouts,
    "resume_payouts": money.resume_payouts,
    "exception": money.make_exception,
    "refund": changes.refund_customer,
    "refund_charge": changes.refund_charge,
    "withdraw": changes.withdraw,
    "reissue": changes.reissue,
    "take_over": changes.take_over,
    "hand_back": changes.hand_back,
    "do": actions.confirmed,
}


async def carry_out(context: Context, interaction_id: str, place: int, account: str) -> None:
    async with context.db.transaction() as conn:
        found = await interactions.get(conn, interaction_id)
        if found is None or not isinstance(asked := found.content, Confirmation):
            return  # its customer has been erased
        user_id = account.partition(":")[2]
        mention = Mention(asked.message_id, asked.thread, user_id, asked.words, False, asked.quoted)
        mention = replace(mention, is_threaded=asked.is_threaded)
        if not await mentions.add(conn, interaction_id, mention.thread_key, interaction_id):
            return  # an earlier attempt committed
        say, option = Phrasebook(asked.language), asked.options[place - 1]
        if (person := context.config().person(asked.thread.platform, user_id)) is None:
            await threads.answer(conn, mention, say("command.no_role"), f"done:{interaction_id}")
            return

        async def reply(call: Call) -> str:
            return await changes.send_reply(call, await call.ticket(), asked.text)

        argument = option.argument
        if option.command == "exception":  # whose reason is their whole message
            argument = f"{argument} {asked.words}"
        call = commands.call_for(
            conn, context, mention, person, await threads.ticket_of(conn, mention)
        )
        call = replace(call, say=say, argument=argument, writer=asked.writer)
        action = reply if option.command == "reply" else _COMMANDS[option.command]
        text = await commands.carry_out(action, call, person)
        await threads.answer(conn, mention, text, f"done:{interaction_id}")
