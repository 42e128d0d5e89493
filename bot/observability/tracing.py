"""Traces, if there is a collector to send them to; and a span and a timing for each request."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from bot.config.environment import Environment, TracingSettings
from bot.observability import metrics
from db.core import telemetry

_NOT_TRACED = ("/healthz", "/readyz", "/metrics")


@contextmanager
def exporting(env: Environment) -> Iterator[None]:
    """Once in a process, since OpenTelemetry has one provider for it."""
    settings = TracingSettings.of(env)
    if settings.otel_exporter_otlp_endpoint is None:
        yield
        return

    from opentelemetry import trace
    from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
    from opentelemetry.sdk.resources import Resource
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import BatchSpanProcessor
    from opentelemetry.util.re import parse_env_headers

    exporter = OTLPSpanExporter(
        f"{str(settings.otel_exporter_otlp_endpoint).rstrip('/')}/v1/traces",
        headers=dict(parse_env_headers(settings.otel_exporter_otlp_headers, liberal=True)),
        timeout=5,
    )
    provider = TracerProvider(
        resource=Resource.create({"service.name": settings.otel_service_name})
    )
    provider.add_span_processor(BatchSpanProcessor(exporter))
    trace.set_tracer_provider(provider)
    try:
        yield
    finally:
        provider.shutdown()


class Observed:
    """Routes are named by their pattern and never by the address, which may hold a secret."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["path"].endswith(_NOT_TRACED):
            await self._app(scope, receive, send)
            return
        began, status = time.perf_counter(), 500

        async def noting_status(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        with telemetry.span("request") as span:
            try:
                await self._app(scope, receive, noting_status)
            finally:
                route = getattr(scope.get("route"), "path", "unknown")
                span.update_name(f"{scope['method']} {route}")
                span.set_attribute("http.response.status_code", status)
                metrics.REQUEST_SECONDS.labels(route, status).observe(time.perf_counter() - began)
