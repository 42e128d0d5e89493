"""What ties logs and spans to a ticket, a refund and one another. Until `bot` sets up an exporter,
a span costs next to nothing and goes nowhere."""

from collections.abc import Awaitable, Callable, Coroutine, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from functools import wraps
from types import MappingProxyType
from typing import Any, ParamSpec, TypeVar

from opentelemetry import trace
from opentelemetry.context import Context
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

Given = ParamSpec("Given")
Result = TypeVar("Result")

subject: ContextVar[Mapping[str, str | int]] = ContextVar("subject", default=MappingProxyType({}))
company: ContextVar[str] = ContextVar("company", default="")  # if the process serves many

_tracer = trace.get_tracer("supportpilot")
_propagator = TraceContextTextMapPropagator()
_NO_SPAN = nullcontext(trace.INVALID_SPAN)


def span(
    name: str, parent: str | None = None, **attributes: str | int
) -> AbstractContextManager[trace.Span]:
    is_exported = not isinstance(trace.get_tracer_provider(), trace.ProxyTracerProvider)
    # Another process may be exporting, so a trace that it began is passed on.
    return _span(name, parent, attributes) if is_exported or parent else _NO_SPAN


@contextmanager
def _span(
    name: str, parent: str | None, attributes: Mapping[str, str | int]
) -> Iterator[trace.Span]:
    with _tracer.start_as_current_span(
        name,
        _context_of(parent) if parent else None,
        attributes={**attributes, **company_label()},
        record_exception=False,
        set_status_on_exception=False,
    ) as current:
        try:
            yield current
        except Exception as error:  # whose text may quote a customer
            current.set_status(trace.StatusCode.ERROR, type(error).__name__)
            raise


def company_label() -> dict[str, str]:
    return {"company": name} if (name := company.get()) else {}


def traced(
    step: Callable[Given, Awaitable[Result]],
) -> Callable[Given, Coroutine[Any, Any, Result]]:
    """A span of the function's name around each call."""

    @wraps(step)
    async def in_a_span(*args: Given.args, **kwargs: Given.kwargs) -> Result:
        with span(step.__name__):
            return await step(*args, **kwargs)

    return in_a_span


def about(ticket_id: int | None = None, refund_id: str | None = None) -> None:
    """Name these in the current span, and in every log line for the rest of this task."""
    ids = {
        name: each for name, each in (("ticket_id", ticket_id), ("refund_id", refund_id)) if each
    }
    subject.set({**subject.get(), **ids})
    trace.get_current_span().set_attributes(ids)


def traceparent() -> str | None:
    """The current span, to be stored with work that goes on elsewhere or later."""
    carrier: dict[str, str] = {}
    _propagator.inject(carrier)
    return carrier.get("traceparent")


def link_to(earlier: str | None) -> None:
    if earlier:
        target = trace.get_current_span(_context_of(earlier)).get_span_context()
        trace.get_current_span().add_link(target)


def _context_of(parent: str) -> Context:
    return _propagator.extract({"traceparent": parent})
