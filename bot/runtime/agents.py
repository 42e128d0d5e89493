"""Builds what the agent works with, from the settings. Large SDKs are imported only if used."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import replace
from importlib.util import find_spec
from typing import TYPE_CHECKING

from agent.context import Context
from agent.knowledge.library import Library
from agent.llm.chat import ChatModel, Models
from agent.llm.search_models import Embeds, Reranks
from bot.config.environment import Environment, ModelSettings, PolicySettings, SearchSettings
from bot.config.file import ConfigFile
from bot.runtime.storage import open_storage
from db.core.connection import Database
from db.core.errors import SetupError

if TYPE_CHECKING:
    from agent.llm.endpoint import Endpoint

log = logging.getLogger(__name__)

_LOCAL_PACKAGES = ("huggingface_hub", "onnx", "onnxruntime", "safetensors", "tokenizers")


@asynccontextmanager
async def open_agent(env: Environment, db: Database, config: ConfigFile) -> AsyncIterator[Context]:
    async with AsyncExitStack() as stack, open_library(env, db) as library:
        models, servers = _models(stack, ModelSettings.of(env)), []
        for_actions = {str(each.tool).partition(".")[0] for each in config().actions}
        for settings in (e for e in config().mcp_servers if models or e.name in for_actions):
            from agent.tools.remote import ToolServer

            servers.append(ToolServer(settings, env))
            await stack.enter_async_context(servers[-1].kept_open())
        today = PolicySettings.of(env).supportpilot_today
        yield Context(db, config, library, models, today, servers=servers, env=env)


@asynccontextmanager
async def open_agent_alone(env: Environment) -> AsyncIterator[Context]:
    """For a command that needs no chat platform."""
    config = ConfigFile(PolicySettings.of(env).supportpilot_config)
    async with open_storage(env) as db, open_agent(env, db, config) as context:
        yield context


@asynccontextmanager
async def open_tools(env: Environment) -> AsyncIterator[Context]:
    """For a server that offers the tools, and no model to use them."""
    policy = PolicySettings.of(env)
    config = ConfigFile(policy.supportpilot_config)
    async with open_storage(env) as db, open_library(env, db) as library, library.kept_fresh():
        yield Context(db, config, library, today=policy.supportpilot_today)


@asynccontextmanager
async def open_library(env: Environment, db: Database) -> AsyncIterator[Library]:
    """An endpoint that is set comes before the local model of its kind."""
    settings = SearchSettings.of(env)
    embedder: Embeds | None = None
    reranker: Reranks | None = None
    if _uses_local_models(settings):
        from agent.llm.local import models

        try:
            embedder, reranker = await asyncio.to_thread(models.load)
        except SetupError as error:
            if settings.local_models:
                raise
            log.warning("Searching by words alone. %s", error)  # payouts must not wait for the Hub
    async with AsyncExitStack() as stack:
        if settings.embedding_model:
            from agent.llm.embedder import Embedder

            endpoint = _endpoint(stack, settings.embedding_base_url, settings.embedding_api_key)
            embedder = Embedder(endpoint, settings.embedding_model)
        if settings.rerank_model:
            from agent.llm.reranker import Reranker

            endpoint = _endpoint(stack, settings.rerank_base_url, settings.rerank_api_key)
            reranker = Reranker(endpoint, settings.rerank_model)
        yield Library(db, embedder, reranker)


def _uses_local_models(settings: SearchSettings) -> bool:
    if settings.local_models is False or (settings.embedding_model and settings.rerank_model):
        return False
    is_installed = all(map(find_spec, _LOCAL_PACKAGES))
    if settings.local_models and not is_installed:
        raise SetupError('LOCAL_MODELS needs its packages: pip install ".[local]"')
    return is_installed


def _models(stack: AsyncExitStack, settings: ModelSettings) -> Models | None:
    if settings.llm_model is None:
        return None
    endpoint = _endpoint(stack, settings.llm_base_url, settings.llm_api_key)
    main, fallback = ChatModel(endpoint, settings.llm_model, settings.llm_extra_body), None
    if settings.llm_fallback_model:
        endpoint = _endpoint(stack, settings.llm_fallback_base_url, settings.llm_fallback_api_key)
        fallback = ChatModel(
            endpoint, settings.llm_fallback_model, settings.llm_fallback_extra_body
        )
    return Models(main, replace(main, name=settings.llm_triage_model or main.name), fallback)


def _endpoint(stack: AsyncExitStack, base_url: object, api_key: str | None) -> "Endpoint":
    from agent.llm.endpoint import Endpoint

    endpoint = Endpoint(str(base_url), api_key)
    stack.push_async_exit(endpoint.client)
    return endpoint
