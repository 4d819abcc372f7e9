"""Explanations, search, the review queue and history."""

from itertools import combinations, pairwise

import pytest

from onefold import Delete, InputError, Judge, Resolver, Upsert, learn, load_config, rebuild
from onefold.clustering.edges import REPELS, unpack_edges
from onefold.clustering.evaluation.people import people
from onefold.clustering.queries import review, search
from tests.support.broker import ROOT
from tests.support.histories import CLIQUES, judged_history, tangle

PEOPLE = list(people(1_500, seed=4))
UPSERTS = [Upsert(id, fields) for id, fields, _ in PEOPLE]


def named(*names, **more):
    return [Upsert(str(id), {"name": name, **more}) for id, name in enumerate(names, start=1)]


@pytest.fixture(scope="module")
def learned():
    return learn(UPSERTS[:700]).config  # so that the prior steps down


@pytest.fixture(scope="module")
def loaded(learned):
    with Resolver(learned) as resolver:
        resolver.load(UPSERTS)
        yield resolver


def assert_explanations(resolver, pairs):
    space, explained = resolver.engine.view.workspace(), 0
    for a, b in pairs:
        explanation = resolver.explain(a, b)
        assert sum(part.weight for part in explanation.fields) == explanation.score
        near, far = (resolver.engine.ledger.find(record).vertex for record in (a, b))
        if (used := space.scores(near).get(far, REPELS)) != REPELS:
            assert explanation.score == resolver.engine.view.score(used)
            explained += 1
        assert (
            explanation.same_entity
            == (resolver.entity_of(a).id == resolver.entity_of(b).id)
            == bool(explanation.path)
        )
        if explanation.path:
            assert (explanation.path[0], explanation.path[-1]) == (a, b)
            assert set(explanation.path) <= set(resolver.entity_of(a).members)
        for link, step in zip(explanation.links, pairwise(explanation.path), strict=True):
            assert link.records == step
            assert resolver.explain(*step).reason == {"match": "matched", "copy": "copies"}.get(
                link.by, "judged-same"
            )
    assert explained


@pytest.mark.parametrize("seed", range(4))
def test_weights_add_up_to_the_score_used_and_paths_hold_under_the_weighted_mean(seed):
    changes, rejected = judged_history(seed, records=30)
    with Resolver(tangle()) as resolver:
        resolver.load(change for at, change in enumerate(changes) if at not in rejected)
        assert_explanations(resolver, combinations(dict(resolver.memberships()), 2))


@pytest.mark.parametrize("scorer", ["learned", "fields alone", "ranks"])
def test_weights_add_up_to_the_score_used_under_each_scorer_even_with_a_shared_value(scorer, learned):
    ranks = [f"fields.{name}.ranks=[{rank}]" for rank, name in enumerate(learned.fields, start=1)]
    config = {
        "learned": load_config(learned, ["blocking.limit=20"]),
        "fields alone": load_config(learned, ["match.text_weight=0"]),
        "ranks": load_config({"blocking": {"keys": [["surname"]]}}, [*ranks, "match.threshold=0.7"]),
    }[scorer]
    office = [
        Upsert(u.id, u.fields | ({"phone": "020 7946 0999"} if n % 5 == 0 else {}))
        for n, u in enumerate(UPSERTS)
    ]
    with Resolver(config) as resolver:
        resolver.load(office)
        rows = dict(resolver.engine.graph.vertices.scan())
        pairs = [
            (row.records[0], rows[far].records[0])
            for near, row in rows.items()
            for far in unpack_edges(row.edges)
        ]
        assert_explanations(resolver, pairs)


@pytest.mark.parametrize(
    ("reason", "changes", "settings"),
    [
        ("copies", named("aaaaaa", "aaaaaa"), []),
        ("matched", named("aaaaaa", "aaaaab"), []),
        ("linked", named("aaaaaa", "aabbbb", "aaaabb"), []),
        (
            "judged-same",
            [*named("aaaaaa", "cccccc"), Judge(("1", "3"), "same"), Judge(("3", "2"), "same")],
            [],
        ),
        ("judged-different", [*named("aaaaaa", "aaaaaa"), Judge(("1", "2"), "different")], []),
        ("clean-source", named("aaaaaa", "aaaaaa"), ["match.clean_sources=true"]),
        ("vetoed", [*named("aaaaaa", sex="f"), Upsert("2", {"name": "aaaaaa", "sex": "m"})], []),
        ("barred", [*named("aaaaaa", "aaaabb", "aaabbb"), Judge(("1", "3"), "different")], []),
        ("outvoted", named(*CLIQUES), ["repair.no_edge_cost=0.5"]),
        ("never-compared", named("aaaaaa", "baaaaa"), []),
        ("scored-too-low", named("aaaaaa", "accccc"), []),
        ("not-found", named("aaaaaa"), []),
    ],
)
def test_each_reason(reason, changes, settings):
    with Resolver(tangle(*settings)) as resolver:
        resolver.load(changes)
        explanation = resolver.explain("1", "2")
    assert explanation.reason == reason
    paths = {"copies": "12", "matched": "12", "linked": "132", "judged-same": "12"}
    assert explanation.path == [f"main:{id}" for id in paths.get(reason, "")]


