"""Describes the endpoints in OpenAPI 3.1. The schemas come from the types of the answers themselves."""

import re
from importlib.metadata import version
from typing import Any

import msgspec

from onefold.stream.web.endpoints import ENDPOINTS, Endpoint, Failure

_PARAMETERS = {
    "record": ("string", "As source:id"),
    "entity": ("string", "An entity's id, or one that was merged into it"),
    "left": ("string", "A record, as source:id"),
    "right": ("string", "Another"),
    "details": ("boolean", "With its golden record, history, graph and values, 40 records at a time"),
    "cursor": ("string", "From the last answer, for the next page"),
    "limit": ("integer", "At most so many"),
    "filter": ("string", "Words of a name, a record, the verdict or who decided"),
    "wait": ("integer", "Seconds to wait for it to be applied: 1 to 10, and by default 10"),
}
_STATUSES = {
    200: "The answer",
    202: "Sent, and not yet applied",
    400: "The request is at fault",
    401: "It needs the token",
    404: "There is no such record or entity",
    409: "It contradicts earlier decisions, or is past a limit",
    503: "The broker or the workers do not answer",
}
_FAILURES: dict[int, list[type]] = {400: [Failure], 401: [Failure], 503: [Failure]}


def description() -> dict[str, Any]:
    answers = (kind for each in ENDPOINTS for kinds in each.answers.values() for kind in kinds)
    types = list(dict.fromkeys([Failure, *answers, *(each.body for each in ENDPOINTS if each.body)]))
    references, schemas = msgspec.json.schema_components(types, ref_template="#/components/schemas/{name}")
    paths: dict[str, dict[str, Any]] = {}
    for each in ENDPOINTS:
        operation = _operation(each, dict(zip(types, references, strict=True)))
        paths.setdefault(each.path, {})["post" if each.body else "get"] = operation
    return {
        "openapi": "3.1.0",
        "info": {"title": "Onefold", "version": version("onefold")},
        "paths": paths,
        "components": {
            "schemas": schemas,
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
        "security": [{}, {"token": []}],
    }


def _operation(endpoint: Endpoint, reference_to: dict[type, Any]) -> dict[str, Any]:
    def content(kinds: list[type]) -> dict[str, Any]:
        schemas = [reference_to[kind] for kind in kinds]
        return {"application/json": {"schema": schemas[0] if len(schemas) == 1 else {"anyOf": schemas}}}

    in_path = re.findall(r"\{(\w+)\}", endpoint.path)
    operation = {
        "summary": endpoint.summary,
        "parameters": [
            {
                "name": name,
                "in": "path" if name in in_path else "query",
                "required": name in (*in_path, "left", "right"),
                "schema": {"type": _PARAMETERS[name][0]},
                "description": _PARAMETERS[name][1],
            }
            for name in (*in_path, *endpoint.parameters)
        ],
        "responses": {
            str(status): {"description": _STATUSES[status], "content": content(kinds)}
            for status, kinds in (endpoint.answers | _FAILURES).items()
        },
    }
    if endpoint.body:
        return operation | {"requestBody": {"required": True, "content": content([endpoint.body])}}
    return operation
