"""The HTTP endpoints, on Faust's web server."""

import asyncio
import uuid
from collections.abc import Callable

from aiohttp import web
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from clustering.errors import InputError
from stream.broker.dataset import ServiceError
from stream.formats.queries import read_query
from stream.web.access import Address
from stream.web.lookups import Lookups
from stream.web.metrics import Metrics


def add_routes(
    app: web.Application,
    address: Address,
    metrics: Metrics,
    lookups: Lookups,
    waiting_for: Callable[[], list[str]],
) -> None:
    async def scrape(request: web.Request) -> web.Response:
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

    async def lookup(request: web.Request) -> web.Response:
        if refusal := address.refusal(request):
            return web.json_response({"error": refusal}, status=401)
        asked = {"query_id": uuid.uuid4().hex, "cursor": request.query.get("cursor"), **request.match_info}
        try:
            answer = await asyncio.to_thread(lookups.ask, read_query(asked))
        except (InputError, ServiceError) as error:
            return web.json_response(
                {"error": str(error)}, status=400 if isinstance(error, InputError) else 503
            )
        return web.json_response(answer, status=200 if answer["found"] else 404)

    app.router.add_get("/metrics", scrape)
    app.router.add_get("/healthz", health)
    app.router.add_get("/readyz", readiness)
    app.router.add_get("/v1/records/{record:.+}", lookup)
    app.router.add_get("/v1/entities/{entity}", lookup)
