"""Sends a skill's file to a chat, or else says where it can be had."""

import logging

from bot.clients.chat.file_sender import FileSender
from bot.clients.errors import MissingScope, Refused
from bot.jobs.delivery.posting import Poster
from cards.wording import Phrasebook, excerpt
from db.actions import files
from db.outbox.payloads import FileMessage
from db.tickets.tickets import Thread

log = logging.getLogger(__name__)


async def send(poster: Poster, message: FileMessage, key: str) -> None:
    async with poster.context.db.connection() as conn:
        if (file := await files.get(conn, message.file_id)) is None:
            return
    to = message.to if isinstance(message.to, Thread) else poster.group_of(message.to)
    platform = poster.platform(to.platform)
    if isinstance(platform, FileSender):
        try:
            await platform.post_file(to, file.name, file.content, key)
            return
        except (Refused, MissingScope) as refusal:
            log.warning("File %s goes as a link: %s", file.id, refusal)
    say, name, address = Phrasebook(message.language), excerpt(file.name), poster.context.public_url
    if address:
        text = say("skill.file", name=name, url=f"{address}/console/files/{file.id}")
    else:
        text = say("skill.file_without_link", name=name, id=file.id)
    await platform.post(to, text, f"{key}-link")
