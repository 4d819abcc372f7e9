"""Queries, and the JSON that answers them."""

from itertools import islice
from typing import Annotated, Any, TypeAlias

import msgspec
from msgspec import Meta, Struct

from onefold.clustering.engine import Engine
from onefold.clustering.entities.directory import PAGE, Page
from onefold.clustering.errors import InputError
from onefold.clustering.queries.examine import MAX_RECORDS
from onefold.clustering.queries.largest import Largest
from onefold.clustering.queries.locate import Details, Locate
from onefold.clustering.queries.questions import Question, Questions
from onefold.clustering.queries.review import Review
from onefold.clustering.records.changes import check_size
from onefold.clustering.steps import Fields
from onefold.stream.events.native import judge_in
from onefold.stream.events.values import flatten

MAX_TEXT = 1_000
MAX_MATCHES = 100
OPEN_RUN = "in the open run"  # the count of changes since the last run ended
TOO_LATE = {"error": 'the change in "after" has not been applied, and the query can wait no longer'}
TOO_LARGE = {"error": 'the answer is too large for a message; give a lower "limit"'}

Text: TypeAlias = Annotated[str, Meta(min_length=1, max_length=MAX_TEXT)]
Index: TypeAlias = Annotated[int, Meta(ge=0, le=2**62)]
Answer: TypeAlias = dict[str, Any]

_KINDS = (
    "record", "entity", "text", "fields", "explain", "review", "largest", "judgements", "decisions", "ruling",
    "status", "open_run", "examine",
)  # fmt: skip


class Position(Struct, frozen=True):
    """Where a change lies in Kafka."""

    topic: Text
    partition: Index
    offset: Index


class Query(Struct, frozen=True, omit_defaults=True):
    query_id: Text
    record: Text | None = None
    entity: Text | None = None
    fields: Fields | None = None
    explain: tuple[Text, Text] | None = None
    review: bool = False
    judgements: bool = False
    text: Text | None = None
    decisions: bool = False
    filter: Text | None = None
    ruling: dict[str, Any] | None = None  # a judgement, as in its change event
    largest: bool = False
    status: bool = False
    open_run: bool = False
    examine: Annotated[list[Text], Meta(max_length=MAX_RECORDS)] | None = None
    details: bool = False
    limit: Annotated[int, Meta(ge=1, le=PAGE)] | None = None
    cursor: Text | None = None
    after: Position | None = None
    reply_to: Text | None = None

    @property
    def is_urgent(self) -> bool:
        """Whether it only asks for an entity's members as they are now, and so need not wait for changes."""
        return bool(self.record or self.entity) and not self.details and not self.after


def read_query(message: dict[str, Any]) -> Query:
    if isinstance(fields := message.get("fields"), dict):
        message = message | {"fields": flatten(fields)}
        check_size(message["fields"], "the query")
    if isinstance(ruling := message.get("ruling"), dict):
        message = message | {"ruling": msgspec.to_builtins(msgspec.structs.asdict(judge_in(ruling)))}
    try:
        query = msgspec.convert(message, Query)
    except msgspec.ValidationError as error:
        raise InputError(f"the query is not valid: {error}") from None
    if sum(getattr(query, kind) not in (None, False) for kind in _KINDS) != 1:
        raise InputError(f"a query needs exactly one of {', '.join(map(repr, _KINDS))}".replace("'", '"'))
    return query


def question_of(query: Query, questions: Questions) -> Question | Answer:
    """What the repair shards must be asked, or the answer if the ledger alone has it."""
    try:
        if query.record:
            return questions.locate(query.record, query.cursor, query.details)
        if query.explain:
            return questions.explain(*query.explain)
        if query.fields is not None:
            return questions.search(query.fields, min(query.limit or 10, MAX_MATCHES))
        if query.text:
            return questions.find(query.text, min(query.limit or 10, MAX_MATCHES), query.cursor)
        if query.ruling is not None:
            return answer_with(questions.decided.ruling_on(judge_in(query.ruling)))
    except InputError as error:
        return {"error": str(error), "invalid": True}
    if query.entity:
        return Locate(query.entity, None, query.cursor, query.details)
    if query.examine is not None:
        return questions.examine(query.examine, query.details)
    if query.decisions:
        limit = min(query.limit or MAX_MATCHES, MAX_MATCHES)
        return answer_with(questions.decided.page(limit, query.cursor, query.filter or ""))
    if query.open_run:
        return {"changes": questions.ledger.store.count(OPEN_RUN)}
    if query.largest:
        return Largest(min(query.limit or 10, MAX_MATCHES))
    if query.review:
        return Review(query.limit or 100, query.cursor)
    return questions.count_all() if query.status else _judgements(query, questions)


def _judgements(query: Query, questions: Questions) -> Answer:
    left, _, right = (query.cursor or "").partition("\t")  # no name holds a tab
    listed = questions.ledger.judgements.listed((left, right))
    page = list(islice(listed, query.limit or PAGE))
    return {
        "judgements": [{"records": list(judge.records), "verdict": judge.verdict} for judge in page],
        "cursor": "\t".join(page[-1].records) if next(listed, None) else None,
    }


def answer(engine: Engine, query: Query) -> Answer:
    """The answer, less its `query_id`."""
    question = question_of(query, engine.questions)
    return question if isinstance(question, dict) else answer_with(engine.answer(question))


def answer_with(found: object) -> Answer:
    """What a question concluded, as JSON."""
    if found is None:
        return {"found": False}
    if isinstance(found, Page):
        page = {"found": True, "entity": found.id, "size": found.size, "members": found.members}
        return page | {"cursor": found.cursor} if found.cursor else page
    body: Answer = msgspec.json.decode(msgspec.json.encode(found))
    return {"found": True, **body} if isinstance(found, Details) else body


def checked(answer: Answer) -> Answer:
    """Raises the error that it holds, if the query was at fault."""
    if answer.get("invalid"):
        raise InputError(answer["error"])
    return answer
