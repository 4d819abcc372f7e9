"""Puts a question in the terms of the graph, with all that only the ledger knows."""

from collections.abc import Iterable
from typing import Any, TypeAlias

from onefold.clustering.config.schema import NO_FIELDS_YET, Config
from onefold.clustering.errors import InputError
from onefold.clustering.matching.prepare import Preparer
from onefold.clustering.matching.scorer import Scored, Scorer
from onefold.clustering.matching.swaps import aligned
from onefold.clustering.queries.columns import Columns
from onefold.clustering.queries.decided import Decided
from onefold.clustering.queries.examine import Examine, NameNeighbours
from onefold.clustering.queries.explain import Explain
from onefold.clustering.queries.find import Find, Rank, place_of
from onefold.clustering.queries.largest import Largest
from onefold.clustering.queries.locate import Locate, Surround
from onefold.clustering.queries.review import NameDoubts, Review, ReviewBetween
from onefold.clustering.queries.search import Search
from onefold.clustering.queries.status import CountAll
from onefold.clustering.queries.view import View
from onefold.clustering.records.changes import full_name
from onefold.clustering.records.columns import name_fields
from onefold.clustering.records.ledger import Ledger
from onefold.clustering.search.ranking import MAX_WORDS, Wanted
from onefold.clustering.search.terms import Terms, words_of
from onefold.clustering.steps import Fields, Written

# Each repair shard has a `look`. From those the question may `conclude` an answer, or a further question.
Question: TypeAlias = (
    Locate | Surround | Explain | Search | Find | Rank | Review | ReviewBetween | NameDoubts
    | CountAll | Largest | Examine | NameNeighbours
)  # fmt: skip


class Questions:
    def __init__(self, config: Config, scorer: Scorer, prepare: Preparer, ledger: Ledger) -> None:
        self._fields, self._names, self._terms = config.fields, name_fields(config), Terms(config)
        self.decided = Decided(ledger, Columns(config))
        self._scorer, self._prepare, self.ledger = scorer, prepare, ledger

    def locate(self, record: str, cursor: str | None = None, details: bool = False) -> Locate:
        return Locate("", self.ledger.vertex_of(name := full_name(record)), cursor, details, name)

    def explain(self, left: str, right: str) -> Explain:
        names = (full_name(left), full_name(right))
        if names[0] == names[1]:
            raise InputError("an explanation needs two different records")
        a, b = map(self.ledger.find, names)
        vertices, judged = (
            (a.vertex if a else None, b.vertex if b else None),
            self.ledger.judgements.verdict(*names),
        )
        decisions = self.decided.with_ids(self.ledger.decisions.behind(*names)) if judged else []
        if a is None or b is None:
            return Explain(names, vertices, judged, decisions=decisions)
        x, y = (self._prepare.content(name, self.ledger.written(name).fields) for name in names)
        keys_of, values = self._prepare.keys, (x.profile.values, y.profile.values)
        return Explain(
            names,
            vertices,
            judged,
            self._scorer.explain(*values, self.ledger.doublings),
            share_a_block=not set(keys_of(x.packed)).isdisjoint(keys_of(y.packed)),
            share_a_clean_source=not set(x.profile.clean_sources).isdisjoint(y.profile.clean_sources),
            swapped=aligned(self._names, *values) != values,
            decisions=decisions,
        )

    def examine(self, records: Iterable[str], with_values: bool) -> Examine:
        vertices = {name: self.ledger.vertex_of(name) for name in map(full_name, records)}
        return Examine({name: vertex for name, vertex in vertices.items() if vertex}, with_values)

    def compare(self, left: Fields, right: Fields) -> Scored:
        a, b = (self._prepare.profile(fields).values for fields in (left, right))
        return self._scorer.explain(a, b, self.ledger.doublings)

    def search(self, fields: Fields, limit: int) -> Search:
        """A field that is made of several columns may also be given whole, under its own name."""
        first = {name: field.columns[0] for name, field in self._fields.items() if field.columns}
        profile = self._prepare.profile({first[n]: v for n, v in fields.items() if n in first} | fields)
        if not any(profile.values):
            raise InputError(f"a search needs a value for one of the fields: {', '.join(self._fields)}")
        return Search(Written(0, fields, profile.values), limit)

    def find(self, text: str, limit: int, cursor: str | None = None) -> Find:
        text, words = text.strip(), words_of(text)
        if not text or len(words) > MAX_WORDS:
            raise InputError(f"the text has over {MAX_WORDS} words" if text else "the text to find is empty")
        if limit < 1:
            raise InputError("the limit must be 1 or more")
        records = [text, *(f"{source}:{text}" for source in self.ledger.drift.sources())]
        return Find(Wanted(words, self._terms.codes_in(text), records), text, limit, place_of(cursor))

    def count_all(self) -> CountAll:
        ledger, fields = self.ledger, [] if self._fields == NO_FIELDS_YET else list(self._fields)
        return CountAll(ledger.count, ledger.judgements.count, ledger.number, fields, ledger.drift.found())


def answer_alone(question: Question, view: View) -> Any:
    """For a view that holds all that the question is about."""
    found: Any = question
    while isinstance(found, Question):
        found = found.conclude([found.look(view)])  # type: ignore[list-item]
    return found
