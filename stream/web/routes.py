"""The HTTP endpoints."""

import asyncio
import uuid
from collections.abc import Awaitable, Callable
from importlib.resources import files
from typing import Any, TypeAlias

from aiohttp import web
from msgspec import to_builtins
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from onefold.clustering.errors import InputError, JudgementError, OnefoldError
from onefold.clustering.records.changes import checked_judge
from onefold.stream.events.native import read_object
from onefold.stream.events.queries import Answer, read_query
from onefold.stream.monitoring.metrics import Metrics
from onefold.stream.web.access import Address, is_from_elsewhere
from onefold.stream.web.backends import Backend

Handler: TypeAlias = Callable[[web.Request], Awaitable[web.Response]]

_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}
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
    api = _Api(backend)
    routes: list[tuple[Callable[[str, Handler], web.RouteDef], str, Handler]] = [
        (web.get, "/v1/records/{record:.+}", api.lookup),
        (web.get, "/v1/entities/{entity:.+}", api.lookup),
        (web.post, "/v1/search", api.search),
        (web.get, "/v1/explain", api.explain),
        (web.get, "/v1/{list:review|judgements}", api.listing),
        (web.post, "/v1/judgements", api.judge),
        (web.get, "/v1/runs", api.runs),
        (web.get, "/v1/status", api.status),
    ]
    for file in files("onefold.stream.web").joinpath("console").iterdir():
        path = "/" if file.name == "index.html" else f"/console/{file.name}"
        routes.append((web.get, path, _serving(file.read_bytes(), _TYPES[file.name.rpartition(".")[2]])))
    app.add_routes([route(path, _guarded(address, handler)) for route, path, handler in routes])


def _serving(body: bytes, content_type: str) -> Handler:
    async def serve(request: web.Request) -> web.Response:
        return web.Response(body=body, content_type=content_type, charset="utf-8")

    return serve


def _guarded(address: Address, handler: Handler) -> Handler:
    async def guarded(request: web.Request) -> web.Response:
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
            status = (
                409 if isinstance(error, JudgementError) else 400 if isinstance(error, InputError) else 503
            )
            response = web.json_response({"error": str(error)}, status=status)
        response.headers.update(_HEADERS)
        return response

    return guarded


class _Api:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend

    async def lookup(self, request: web.Request) -> web.Response:
        details = request.query.get("details", "false") not in ("false", "0")
        return _response(await self._ask(request, **request.match_info, details=details))

    async def search(self, request: web.Request) -> web.Response:
        body = read_object(await request.read())
        asked = body if isinstance(body.get("fields"), dict) else {"fields": body}
        return _response(await self._ask(request, **{k: asked[k] for k in ("fields", "limit") if k in asked}))

    async def explain(self, request: web.Request) -> web.Response:
        if not (request.query.get("left") and request.query.get("right")):
            raise InputError("give two records, as in /v1/explain?left=crm:1&right=shop:7")
        return _response(await self._ask(request, explain=[request.query["left"], request.query["right"]]))

    async def listing(self, request: web.Request) -> web.Response:
        return _response(await self._ask(request, **{request.match_info["list"]: True}))

    async def judge(self, request: web.Request) -> web.Response:
        if request.content_type != "application/json":  # which no form can send
            raise InputError("send the judgement with Content-Type: application/json")
        body = read_object(await request.read())
        judge = checked_judge(body.get("records"), body.get("verdict"))
        await asyncio.to_thread(self._backend.judge, judge)
        return web.json_response(await self._ask(request, explain=judge.records))

    async def status(self, request: web.Request) -> web.Response:
        status, monitor = await self._ask(request, status=True), self._backend.monitor
        return _response(
            status | {"name": self._backend.name, "backlog": monitor.waiting if monitor else None}
        )

    async def runs(self, request: web.Request) -> web.Response:
        if (monitor := self._backend.monitor) is None:
            raise InputError("Only the service has runs, and this is a store with no broker.")
        return _response(
            {"runs": to_builtins(monitor.runs), "workers": monitor.workers, "desired": monitor.desired}
        )

    async def _ask(self, request: web.Request, **asked: Any) -> Answer:
        limit = request.query.get("limit", "")[:9]
        paging = {
            "cursor": request.query.get("cursor"),
            "limit": int(limit) if limit.isdecimal() else limit or None,
        }
        return await asyncio.to_thread(
            self._backend.ask, read_query({"query_id": uuid.uuid4().hex, **paging, **asked})
        )


def _response(answer: Answer) -> web.Response:
    return web.json_response(answer, status=200 if answer.get("found", True) else 404)