def test_an_entity_remembers_its_merges_and_splits_with_their_causes_through_a_rebuild(tmp_path):
    with Resolver(tangle(), tmp_path / "state") as resolver:
        resolver.apply(named("aaaaaa", "aabbbb"))
        first, second = (resolver.entity_of(id).id for id in "12")
        resolver.apply([Upsert("3", {"name": "aaaabb"}), Delete("3")])
        third = ({resolver.entity_of(id).id for id in "12"} - {first}).pop()
        history = resolver.history(first)
        assert resolver.history(second) == history
        assert [(e.kind, e.source, e.target, e.change, e.cause.op, e.cause.records) for e in history] == [
            ("split", first, third, 4, "delete", ["main:3"]),
            ("merge", second, first, 3, "insert", ["main:3"]),
        ]
        assert third == second
    rebuild(tmp_path / "state", tangle("match.threshold=0.7"))
    with Resolver(state=tmp_path / "state") as resolver:
        assert resolver.history(first) == history


@pytest.mark.parametrize("given", [("given_name", "surname"), ("email",), ("phone",), ("surname", "born")])
def test_search_finds_a_person_from_a_few_fields_and_inserts_nothing(loaded, given):
    asked = [(id, {name: fields[name] for name in given}) for id, fields, _ in PEOPLE[::40]]
    asked = [
        (id, f) for id, f in asked if sum(map(bool, loaded.engine.prepare.profile(f).values)) == len(given)
    ]
    found = 0
    for id, fields in asked:
        matches = loaded.search(fields)
        assert [match.score for match in matches] == sorted((match.score for match in matches), reverse=True)
        assert all(sum(part.weight for part in match.fields) == match.score for match in matches)
        found += loaded.entity_of(id).id in [match.entity for match in matches[:3]]
    assert found >= 0.95 * len(asked) > 0
    assert loaded.record_count == len(PEOPLE)
    assert loaded.search({"given_name": "Zzyzx", "surname": "Qwxrtplk"}) == []


@pytest.mark.parametrize("small", [0, 100])
def test_search_looks_through_a_small_store_and_asks_the_index_of_a_large_one(monkeypatch, small):
    monkeypatch.setattr(search, "CANDIDATES", 8)
    monkeypatch.setattr(search, "ALL_OF", small)
    config = load_config(ROOT / "tests/support/people.toml", ["blocking.limit=2"])
    with Resolver(config) as resolver:
        crowd = [
            Upsert(f"c{n}", {"surname": f"Name{n}", "born": "1901-02-03", "phone": "020 7946 0999"})
            for n in range(6)
        ]
        resolver.load([*UPSERTS[:50], *crowd])
        for fields in [{"phone": "+44 20 7946 0999"}, {"born": "3 Feb 1901"}]:
            assert sum(hit.size for hit in resolver.search(fields) if hit.record.startswith("main:c")) == 6
        assert resolver.search({"name": "Name3", "phone": "020 7946 0999"})[0].record == "main:c3"
        with pytest.raises(InputError, match="name, born, email"):
            resolver.search({"colour": "red"})


def test_the_queue_holds_a_possible_match_and_a_weak_link_until_they_are_judged():
    chain = ("cccccc", "ccccca", "cccacc", "ccbbcc")
    with Resolver(tangle()) as resolver:
        resolver.load(
            [*named(*chain), Upsert("x", {"name": "aaaaaaaaaa"}), Upsert("y", {"name": "aaaaaabbbb"})]
        )
        items = {item.kind: item for item in resolver.review()}
        assert items["possible-match"].records in [("main:x", "main:y"), ("main:y", "main:x")]
        assert sorted(items["weak-link"].sizes) == [1, 3]
        resolver.apply(Judge(item.records, "different") for item in items.values())
        assert not {frozenset(d.records) for d in resolver.review()} & {
            frozenset(d.records) for d in items.values()
        }


def test_the_queue_is_mostly_mistakes_or_close_calls_and_does_not_depend_on_its_window(monkeypatch):
    truth = {f"main:{id}": entity for id, _, entity in PEOPLE}
    thin = [
        Upsert(u.id, {name: u.fields[name] for name in ("given_name", "surname", "city")}) for u in UPSERTS
    ]
    with Resolver(learn(thin).config) as resolver:
        resolver.load(thin)
        queue = resolver.review(20)
        wrong = [d for d in queue if (truth[d.records[0]] == truth[d.records[1]]) != (d.kind == "weak-link")]
        assert len(wrong) >= 4
        monkeypatch.setattr(review, "WINDOW", 500)
        assert resolver.review(20) == queue
