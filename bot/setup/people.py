"""Who has each role. Nobody is listed without a yes at the terminal."""

import asyncio
import re
from dataclasses import dataclass, field

from agent import signers
from agent.settings import Person, Tier
from bot.setup import files
from bot.setup.chat import WAIT_SECONDS
from bot.setup.pairing import Pairing, new_code
from db.core.errors import SetupError
from handlers.chat.events import Colleague, Mention

_MYSELF = re.compile(
    r"(?:^|[\s,，、和])(?:我自己|我|me|myself)(?=$|[\s,，、和。.@])", re.IGNORECASE
)


def roles() -> list[str]:
    """Support, then those that sign."""
    config = files.config()
    signing = [role for tier in config.approval.tiers for role in tier.roles]
    signing += [role for action in config.actions for role in action.roles]
    return list(dict.fromkeys(["support", *signing]))


def people_on(platform: str) -> list[Person]:
    return [person for person in files.config().people if platform in person.ids]


def holders(platform: str, role: str) -> list[str]:
    return [person.name for person in people_on(platform) if role in person.roles]


def tiers_that_nobody_can_sign(platform: str) -> list[Tier]:
    people, tiers = people_on(platform), files.config().approval.tiers
    return [tier for tier in tiers if not signers.candidates(tier.roles, people, [])]


@dataclass(slots=True)
class Enrolment:
    pairing: Pairing
    _seen: set[str] = field(default_factory=set)  # a platform may deliver a message again

    async def fill(self, role: str) -> None:
        terminal, app = self.pairing.terminal, self.pairing.app
        title = terminal.say.term("role", role)
        enrol = self._by_code if app.registration.mentions == "nothing" else self._by_mention
        while await enrol(role, title):
            if names := holders(app.name, role):
                terminal.done("role_holders", role=title, names=terminal.say.listing(names))
                if not await terminal.confirm("anyone_else", default=False, role=title):
                    return

    async def _by_mention(self, role: str, title: str) -> bool:
        """False if they skip."""
        pairing, terminal = self.pairing, self.pairing.terminal
        if not pairing.operator:
            await pairing.operators_code("send_code_again")
        pairing.chat.forget_messages()
        terminal.tell(f"mention_{pairing.app.registration.mentions}", role=title)
        message = await terminal.unless_enter(self._operators_mention(), "enter_to_skip")
        if message is None:
            return False
        added = []
        for colleague in _named_in(message):
            if name := await self._agreed_name(colleague, title):
                files.add_person(name, role, pairing.app.name, colleague.user_id)
                added.append(name)
        if added:
            names = terminal.say.listing(added)
            await pairing.chat.reply(message, "enrolled", names=names, role=title)
        return True

    async def _operators_mention(self) -> Mention:
        terminal = self.pairing.terminal
        try:
            async with asyncio.timeout(WAIT_SECONDS):
                while True:
                    message = await self.pairing.chat.next_message()
                    if message.key in self._seen:
                        continue
                    self._seen.add(message.key)
                    if message.user_id != self.pairing.operator:
                        terminal.warn("not_your_message")
                    elif not _named_in(message):
                        terminal.warn("nobody_mentioned")
                    # Their order is not documented, so we could not tell which name is whose.
                    elif sum(not each.name for each in message.mentioned) > 1:
                        terminal.warn("one_at_a_time")
                    else:
                        return message
        except TimeoutError:
            raise SetupError(terminal.words("nobody_named")) from None

    async def _agreed_name(self, colleague: Colleague, title: str) -> str:
        """Empty if they are not to be listed."""
        terminal = self.pairing.terminal
        listed = files.config().person(self.pairing.app.name, colleague.user_id)
        if name := listed.name if listed else colleague.name.strip():
            if not await terminal.confirm("add_person", default=True, name=name, role=title):
                return ""
        else:
            is_operator = colleague.user_id == self.pairing.operator
            name = await terminal.ask("your_name" if is_operator else "their_name")
        return name if listed else await self._free_name(name)

    async def _free_name(self, name: str) -> str:
        """For a new account. Two people under one name would share their roles."""
        terminal = self.pairing.terminal
        while namesake := files.config().person_named(name):
            has_no_id_here = self.pairing.app.name not in namesake.ids
            if has_no_id_here and await terminal.confirm("same_person", default=False, name=name):
                break
            name = await terminal.ask("name_taken", name=name)
        return name

    async def _by_code(self, role: str, title: str) -> bool:
        """Each person sends a code of their own. False if they skip."""
        pairing, terminal, platform = self.pairing, self.pairing.terminal, self.pairing.app.name
        if not (name := await terminal.ask("who_is", role=title)):
            return False
        listed = files.config().person_named(name)
        is_known = listed is not None and platform in listed.ids
        if listed and is_known and await terminal.confirm("same_person", default=True, name=name):
            files.add_person(name, role, platform, listed.ids[platform])
            return True

        code = new_code()
        pairing.chat.forget_messages()
        terminal.tell("pass_code_on", name=name, code=code)
        hearing = pairing.hear(code, is_operators=False)
        if (message := await terminal.unless_enter(hearing, "enter_to_skip")) is None:
            return True
        await pairing.chat.reply(message, "own_code_received", name=name)
        if sender := files.config().person(platform, message.user_id):
            name = sender.name
            is_agreed = await terminal.confirm("sent_by", default=False, name=name, role=title)
        elif is_agreed := await terminal.confirm("was_it_them", default=True, name=name):
            if is_known:
                name = await terminal.ask("name_taken", name=name)
            name = await self._free_name(name)
        if is_agreed and name:
            files.add_person(name, role, platform, message.user_id)
        return True


def _named_in(message: Mention) -> list[Colleague]:
    named = {each.user_id: each for each in message.mentioned}
    if _MYSELF.search(message.text):
        named.setdefault(message.user_id, Colleague(message.user_id, message.user_name))
    return list(named.values())
