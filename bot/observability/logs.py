"""Log lines that name their ticket and refund, and hold no secret and no personal number."""

import json
import logging
import re
import sys
from datetime import UTC, datetime

from opentelemetry import trace

from bot.config.environment import Environment, LogSettings
from cards.wording import mask_emails, mask_numbers
from db.core import telemetry

_SECRET_SETTING = re.compile(r"SECRET|TOKEN|_KEYS?$|PASSWORD|_ROBOT_URL$|_HEADERS$")
_OUR_CREDENTIAL = re.compile(r"\bsp[tls]_[0-9a-f]{48}")


def configure(env: Environment) -> None:
    """For a command that serves."""
    settings = LogSettings.of(env)
    as_json = settings.log_format == "json" if settings.log_format else not sys.stderr.isatty()
    _install(_Formatter(env, as_json=as_json), settings.log_level)


def hide_secrets_of(env: Environment) -> None:
    """Those of one more company, in every line from now on."""
    for handler in logging.getLogger().handlers:
        if isinstance(handler.formatter, _Formatter):
            handler.formatter.hide(env)


def only_problems(level: int) -> None:
    """For a command whose own output is what matters."""
    _install(_Formatter({}, as_json=False), level)


def _install(formatter: logging.Formatter, level: int | str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(formatter)
    # Libraries stay at WARNING: below it they log addresses, and robots' hold their keys.
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    for package in ("bot", "handlers", "agent", "db"):
        logging.getLogger(package).setLevel(level)


class _Formatter(logging.Formatter):
    def __init__(self, env: Environment, *, as_json: bool) -> None:
        super().__init__()
        self._as_json = as_json
        self._secrets: list[str] = []
        self.hide(env)

    def hide(self, env: Environment) -> None:
        """The longest go first, since one may be a part of another."""
        self._secrets = sorted({*self._secrets, *_secrets_in(env)}, key=len, reverse=True)

    def format(self, record: logging.LogRecord) -> str:
        # No line of ours has a secret in it, but a library's exception may.
        said = _OUR_CREDENTIAL.sub("[secret]", super().format(record))
        for secret in self._secrets:
            said = said.replace(secret, "[secret]")
        message = mask_emails(mask_numbers(said))
        ids = {**telemetry.company_label(), **telemetry.subject.get()}
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        if not self._as_json:
            about = "".join(f" {name}={each}" for name, each in ids.items())
            return f"{time} {record.levelname} {record.name}{about}: {message}"
        if (span := trace.get_current_span().get_span_context()).is_valid:
            ids["trace_id"] = trace.format_trace_id(span.trace_id)
        line = {"time": time, "level": record.levelname, "logger": record.name, "message": message}
        return json.dumps(line | ids)


def _secrets_in(env: Environment) -> list[str]:
    found = [text for name, text in env.items() if _SECRET_SETTING.search(name)]
    found = [part.strip() for text in found for part in text.split(",")]
    found += re.findall(r"(?:://[^:/@]*:|password=)([^@\s]+)", env.get("DATABASE_URL", ""))
    return [each for each in found if len(each) >= 6]
