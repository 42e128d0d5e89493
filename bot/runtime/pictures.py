"""Builds the reader of pictures from the settings, and checks its model for `doctor`."""

import struct
import zlib
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from agent.llm import vision
from agent.llm.chat import ChatModel
from agent.llm.completion import read_completion
from bot.clients.attachments import Downloads
from bot.config.environment import Environment, VisionSettings
from bot.jobs.pictures.reader import PictureReader
from bot.runtime.services import Services

_SIDE = 64  # pixels; some providers refuse a smaller picture


@asynccontextmanager
async def open_pictures(services: Services) -> AsyncIterator[PictureReader]:
    downloads = Downloads({**services.platforms, **services.helpdesks})
    async with _open_model(services.env) as model:
        yield PictureReader(services.db, services.config, downloads, model)


async def check_vision(env: Environment) -> str | None:
    """The name of the vision model, once it has described a red square. Raises ModelFailed."""
    async with _open_model(env) as model:
        if model is None:
            return None
        answer = await model.ask(vision.asking_about(red_square(), "en"), (), 30)
        vision.description_in(read_completion(answer, set()).text)
        return model.name


@asynccontextmanager
async def _open_model(env: Environment) -> AsyncIterator[ChatModel | None]:
    """With an endpoint of its own, so that its failures do not rest the main model's."""
    settings = VisionSettings.of(env)
    if settings.llm_vision_model is None:
        yield None
        return
    from agent.llm.endpoint import Endpoint

    endpoint = Endpoint(*settings.address_and_key)
    async with endpoint.client:
        yield ChatModel(endpoint, settings.llm_vision_model, settings.llm_vision_extra_body)


def red_square() -> bytes:
    """A PNG."""

    def chunk(body: bytes) -> bytes:
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = struct.pack(">IIBBBBB", _SIDE, _SIDE, 8, 2, 0, 0, 0)
    pixels = zlib.compress((b"\0" + b"\xff\0\0" * _SIDE) * _SIDE)
    chunks = (b"IHDR" + header, b"IDAT" + pixels, b"IEND")
    return b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, chunks))
