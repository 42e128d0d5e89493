"""Downloads pictures, and has each described. It never fails: a picture is then not read."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from agent.llm import vision
from agent.llm.chat import ChatModel, Models
from agent.llm.errors import ModelFailed
from agent.llm.session import ModelSession
from agent.trace import Trace
from bot.clients.attachments import Downloads
from cards.wording import excerpt
from db.core.connection import Database
from db.core.languages import Language
from db.tickets.attachments import Attachment, Downloaded, NotDownloaded
from db.tickets.pictures import Picture
from handlers.settings import Config

log = logging.getLogger(__name__)

# A job that has failed this often goes on without its pictures, which may be the cause.
_ATTEMPTS = 2


@dataclass(frozen=True, slots=True)
class PictureReader:
    db: Database
    config: Callable[[], Config]
    downloads: Downloads
    model: ChatModel | None

    async def read(
        self,
        source: str,
        attachments: Sequence[Attachment],
        language: Language,
        *,
        ticket_id: int | None,
        earlier_attempts: int,
    ) -> list[Picture]:
        """One for each attachment. Without a model, nothing is downloaded."""
        if self.model is None:
            return [Picture(unread="no_model") for _ in attachments]
        if earlier_attempts >= _ATTEMPTS:
            return [Picture() for _ in attachments]
        files = await self.downloads.from_source(source, attachments, vision.MOST_BYTES)
        return [await self._described(self.model, each, language, ticket_id) for each in files]

    async def _described(
        self,
        model: ChatModel,
        file: Downloaded | NotDownloaded,
        language: Language,
        ticket_id: int | None,
    ) -> Picture:
        if isinstance(file, NotDownloaded):
            log.warning("A picture was not downloaded: %s", file.detail or file.why)
            return Picture(unread=file.why, detail=excerpt(file.detail, 300))
        if vision.media_type_of(file.content) is None:
            return Picture(unread="not_png_or_jpeg")
        # A session each, so that one which is refused does not stop the next. It has no fallback:
        # a picture cannot be masked, and goes only to the provider that was chosen for it.
        session = ModelSession(
            Models(model, model), self.db, self.config(), Trace(), ticket_id, is_for_staff=True
        )
        try:
            return await vision.describe(session, file.content, language)
        except ModelFailed as failure:
            # A provider's own words are for the log. Only ours, such as a spent budget, are shown.
            is_ours = str(failure).startswith("[model]")
            return Picture(unread="model_failed", detail=str(failure) if is_ours else "")
