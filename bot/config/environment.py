"""Settings from the environment and `.env`. Each command reads only the groups that it uses."""

import base64
import io
import os
from collections.abc import Mapping
from datetime import date
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from dotenv import dotenv_values
from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    HttpUrl,
    Json,
    ValidationError,
    field_validator,
    model_validator,
)

from bot.config.text_files import read_text
from db.core.errors import SetupError
from db.postgres.binaries import default_home
from handlers.http.errors import faults_in

Environment = Mapping[str, str]


def environment() -> Environment:
    """The process's variables over those of `./.env`. An empty one counts as not set."""
    return _that_are_set({**environment_in(Path()), **os.environ})


def environment_in(folder: Path) -> Environment:
    """Those of the folder's `.env` alone."""
    dotenv = folder / ".env"
    written = read_text(dotenv) if dotenv.is_file() else ""
    return _that_are_set(dotenv_values(stream=io.StringIO(written), interpolate=False))


def _that_are_set(found: Mapping[str, str | None]) -> Environment:
    return {name: text.strip() for name, text in found.items() if text and text.strip()}


def _check_webhook_secret(secret: str) -> str:
    try:
        key = base64.b64decode(secret.removeprefix("whsec_") + "==")
    except ValueError:
        key = b""
    if len(key) < 16:
        raise ValueError("expected whsec_ and then base64, as from `openssl rand -base64 32`")
    return secret


# An address to which paths are added, and so without a slash at its end.
BaseUrl = Annotated[str, AfterValidator(lambda url: str(HttpUrl(url)).rstrip("/"))]
WebhookSecret = Annotated[str, AfterValidator(_check_webhook_secret)]


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, alias_generator=str.upper)

    @classmethod
    def of(cls, env: Environment) -> Self:
        try:
            return cls.model_validate(env)
        except ValidationError as error:
            faults = faults_in(error).replace("Field required", "not set")
            raise SetupError(f"Check the environment or .env. {faults}.") from None


class StorageSettings(Settings):
    database_url: str | None = Field(None, repr=False)
    supportpilot_home: Path = Field(default_factory=default_home)


class PolicySettings(Settings):
    supportpilot_config: Path = Path("supportpilot.toml")
    supportpilot_today: date | None = None


class AddressSettings(Settings):
    public_url: BaseUrl | None = None


class AttachmentSettings(Settings):
    attachment_hosts: tuple[BaseUrl, ...] = ()  # where else a platform or helpdesk keeps its files

    @field_validator("attachment_hosts", mode="before")
    @classmethod
    def _split(cls, text: str) -> list[str]:
        hosts = filter(None, map(str.strip, text.split(",")))
        return [each if "://" in each else f"https://{each}" for each in hosts]


class SyncSettings(Settings):
    sync_on_schedule: bool = True
    sync_adds_charges: bool = True  # or else it reads only refunds


class LogSettings(Settings):
    log_format: Literal["json", "text"] | None = None  # by default, text on a terminal
    log_level: Literal["DEBUG", "INFO", "WARNING", "ERROR"] = "INFO"


class TracingSettings(Settings):
    otel_exporter_otlp_endpoint: HttpUrl | None = None
    otel_exporter_otlp_headers: str = Field("", repr=False)
    otel_service_name: str = "supportpilot"


class SigningSettings(Settings):
    card_signing_keys: tuple[str, ...] = Field(repr=False)

    @field_validator("card_signing_keys", mode="before")
    @classmethod
    def _split(cls, text: str) -> list[str]:
        keys = [key.strip() for key in text.split(",") if key.strip()]
        if not keys or any(len(key) < 32 for key in keys):
            raise ValueError("each key needs 32 characters or more, as from `openssl rand -hex 32`")
        return keys


class WebhookSettings(Settings):
    ticket_webhook_secret: WebhookSecret | None = Field(None, repr=False)
    billing_webhook_secret: WebhookSecret | None = Field(None, repr=False)
    outbound_webhook_secret: WebhookSecret | None = Field(None, repr=False)
    reply_webhook_url: HttpUrl | None = None
    payout_webhook_url: HttpUrl | None = None
    billing_webhook_url: HttpUrl | None = None

    @model_validator(mode="after")
    def _outbound_is_signed(self) -> Self:
        sends = self.reply_webhook_url or self.payout_webhook_url or self.billing_webhook_url
        if sends and not self.outbound_webhook_secret:
            raise ValueError("OUTBOUND_WEBHOOK_SECRET: not set, and what we send has to be signed")
        return self


JsonObject = Json[dict[str, Any]]


class ModelSettings(Settings):
    llm_base_url: HttpUrl | None = None
    llm_api_key: str | None = Field(None, repr=False)
    llm_model: str | None = None
    llm_extra_body: JsonObject = {}
    llm_triage_model: str | None = None
    llm_fallback_base_url: HttpUrl | None = None
    llm_fallback_api_key: str | None = Field(None, repr=False)
    llm_fallback_model: str | None = None
    llm_fallback_extra_body: JsonObject = {}

    @model_validator(mode="after")
    def _complete(self) -> Self:
        _both_or_neither("LLM", self.llm_base_url, self.llm_model)
        _both_or_neither("LLM_FALLBACK", self.llm_fallback_base_url, self.llm_fallback_model)
        return self


class VisionSettings(ModelSettings):
    llm_vision_model: str | None = None
    llm_vision_base_url: HttpUrl | None = None
    llm_vision_api_key: str | None = Field(None, repr=False)
    llm_vision_extra_body: JsonObject = {}

    @model_validator(mode="after")
    def _has_an_address(self) -> Self:
        if self.llm_vision_base_url or not self.llm_base_url:
            _both_or_neither("LLM_VISION", self.llm_vision_base_url, self.llm_vision_model)
        return self

    @property
    def address_and_key(self) -> tuple[str, str | None]:
        """LLM_API_KEY goes to no address but LLM_BASE_URL."""
        if self.llm_vision_base_url in (None, self.llm_base_url):
            return str(self.llm_base_url), self.llm_vision_api_key or self.llm_api_key
        return str(self.llm_vision_base_url), self.llm_vision_api_key


class SearchSettings(Settings):
    embedding_base_url: HttpUrl | None = None
    embedding_api_key: str | None = Field(None, repr=False)
    embedding_model: str | None = None
    rerank_base_url: HttpUrl | None = None
    rerank_api_key: str | None = Field(None, repr=False)
    rerank_model: str | None = None
    local_models: bool | None = None  # by default, if they are installed

    @model_validator(mode="after")
    def _complete(self) -> Self:
        _both_or_neither("EMBEDDING", self.embedding_base_url, self.embedding_model)
        _both_or_neither("RERANK", self.rerank_base_url, self.rerank_model)
        return self


def _both_or_neither(prefix: str, base_url: object, model: object) -> None:
    if bool(base_url) != bool(model):
        raise ValueError(f"set both {prefix}_BASE_URL and {prefix}_MODEL, or neither")
