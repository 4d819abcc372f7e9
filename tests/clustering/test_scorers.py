import random
from itertools import combinations, permutations, product

import pytest

from onefold import Delete, Resolver, Upsert, learn, load_config
from onefold.clustering.edges import BARRED, NO_EDGE, REPELS
from onefold.clustering.evaluation.people import people
from onefold.clustering.matching.evidence import paired
from onefold.clustering.matching.ranks import rank_weights
from tests.support import oracle
from tests.support.broker import ROOT
from tests.support.drawn import Drawn
from tests.support.histories import history, survivors, tangle

PEOPLE = [Upsert(id, fields) for id, fields, _ in people(400, seed=3, duplicates=0.6)]


@pytest.fixture(scope="module")
def learned():
    return learn(PEOPLE).config


@pytest.fixture(params=["learned", "weighted"])
def config(request, learned):
    if request.param == "learned":
        return learned
    return load_config(ROOT / "examples/customers.toml", ["fields.name.columns=['given_name', 'surname']"])


def test_a_score_is_the_sum_of_its_explanation_in_either_order(config):
    with Resolver(config) as resolver:
        scorer = resolver.engine.scorer
        profiles = [resolver.engine.prepare.profile(person.fields).values for person in PEOPLE]
        places = list(product(range(len(profiles)), repeat=2))
        units, pairs = paired(scorer.layout.pack(profiles), *map(list, zip(*places, strict=True)))
        scorer.find_edges(units, units, pairs)
        edges = {
            pair: edge for pair, edge in zip(places, pairs["edge"].tolist(), strict=True) if edge != NO_EDGE
        }
        least_match = scorer.affinities(0).least_match
        assert len(edges) > 2 * len(profiles)
        for (a, b), score in edges.items():
            assert edges[b, a] == score
            explanation = resolver.engine.scorer.explain(profiles[a], profiles[b])
            assert sum(part.weight for part in explanation.parts) == explanation.score
            if score in (BARRED, REPELS):
                assert explanation.verdict == "vetoed" or explanation.relation
            else:
                assert explanation.score == resolver.engine.scorer.score(score, 0)
                assert explanation.verdict == ("match" if score >= least_match else "possible")


def test_a_learned_model_leaves_no_residue_and_ignores_batches(learned):
    rng = random.Random(0)
    changes = [
        Upsert(str(rng.randrange(200)), rng.choice(PEOPLE).fields)
        if rng.random() < 0.8
        else Delete(str(rng.randrange(200)))
        for _ in range(800)
    ]
    with Resolver(learned) as whole, Resolver(learned) as singly, Resolver(learned) as fresh:
        assert whole.apply(changes) == [outcome for change in changes for outcome in singly.apply([change])]
        fresh.load(Upsert(name[5:], fields) for name, fields in sorted(survivors(changes).items()))
        assert oracle.stored_graph(whole) == oracle.stored_graph(fresh) != {}


def test_a_rare_value_is_better_evidence_than_a_common_one(learned):
    def weight(city):
        return next(
            part.weight
            for part in resolver.compare({"city": city}, {"city": city}).parts
            if part.field == "city"
        )

    with Resolver(learned) as resolver:
        assert weight("Ullapool") > weight("London") > 0


def test_the_prior_falls_as_the_data_doubles_and_weak_entities_are_repaired(learned):
    a, b = ({"given_name": "Ottoline", "surname": "Vane", "city": city} for city in ("Bath", "Ely"))
    with Resolver(learned) as resolver:
        score = resolver.compare(a, b).score
    threshold = 1 / (1 + 2 ** -(score / 100 - 0.1))
    with Resolver(load_config(learned, [f"match.threshold={threshold}", "model.records=10"])) as resolver:
        resolver.load([Upsert("a", a), Upsert("b", b), *PEOPLE[:17]])
        assert resolver.entity_of("a").size == 2
        resolver.load(PEOPLE[17:18])
        assert resolver.entity_of("a").size == 1
        resolver.load([*(Delete(person.id) for person in PEOPLE[:18]), Upsert("b", b | {"note": 1})])
        assert resolver.entity_of("a").size == 1  # it does not rise again


