"""Verifies the invariants of a store: a whole one, or the part that one stage holds."""

from collections.abc import Iterator
from itertools import combinations, zip_longest

from clustering.entities.directory import Directory
from clustering.graph.similarity import MAX_WEIGHT, Graph
from clustering.matching.matcher import Matcher
from clustering.records.placement import Copies
from clustering.resolver import Resolver
from clustering.steps import Tally, marks_differ
from clustering.storage.store import Store


def problems(store: Store) -> Iterator[str]:
    """Each broken invariant. Reading every row also has RocksDB verify its checksums."""
    for _ in store.rows(b""):
        pass
    if store.notes.find("config") is None:
        return
    resolver = Resolver(state=store)
    yield from _ledger(resolver)
    yield from _index(resolver)
    yield from _graph(resolver.repairer.graph, resolver.repairer.directory)
    yield from _entities(resolver.repairer.graph, resolver.repairer.directory)
    if store.notes.find("part") is None:
        yield from _across(resolver)


def _ledger(resolver: Resolver) -> Iterator[str]:
    copies = resolver.store.table(b"d", bytes, Copies)
    records = sharing = 0
    for name, entry in resolver.ledger.entries():
        records += entry.vertex is not None
        shared = None if entry.profile else copies.find(entry.digest)
        sharing += shared is not None
        if entry.fields is not None:
            content = resolver.prepare.content(name, entry.fields)
            if content.digest != entry.digest:
                yield f"the record {name} does not normalise as it did"
            elif entry.profile or name in resolver.ledger.judgements:
                bond = filter(None, map(resolver.ledger.find, resolver.ledger.judgements.bond(name)))
                if not all(other.profile and other.vertex == entry.vertex for other in bond):
                    yield f"the record {name} is not in the vertex of those judged the same"
            elif (shared and shared.vertex) != (entry.vertex if content.shareable else None):
                yield f"the record {name} is not in the vertex of its copies"
        if entry.vertex is None and entry.fields is not None:
            yield f"the deleted record {name} still has fields"
        copies.trim()
    if records != resolver.record_count:
        yield f"{records} records are stored, and {resolver.record_count} are counted"
    if sharing != sum(shared.count for _, shared in copies.scan()):
        yield "the counts of copies do not add up"


def _index(resolver: Resolver) -> Iterator[str]:
    with Store() as scratch:
        fresh = Matcher(resolver.config, resolver.scorer, scratch, Tally())
        for count, write in enumerate(resolver.store.rows(fresh.profiles.prefix)):
            fresh.reindex([write])
            if count % 5_000 == 0:
                scratch.commit()
        scratch.commit()
        if any(a != b for a, b in zip_longest(fresh.index.blocks(), resolver.matcher.index.blocks())):
            yield "the block index is not the one that the records give"


def _graph(graph: Graph, directory: Directory) -> Iterator[str]:
    for vertex, row in graph.vertices.scan():
        for other, score in graph.edges(vertex).items():
            far = graph.vertices.find(other)
            if far is None or (vertex not in far.barred if score is None else far.edges.get(vertex) != score):
                yield f"the edge between the vertices {vertex} and {other} differs at its two ends"
            elif score is None and far.cluster == row.cluster:
                yield f"the entity {row.cluster} holds a pair that is barred"
        if not 0 < row.size == sum(1 for _ in graph.records([vertex])) or row.weight != min(
            row.size, MAX_WEIGHT
        ):
            yield f"the vertex {vertex} miscounts its records"
        cluster = directory.clusters.find(row.cluster)
        if cluster is None or vertex not in cluster.vertices:
            yield f"the vertex {vertex} is not in its entity {row.cluster}"
        directory.store.trim()


def _entities(graph: Graph, directory: Directory) -> Iterator[str]:
    entities = stale = 0
    for id, cluster in directory.clusters.scan():
        rows = [row for row in map(graph.vertices.find, cluster.vertices) if row and row.cluster == id]
        totals = (len(rows), sum(row.size for row in rows), sum(row.weight for row in rows))
        if not rows or totals != (len(cluster.vertices), cluster.size, cluster.weight):
            yield f"the entity {id} does not agree with its vertices"
        sources = [source for row in rows for source in row.clean_sources]
        if len(sources) > len(set(sources)):
            yield f"the entity {id} holds two records of a clean source"
        if any(marks_differ(a, b) for a, b in combinations({row.marks for row in rows}, 2)):
            yield f"the entity {id} holds records that a rule keeps apart"
        if directory.redirects.find(id) or cluster.stale != bool(directory.deferred.find(id)):
            yield f"the entity {id} is wrongly listed as merged or deferred"
        if len(rows) == len(cluster.vertices) and (joins := directory.joins.find(id)):
            members = set(directory.members(cluster))
            for join in joins:
                leads_here = not join.is_merge or directory.redirects.find(join.id) == id
                if not leads_here or not members.issuperset(join.guests + join.hosts):
                    yield f"the entity {id} misremembers how {join.id} joined it"
        entities += 1
        stale += cluster.stale
        directory.store.trim()
    if (entities, stale) != (directory.count, directory.deferred_count):
        yield f"the {entities} entities, {stale} of them deferred, are miscounted"


def _across(resolver: Resolver) -> Iterator[str]:
    graph, records = resolver.repairer.graph, 0
    for vertex, row in graph.vertices.scan():
        if resolver.matcher.profiles.find(vertex) is None:
            yield f"the vertex {vertex} has no profile"
        for record in graph.records([vertex]):
            if (entry := resolver.ledger.find(record)) is None or entry.vertex != vertex:
                yield f"the ledger does not have the record {record} in the vertex {vertex}"
        records += row.size
        resolver.store.trim()
    if records != resolver.record_count:
        yield f"the graph holds {records} records, and the ledger {resolver.record_count}"
    for judge in resolver.ledger.judgements.listed():
        a, b = map(resolver.entity_of, judge.records)
        if a and b and (a.id == b.id) != (judge.verdict == "same"):
            yield f"the judgement on {' and '.join(judge.records)} does not hold"
    for number, profile in resolver.matcher.profiles.scan():
        if graph.vertices.find(profile.stands_for or number) is None:
            yield f"the profile {number} is left over from a deleted record"
        graph.vertices.trim()
