"""Keeps a Tantivy index of the records that a store's graph holds.

It is a derived file: it changes ahead of the commit, and after a kill it is made again, page by page while
changes go on. Those are handed to Tantivy's own thread as they come, and become searchable when a search
asks. A temporary store has no index until it is first searched.
"""

import math
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from itertools import islice
from pathlib import Path

from msgspec import Struct, json
from tantivy import (
    DocAddress,
    Filter,
    Index,
    SchemaBuilder,
    Searcher,
    TextAnalyzerBuilder,
    Tokenizer,
)

from onefold.clustering.config.schema import Config
from onefold.clustering.entities.golden import FieldsOf
from onefold.clustering.errors import StoreDamagedError, StoreError
from onefold.clustering.repair.graph import Graph
from onefold.clustering.search.terms import MAX_WORD, Terms
from onefold.clustering.steps import Step
from onefold.clustering.storage.store import Store

SCHEMA = (
    SchemaBuilder()
    .add_text_field("record", stored=True, tokenizer_name="raw", index_option="basic")
    .add_integer_field("vertex", fast=True)
    .add_text_field("text", tokenizer_name="words")
    .add_text_field("name", tokenizer_name="words", index_option="basic")
    .add_text_field("code", tokenizer_name="words", index_option="basic")
    .add_text_field("part", tokenizer_name="trigrams", index_option="basic")  # of the codes
    .build()
)

_BUFFER_BYTES = 32 << 20
_UNCOMMITTED_DELETES = 100_000  # Tantivy holds each in memory until a commit
_PAGE = 250  # vertices


class _Entry(Struct, gc=False):
    record: str
    vertex: int
    text: str
    name: str
    code: str
    part: str


class _Writer:
    """The open index. All who use one store share one."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.has_changed, self.deletes = folder, False, 0  # since its last commit
        self._cursor = folder / "FILLING"
        # The first vertex whose records it still lacks; 0 once it has all.
        self.lacks = int(self._cursor.read_text()) if self._cursor.exists() else 0
        self.swept = 0  # the vertices before this one have been written again
        self.index = Index(SCHEMA, str(folder))
        words = TextAnalyzerBuilder(Tokenizer.simple()).filter(Filter.remove_long(MAX_WORD))
        self.index.register_tokenizer("words", words.filter(Filter.lowercase()).build())
        self.index.register_tokenizer("trigrams", TextAnalyzerBuilder(Tokenizer.ngram(3, 3)).build())
        self.index.config_reader("manual")
        self.writer = self.index.writer(_BUFFER_BYTES, 1)

    def commit(self) -> None:
        if self.has_changed:
            with _failing(self.folder):
                self.writer.commit()
                self.index.reload()
            self.has_changed, self.deletes = False, 0

    def close(self, *, keep: bool) -> None:
        with _failing(self.folder):
            if keep:
                self.commit()
                self._cursor.write_text(str(self.lacks))
            self.writer.wait_merging_threads()


class TextIndex:
    """Call its methods only while `written` gives the records as the graph has them."""

    def __init__(self, config: Config, graph: Graph, written: FieldsOf, store: Store) -> None:
        self._config, self._graph, self._written, self._store = config, graph, written, store
        self._files = store.derived("search")
        # Tantivy keeps a deleted record's words until no live one is left in its file. These marks say that
        # there are some, and that every record is being written again to end that.
        self._deleted, self._sweeping = self._files.folder / "DELETED", self._files.folder / "SWEEPING"

    @cached_property
    def terms(self) -> Terms:
        return Terms(self._config)

    @property
    def _open(self) -> _Writer:
        assert isinstance(self._files.held, _Writer)
        return self._files.held

    def keep_up(self, pages: float = math.inf) -> None:
        """Call it before the records first change. An index that is not whole gains so many pages."""
        if self._files.is_kept:
            self._fill(pages)

    def searcher(self) -> Searcher:
        self._fill(math.inf)
        self._open.commit()
        with _failing(self._files.folder):
            return self._open.index.searcher()

    def follow(self, steps: Iterable[Step]) -> None:
        """Call it once they are repaired."""
        if self._files.is_current:
            own = [step for step in steps if step.record]
            self.update({step.record for step in own if step.old}, {step.record: step.new for step in own})

    def update(self, gone: set[str], placed: Mapping[str, int | None]) -> None:
        """Drops some records, and then adds those that have a vertex."""
        if self._files.is_current and (gone or placed):
            self._files.changing()
            if gone and not self._deleted.exists():
                self._deleted.touch()
            lacks = self._open.lacks
            self._write(gone, {r: v for r, v in placed.items() if v and v < lacks} if lacks else placed)

    def erase(self, before: float) -> None:
        """Does a little towards ridding the files of what was deleted before that time. Call it often."""
        if not self._files.is_current or self._open.lacks:
            return
        if not self._sweeping.exists():
            if not self._deleted.exists() or self._deleted.stat().st_mtime > before:
                return
            self._files.unstamp()
            self._open.commit()
            self._deleted.rename(self._sweeping)
        self._files.unstamp()
        placed, self._open.swept = self._page(self._open.swept)
        self._write(placed, placed)
        self._store.trim()
        if not self._open.swept:
            self._open.commit()
            with _failing(self._files.folder):
                self._open.writer.garbage_collect_files()
            self._sweeping.unlink()

    def _attach(self) -> None:
        try:
            self._files.held = _Writer(self._files.folder)
        except ValueError as error:
            raise StoreDamagedError(f"the index in {self._files.folder} cannot be opened: {error}") from None

    def _begin(self) -> None:
        self._open.lacks = 1

    def _fill(self, pages: float) -> None:
        self._files.ensure(self._attach, self._begin)
        while (opened := self._open).lacks and pages > 0:
            self._files.unstamp()
            placed, following = self._page(opened.lacks)
            try:
                self._write((), placed)
            except BaseException:  # part of the page would be written twice
                self._files.discard()
                raise
            opened.lacks, pages = following, pages - 1
            self._store.trim()

    def _page(self, start: int) -> tuple[dict[str, int], int]:
        """Records with their vertices, and where the next page starts; 0 after the last."""
        rows = list(islice(self._graph.vertices.scan(start=start), _PAGE))
        placed = {
            record: vertex
            for vertex, row in rows
            for record in (row.records if row.size == len(row.records) else self._graph.records([vertex]))
        }
        return placed, rows[-1][0] + 1 if len(rows) == _PAGE else 0

    def _write(self, gone: Iterable[str], placed: Mapping[str, int | None]) -> None:
        opened, terms_of, written = self._open, self.terms.of, self._written
        opened.has_changed = True
        with _failing(opened.folder):
            for record in gone:
                opened.writer.delete_documents_by_term("record", record)
                opened.deletes += 1
            add = opened.writer.add_json  # which is twice as fast as making a Document
            for record, vertex in placed.items():
                if vertex:
                    text, name, code = terms_of(record, written(record))
                    add(json.encode(_Entry(record, vertex, text, name, code, code)).decode())
            if opened.deletes > _UNCOMMITTED_DELETES:
                opened.commit()


def vertices_at(searcher: Searcher, addresses: list[DocAddress]) -> list[int]:
    return [int(vertex or 0) for vertex in searcher.fast_field_values("vertex", addresses)]


@contextmanager
def _failing(folder: Path) -> Iterator[None]:
    try:
        yield
    except ValueError as error:  # Tantivy raises nothing narrower
        raise StoreError(f"the index in {folder} cannot be written: {error}") from None
