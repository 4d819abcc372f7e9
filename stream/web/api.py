"""What each endpoint under /v1 does."""

import asyncio
import uuid
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from typing import Any, TypeVar

import msgspec
from aiohttp import web
from msgspec import Struct, to_builtins
from msgspec.structs import asdict, replace

from onefold.clustering.errors import InputError
from onefold.clustering.records.decisions import id_of
from onefold.stream.events.native import judge_in, read_object
from onefold.stream.events.queries import Answer, read_query
from onefold.stream.kafka.dataset import NoAnswerError
from onefold.stream.monitoring.monitor import State
from onefold.stream.monitoring.runs import Run
from onefold.stream.web.backends import TIMEOUT_SECONDS, Backend

T = TypeVar("T")

_THREADS = 16  # of its own, since the worker's must never wait behind requests that wait for Kafka


class Health(Struct):
    """It waits for nothing, so it is there when queries are not."""

    name: str
    state: State
    backlog: int | None  # about so many changes wait; None for a store
    now: datetime


class Levels(Struct):
    runs: list[Run]
    workers: int
    desired: int
    run_changes: int  # how many make a run


class Api:
    def __init__(self, backend: Backend) -> None:
        self._backend, self._threads = backend, ThreadPoolExecutor(_THREADS)

    async def lookup(self, request: web.Request) -> web.Response:
        details = request.query.get("details", "false") not in ("false", "0")
        return _response(await self._ask(request, TIMEOUT_SECONDS, **request.match_info, details=details))

    async def find(self, request: web.Request) -> web.Response:
        body = read_object(await request.read())
        if not body.get("text"):
            raise InputError('give a text, as in {"text": "ada byrne"}')
        return _response(await self._ask(request, **_among(body, "text", "limit", "cursor")))

    async def search(self, request: web.Request) -> web.Response:
        body = read_object(await request.read())
        asked = body if isinstance(body.get("fields"), dict) else {"fields": body}
        return _response(await self._ask(request, **_among(asked, "fields", "limit")))

    async def explain(self, request: web.Request) -> web.Response:
        if not (request.query.get("left") and request.query.get("right")):
            raise InputError("give two records, as in /v1/explain?left=crm:1&right=shop:7")
        return _response(await self._ask(request, explain=[request.query["left"], request.query["right"]]))

    async def listing(self, request: web.Request) -> web.Response:
        kind = request.path.rpartition("/")[2].replace("-", "_")
        return _response(await self._ask(request, **{kind: True}, filter=request.query.get("filter") or None))

    async def judge(self, request: web.Request) -> web.Response:
        """With `after`, it only waits for one that it has sent before."""
        if request.content_type != "application/json":  # which no form can send
            raise InputError("send the judgement with Content-Type: application/json")
        body, seconds = read_object(await request.read()), _number(request, "wait") or TIMEOUT_SECONDS
        if not isinstance(seconds, int) or seconds > TIMEOUT_SECONDS:
            raise InputError(f'"wait" must be a whole number of seconds, up to {TIMEOUT_SECONDS}')
        judge = judge_in(body)
        judge = replace(judge, time=judge.time or datetime.now(UTC))
        sent = {"id": id_of(judge), "time": to_builtins(judge.time)}
        asking = partial(self._ask, request, seconds, ruling=to_builtins(asdict(judge)))
        was_so, after = False, body.get("after")
        if not after:
            if judge.verdict == "clear" and judge.replaces:  # afterwards, nothing shows whether it was there
                with suppress(NoAnswerError):
                    was_so = not (await asking())["refusal"]
            after = to_builtins(await self._blocking(self._backend.send, judge))
        try:
            if (ruling := await asking(after=after))["refusal"]:
                refusal = {"error": ruling["refusal"], "conflicts": ruling["conflicts"]}
                return web.json_response(refusal, status=409)
            standing = ruling["standing"] or sent["id"]
            sent |= {"id": standing, "already": was_so or standing != sent["id"]}
            return web.json_response(await self._ask(request, explain=judge.records[:2]) | sent)
        except NoAnswerError:
            return web.json_response({"waiting": True, "after": after, "already": was_so, **sent}, status=202)

    async def status(self, request: web.Request) -> web.Response:
        status, health = await self._ask(request, status=True), self._health()
        return _response(status | {"name": health.name, "backlog": health.backlog})

    async def health(self, request: web.Request) -> web.Response:
        return _response(to_builtins(self._health()))

    async def runs(self, request: web.Request) -> web.Response:
        if (monitor := self._backend.monitor) is None:
            raise InputError("Only the service has runs, and this is a store with no broker.")
        return _response(
            to_builtins(Levels(monitor.runs, monitor.workers, monitor.desired, monitor.run_changes))
        )

    def _health(self) -> Health:
        name, now = self._backend.name, datetime.now(UTC)
        if monitor := self._backend.monitor:
            return Health(name, monitor.state, monitor.waiting, now)
        return Health(name, "current", None, now)

    async def _ask(self, request: web.Request, seconds: float = TIMEOUT_SECONDS, **asked: Any) -> Answer:
        paging = {"cursor": request.query.get("cursor") or None, "limit": _number(request, "limit")}
        query = read_query({"query_id": uuid.uuid4().hex, **paging, **asked})
        return await self._blocking(self._backend.ask, query, seconds)

    async def _blocking(self, call: Callable[..., T], *arguments: object) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._threads, call, *arguments)


def _among(body: dict[str, Any], *keys: str) -> dict[str, Any]:
    return {key: body[key] for key in keys if key in body}


def _number(request: web.Request, name: str) -> int | str | None:
    """As it is, if it is none: the query's own check then names it."""
    text = request.query.get(name, "")[:9]
    return int(text) if text.isdecimal() else text or None


def _response(answer: Answer) -> web.Response:
    body = msgspec.json.encode(answer)
    return web.json_response(body=body, status=200 if answer.get("found", True) else 404)
