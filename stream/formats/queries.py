"""Queries, and the JSON that answers them or announces an entity."""

from typing import Annotated, Any, TypeAlias

import msgspec
from msgspec import Meta, Struct

from clustering.entities.directory import Entity
from clustering.errors import InputError
from clustering.resolver import Resolver

MAX_TEXT = 1_000
TOO_LATE = {"error": 'the change in "after" has not been applied, and the query can wait no longer'}

Text: TypeAlias = Annotated[str, Meta(min_length=1, max_length=MAX_TEXT)]
Index: TypeAlias = Annotated[int, Meta(ge=0, le=2**62)]
Answer: TypeAlias = dict[str, Any]


class Position(Struct, frozen=True):
    """Where a change lies in Kafka."""

    topic: Text
    partition: Index
    offset: Index


class Query(Struct, frozen=True, omit_defaults=True):
    query_id: Text
    record: Text | None = None
    entity: Text | None = None
    cursor: Text | None = None
    after: Position | None = None
    reply_to: Text | None = None


def read_query(message: dict[str, Any]) -> Query:
    try:
        query = msgspec.convert(message, Query)
    except msgspec.ValidationError as error:
        raise InputError(f"the query is not valid: {error}") from None
    if (query.record is None) == (query.entity is None):
        raise InputError('a query needs exactly one of "record" and "entity"')
    return query


def describe(entity: Entity) -> Answer:
    return {"entity": entity.id, "size": entity.size, "members": entity.members}


def answer(resolver: Resolver, query: Query) -> Answer:
    """The answer, less its `query_id`."""
    if query.record is not None:
        entity = resolver.entity_of(query.record, query.cursor)
    else:
        entity = resolver.entity(query.entity or "", query.cursor)
    return answer_with(entity)


def answer_with(entity: Entity | None) -> Answer:
    if entity is None:
        return {"found": False}
    return {"found": True, **describe(entity), **({"cursor": entity.cursor} if entity.cursor else {})}
