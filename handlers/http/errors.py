"""One shape for every error that a caller sees."""

from collections.abc import Mapping

from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import ValidationError


class BadRequest(Exception):
    """Answered as `{"error": {"code", "message"}}`."""

    def __init__(self, status: int, code: str, message: str) -> None:
        super().__init__(message)
        self.status = status
        self.code = code


def faults_in(error: ValidationError | RequestValidationError) -> str:
    """Each field and what is wrong with it, but never its value, which may be a secret."""
    faults = []
    for fault in error.errors():
        steps = (f"[{step + 1}]" if isinstance(step, int) else f".{step}" for step in fault["loc"])
        place = "".join(steps).lstrip(".")
        cause = fault["msg"].removeprefix("Value error, ")
        if fault["type"] == "extra_forbidden":
            cause = "unknown key"
        faults.append(f"{place}: {cause}" if place else cause)
    return "; ".join(faults)


def error_response(
    status: int, code: str, message: str, headers: Mapping[str, str] | None = None
) -> JSONResponse:
    usual = {"unauthenticated": {"WWW-Authenticate": "Bearer"}, "unavailable": {"Retry-After": "5"}}
    body = {"error": {"code": code, "message": message}}
    return JSONResponse(body, status, headers or usual.get(code))


def unavailable() -> JSONResponse:
    return error_response(503, "unavailable", "Not available just now. Try again.")
