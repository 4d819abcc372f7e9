"""Verifies the invariants of a store: a whole one, or the part that one stage holds."""

from collections.abc import Iterator
from itertools import chain, combinations

from tantivy import Query

from onefold.clustering.edges import BARRED, unpack_edges
from onefold.clustering.engine import Engine
from onefold.clustering.entities.directory import Directory
from onefold.clustering.marks import conflict
from onefold.clustering.matching.matcher import Matcher
from onefold.clustering.records.placement import Copies
from onefold.clustering.repair.graph import Graph
from onefold.clustering.repair.topology import Topology
from onefold.clustering.search.index import SCHEMA, vertices_at
from onefold.clustering.steps import Tally
from onefold.clustering.storage.store import Store
from onefold.clustering.storage.tables import Tables


def problems(store: Store) -> Iterator[str]:
    """Each broken invariant. Reading every row also has RocksDB verify its checksums."""
    if unknown := {key[:1] for key, _ in store.rows(b"")} - {table.prefix for table in Tables}:
        yield f"it has rows of no known table: {sorted(unknown)}"
    if store.notes.find("config") is None:
        return
    engine = Engine(None, store)
    is_whole, is_sound = store.notes.find("part") is None, True
    for problem in chain(
        _ledger(engine),
        _index(engine),
        _graph(engine.graph, engine.directory, engine.repairer.topology),
        _entities(engine.graph, engine.directory),
        _across(engine) if is_whole else (),
    ):
        is_sound = False
        yield problem
    if is_whole and is_sound:  # or it could not be made
        yield from _text_index(engine)


def _ledger(engine: Engine) -> Iterator[str]:
    copies = engine.store.table(Tables.COPIES, bytes, Copies)
    records = sharing = 0
    for name, entry in engine.ledger.entries():
        if entry.vertex is not None:
            records += 1
        shared = None if entry.profile else copies.find(entry.digest)
        if is_sharing := shared is not None and shared.vertex == entry.vertex:
            sharing += 1
        if entry.fields is not None:
            content = engine.prepare.content(name, entry.fields)
            if (content.digest, content.profile.values) != (entry.digest, entry.values):
                yield f"the record {name} does not normalise as it did"
            elif entry.profile or name in engine.ledger.judgements:
                group = filter(None, map(engine.ledger.find, engine.ledger.judgements.must_link(name)))
                if not all(other.profile and other.vertex == entry.vertex for other in group):
                    yield f"the record {name} is not in the vertex of those judged the same"
            elif not (is_sharing or content.profile.clean_sources) and engine.prepare.matches_itself(content):
                yield f"the record {name} is not in the vertex of its copies"
        if entry.vertex is None and (entry.fields is not None or entry.values):
            yield f"the deleted record {name} still has fields"
        copies.trim()
    if records != engine.ledger.count:
        yield f"{records} records are stored, and {engine.ledger.count} are counted"
    if sharing != sum(shared.count for _, shared in copies.scan()):
        yield "the counts of copies do not add up"


def _index(engine: Engine) -> Iterator[str]:
    with Store() as scratch:
        scratch.write_all(engine.store.rows(Tables.PROFILES.prefix))
        fresh = Matcher(engine.config, engine.scorer, scratch, Tally())
        if fresh.holdings.digest() != engine.matcher.holdings.digest():
            yield "the block index is not the one that the records give"


