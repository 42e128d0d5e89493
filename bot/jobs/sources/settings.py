"""`[[knowledge.sources]]`, each checked by the adapter of its kind."""

from pkgutil import resolve_name

from pydantic import ValidationError

from bot.clients.sources.source import Source, SourceSettings
from bot.registry import SOURCES
from db.core.errors import SetupError
from handlers.http.errors import faults_in
from handlers.settings import Config


def source_type(kind: str) -> type[Source]:
    found: type[Source] = resolve_name(SOURCES[kind])
    return found


def sources_in(config: Config) -> dict[str, SourceSettings]:
    """By name. Raises SetupError, since a misspelt staff_only must never pass."""
    found: dict[str, SourceSettings] = {}
    for number, written in enumerate(config.knowledge.sources, start=1):
        where, kind = f"Check knowledge.sources[{number}].", str(written.get("kind"))
        if kind not in SOURCES:
            raise SetupError(f"{where} kind: it has to be one of {', '.join(SOURCES)}.")
        try:
            settings = source_type(kind).settings_type.model_validate(written)
        except ValidationError as error:
            raise SetupError(f"{where} {faults_in(error)}.") from None
        if settings.name in found:
            raise SetupError(f"{where} Another source is called {settings.name}; set its name.")
        found[settings.name] = settings
    return found
