"""Gives an HTTP application its routes, and guards them."""

from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from typing import TypeAlias

import msgspec
from aiohttp import web
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from onefold.clustering.errors import InputError, OnefoldError
from onefold.stream.monitoring.metrics import Metrics
from onefold.stream.web.access import Address, host_of, is_from_elsewhere
from onefold.stream.web.api import Api
from onefold.stream.web.backends import Backend
from onefold.stream.web.endpoints import ENDPOINTS
from onefold.stream.web.openapi import description

Handler: TypeAlias = Callable[[web.Request], Awaitable[web.Response]]

_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def add_probes(
    app: web.Application, current: Callable[[], Metrics], waiting_for: Callable[[], list[str]]
) -> None:
    """Those that anyone may ask, since they show no record."""

    async def scrape(request: web.Request) -> web.Response:
        metrics = current()
        metrics.ready.set(not waiting_for())
        body = generate_latest(metrics.registry)
        return web.Response(body=body, headers={"Content-Type": CONTENT_TYPE_PLAIN_0_0_4})

    async def health(request: web.Request) -> web.Response:
        return web.json_response({"alive": True})

    async def readiness(request: web.Request) -> web.Response:
        waiting = waiting_for()
        return web.json_response(
            {"ready": not waiting, "waiting_for": waiting}, status=503 if waiting else 200
        )

    app.add_routes([web.get("/metrics", scrape), web.get("/healthz", health), web.get("/readyz", readiness)])


def add_console(app: web.Application, address: Address, backend: Backend) -> None:
    """The console's files, and the API behind it."""
    api, folder = Api(backend), Path(__file__).with_name("console")
    routes = [
        ("POST" if each.body else "GET", each.path.replace("}", ":.+}"), partial(each.handler, api))
        for each in ENDPOINTS
    ]
    pages = [("/openapi.json", _serving(msgspec.json.encode(description()), "application/json"))]
    for file in (file for file in folder.rglob("*") if file.suffix in _TYPES):
        path = "/" if file.name == "index.html" else f"/console/{file.relative_to(folder).as_posix()}"
        pages.append((path, _serving(file.read_bytes(), _TYPES[file.suffix])))
    app.add_routes(web.get(path, _guarded(address, handler)) for path, handler in pages)
    app.add_routes(web.route(method, path, _guarded(address, handler)) for method, path, handler in routes)


def _serving(body: bytes, content_type: str) -> Handler:
    async def serve(request: web.Request) -> web.Response:
        return web.Response(body=body, content_type=content_type, charset="utf-8")

    return serve


def _guarded(address: Address, handler: Handler) -> Handler:
    async def guarded(request: web.Request) -> web.Response:
        if host_of(request) is None:
            return web.json_response({"error": "the Host header is malformed"}, status=400)
        if refusal := address.refusal(request):
            challenge = (
                {"WWW-Authenticate": 'Basic realm="Onefold", charset="UTF-8"'} if address.token else {}
            )
            return web.json_response({"error": refusal}, status=401, headers=challenge)
        if request.method == "POST" and is_from_elsewhere(request):
            return web.json_response({"error": "pages of other origins may not send this"}, status=403)
        try:
            response = await handler(request)
        except OnefoldError as error:
            status = 400 if isinstance(error, InputError) else 503
            response = web.json_response({"error": str(error)}, status=status)
        response.headers.update(_HEADERS)
        return response

    return guarded