def _graph(graph: Graph, directory: Directory, topology: Topology) -> Iterator[str]:
    is_whole = directory.store.notes.find("part") is None
    for vertex, row in graph.vertices.scan():
        stored = unpack_edges(row.edges)
        for other, edge in stored.items():
            far = graph.vertices.find(other)
            if other >= vertex or (far is None and (is_whole or topology.joins(edge))):
                yield f"the vertex {vertex} has an edge to {other}, which is no older vertex"
            elif far and edge == BARRED and far.cluster == row.cluster:
                yield f"the entity {row.cluster} holds a pair that is barred"
        derived = {other: edge for other, edge in topology.edges(vertex).items() if other < vertex}
        if (derived, topology.id_at(topology.cluster_of(vertex))) != (stored, row.cluster):
            yield f"the derived files do not have the vertex {vertex} as it is stored"
        if not 0 < row.size == sum(1 for _ in graph.records([vertex])):
            yield f"the vertex {vertex} miscounts its records"
        cluster = directory.clusters.find(row.cluster)
        if cluster is None or vertex not in cluster.vertices:
            yield f"the vertex {vertex} is not in its entity {row.cluster}"
        directory.store.trim()


def _entities(graph: Graph, directory: Directory) -> Iterator[str]:
    entities = stale = 0
    for id, cluster in directory.clusters.scan():
        rows = [row for row in map(graph.vertices.find, cluster.vertices) if row and row.cluster == id]
        totals = (len(rows), sum(row.size for row in rows))
        if not rows or totals != (len(cluster.vertices), cluster.size):
            yield f"the entity {id} does not agree with its vertices"
        sources = [source for row in rows for source in row.clean_sources]
        if len(sources) > len(set(sources)):
            yield f"the entity {id} holds two records of a clean source"
        if any(conflict(a, b) for a, b in combinations({row.marks for row in rows}, 2)):
            yield f"the entity {id} holds records that a rule keeps apart"
        if directory.redirects.find(id) or cluster.stale != bool(directory.clustering.deferred.find(id)):
            yield f"the entity {id} is wrongly listed as merged or deferred"
        if len(rows) == len(cluster.vertices) and (joins := directory.joins.find(id)):
            members = set(directory.members(cluster))
            for join in joins:
                leads_here = not join.is_merge or directory.redirects.find(join.id) == id
                if not leads_here or not members.issuperset(join.guests + join.hosts):
                    yield f"the entity {id} misremembers how {join.id} joined it"
        entities += 1
        if cluster.stale:
            stale += 1
        directory.store.trim()
    if (entities, stale) != (directory.count, directory.deferred_count):
        yield f"the {entities} entities, {stale} of them deferred, are miscounted"


def _across(engine: Engine) -> Iterator[str]:
    graph, records = engine.graph, 0
    for vertex, row in graph.vertices.scan():
        if engine.matcher.profiles.find(vertex) is None:
            yield f"the vertex {vertex} has no profile"
        for record in graph.records([vertex]):
            if (entry := engine.ledger.find(record)) is None or entry.vertex != vertex:
                yield f"the ledger does not have the record {record} in the vertex {vertex}"
        records += row.size
        engine.store.trim()
    if records != engine.ledger.count:
        yield f"the graph holds {records} records, and the ledger {engine.ledger.count}"
    decided = {pair for _, judge in engine.ledger.decisions.newest_first() for pair in judge.pairs()}
    if decided != {judge.records for judge in engine.ledger.judgements.listed()}:
        yield "the judgements are not those that the decisions give"
    for judge in engine.ledger.judgements.listed():
        a, b = map(engine.id_of, judge.records)
        if a and b and (a == b) != (judge.verdict == "same"):
            yield f"the judgement on {' and '.join(judge.records)} does not hold"
    for number, profile in engine.matcher.profiles.scan():
        if graph.vertices.find(profile.stands_for or number) is None:
            yield f"the profile {number} is left over from a deleted record"
        graph.vertices.trim()


def _text_index(engine: Engine) -> Iterator[str]:
    searcher = engine.view.text.searcher()
    if searcher.num_docs != engine.ledger.count:
        yield f"the text index has {searcher.num_docs} records, and the ledger {engine.ledger.count}"
    for record, vertex in engine.ledger.vertices():
        hits = searcher.search(Query.term_query(SCHEMA, "record", record, "basic"), 2, count=False).hits
        if vertices_at(searcher, [address for _, address in hits]) != [vertex]:
            yield f"the text index does not have the record {record} in the vertex {vertex}"