def test_growth_weakens_what_strangers_could_share_and_not_what_only_relatives_could(learned):
    name = {"given_name": "Ottoline", "surname": "Vane"}
    home = name | {"address": "7 Gasworks Parade", "postcode": "E9 5QZ", "phone": "020 7946 0018"}
    with Resolver(learned) as resolver:

        def lost(fields):
            profile, explain = resolver.engine.prepare.profile(fields).values, resolver.engine.scorer.explain
            return explain(profile, profile).score - explain(profile, profile, 6).score

        assert lost(name) > 450
        assert lost(home) < 10


def test_rank_weights():
    assert rank_weights([[1], [2, 3], [3, 3, 4]]) == pytest.approx([11 / 18, 5 / 18, 2 / 18])
    assert rank_weights([[1], [1], [2]]) == pytest.approx([3 / 7, 3 / 7, 1 / 7])


# Li, Bao and Shi (2007), table 2.
LI = [
    dict(zip(("姓名", "出生日期", "工作单位", "住址"), row.split(), strict=True))
    for row in (
        "黄建华 1976-04-07 浙江大学 东吴路18号",
        "刘胜利 1981-11-04 浙江百利达有限公司 秧田路136号",
        "黄剑华 1976-04-07 浙大 东吴路18号",
        "吴宏明 1964-08-09 浙江第一医院 中山路5号",
        "杨小兵 19791208 浙江圣达有限公司 解放路67号",
        "胡宏明 19640809 浙江第一医院 中山路5号",
    )
]


@pytest.mark.parametrize("ranked", [True, False])
def test_the_two_duplicate_pairs_of_li_bao_and_shi(ranked):
    rows = [Upsert(str(number), row) for number, row in enumerate(LI)]
    fields = {name: {"compare": "chinese", "ranks": [rank]} for rank, name in enumerate(LI[0], start=1)}
    fields["出生日期"] = {"kind": "date", "ranks": [2]}
    with Resolver(
        load_config({"fields": fields, "match": {"threshold": 0.8}}) if ranked else learn(rows).config
    ) as resolver:
        resolver.load(rows)
        assert [resolver.entity_of(id).members for id in "03"] == [["main:0", "main:2"], ["main:3", "main:5"]]
        assert resolver.entity_count == 4


METHODS = ["greedy", "center", "merge-center", "star"]


@pytest.mark.parametrize("method", METHODS)
def test_no_entity_has_two_records_of_a_clean_source_in_any_order(method):
    edges, sources = (
        {"ax": 0.95, "ay": 0.94, "bx": 0.93, "by": 0.01},
        {"a": "1", "b": "1", "x": "2", "y": "2"},
    )
    for order in permutations("abxy"):
        groups = Drawn(edges, sources, method=method).put(order).groups().split()
        assert all(sources[p] != sources[q] for group in groups for p, q in combinations(group, 2))
        assert len(groups) < 4


@pytest.mark.parametrize("method", ["greedy", "center"])
def test_a_better_match_that_arrives_later_displaces_the_earlier_one(method):
    drawn = Drawn({"ax": 0.8, "bx": 0.9, "by": 0.85}, {"a": "1", "b": "1", "x": "2", "y": "2"}, method=method)
    assert drawn.put("axy").groups() == "ax y"
    assert drawn.put("b").groups() == "a bx y"


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("seed", range(3))
def test_clean_sources_hold_through_random_histories(method, seed):
    with Resolver(
        tangle(f"repair.method={method}", "sources.a.clean=true", "sources.b.clean=true")
    ) as resolver:
        for change in history(seed, length=200, records=15, sources=("a", "b", "dirty")):
            resolver.apply([change])
            for group in oracle.partition(resolver.memberships()):
                assert all(sum(record.startswith(source) for record in group) <= 1 for source in ("a:", "b:"))
        assert resolver.entity_count < resolver.record_count
