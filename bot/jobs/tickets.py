import logging

from agent.runner import Agent

log = logging.getLogger(__name__)

# An attempt that killed its worker counts too, so no message can keep on killing them.
_ATTEMPTS = 4


async def run(agent: Agent, message_id: int, attempts_so_far: int) -> None:
    if attempts_so_far < _ATTEMPTS:
        await agent.run(message_id)
    else:
        log.error("Message %s failed %d times, and goes to a person", message_id, attempts_so_far)
        await agent.give_up(message_id)
