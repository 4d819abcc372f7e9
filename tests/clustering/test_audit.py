import math

import pytest

from onefold import Resolver, Upsert, learn, load_config, measure
from onefold.clustering.audit import census
from onefold.clustering.evaluation.people import people
from tests.support.histories import tangle

ROWS = list(people(1_500, seed=4))
UPSERTS = [Upsert(id, fields) for id, fields, _ in ROWS]
TRUTH = {f"main:{id}": entity for id, _, entity in ROWS}
BY_HOUSEHOLD = {"fields": {"surname": {"kind": "surname"}, "address": {"kind": "address"}}}


@pytest.fixture(scope="module")
def resolver():
    with Resolver(learn(UPSERTS).config) as resolver:
        resolver.load(UPSERTS)
        yield resolver


@pytest.mark.parametrize("work", [12_000, 1_000])
def test_the_estimates_are_near_the_truth_also_from_a_sample(resolver, monkeypatch, work):
    monkeypatch.setattr(census, "_WORK", work)
    audit, true = resolver.audit(), measure(dict(resolver.memberships()), TRUTH)
    assert (audit.estimated.model, audit.estimated.sampled < 800) == ("own", work == 1_000)
    assert audit.estimated.precision == pytest.approx(true.precision, abs=0.03)
    assert audit.estimated.recall == pytest.approx(true.recall, abs=0.05)
    assert audit.headlines[0].startswith("Estimated precision")
    assert sum(band.entities for band in audit.sizes) == audit.entities == resolver.entity_count
    assert audit.largest[0].label.istitle()  # as it was entered
    assert "onefold audit" not in " ".join(audit.headlines)
    assert audit.largest[0].size == max(golden.size for golden in resolver.goldens())


@pytest.mark.parametrize("is_ruled", [False, True])
def test_settings_that_merge_families_are_named_in_the_first_line(resolver, is_ruled):
    ruled = load_config(resolver.config, ["match.rule=[{equal=['address']}]"])
    with Resolver(ruled if is_ruled else BY_HOUSEHOLD) as merging:
        merging.load(UPSERTS)
        audit, true = merging.audit(), measure(dict(merging.memberships()), TRUTH)
    assert audit.headlines[0].startswith("Related records are being merged")
    assert audit.estimated.precision == pytest.approx(true.precision, abs=0.05)
    assert sum(TRUTH[a] != TRUTH[b] for a, b in (each.records for each in audit.related)) >= 8
    assert (audit.conflicting_entities > 10) == is_ruled  # the other has no field of given names


def test_conflicting_split_and_shared_values_are_listed_as_text():
    fields = {
        "name": {"kind": "person"},
        "vat": {"kind": "identifier", "weight": 0},
        "mail": {"kind": "email", "weight": 0},
    }
    rows = [
        ("Ada Byrne", "A100001"),
        ("Ada Byrne", "B200002"),
        ("Tom Quill", "C300003"),
        ("Una Marsh", "C300003"),
    ]
    with Resolver({"fields": fields}) as resolver:
        resolver.load(
            Upsert(f"<b>{n}", {"name": name, "vat": vat}, entity=f"<script>{name}")
            for n, (name, vat) in enumerate(rows)
        )
        audit = resolver.audit()
    assert [(c.entity, c.field, sorted(c.values)) for c in audit.conflicts] == [
        ("<script>Ada Byrne", "vat", ["a100001", "b200002"])
    ]
    assert [(each.value, each.entities) for each in audit.splits + audit.shared] == [("c300003", 2)] * 2
    assert "<script>Ada Byrne" in str(audit)
    assert "&lt;script&gt;Ada Byrne" in audit.html()
    assert "<script" not in audit.html()


def test_an_empty_store_has_an_audit():
    with Resolver(tangle()) as resolver:
        assert str(resolver.audit()).startswith("There are no records.")


def test_wrong_memberships_have_the_lower_confidence(resolver):
    rows = list(resolver.confidences())
    assert [(record, entity) for record, entity, _ in rows] == list(resolver.memberships())
    found, true = {}, {}
    for record, entity, _ in rows:
        found.setdefault(entity, set()).add(record)
        true.setdefault(TRUTH[record], set()).add(record)
    right = [chance for record, entity, chance in rows if found[entity] == true[TRUTH[record]]]
    wrong = [chance for record, entity, chance in rows if found[entity] != true[TRUTH[record]]]
    assert 0 <= min(wrong) <= math.fsum(wrong) / len(wrong) < 0.95 < math.fsum(right) / len(right) <= 1


def test_each_pair_is_listed_once_as_explain_has_it(resolver):
    pairs = list(resolver.pairs())
    assert len({(pair.left, pair.right) for pair in pairs}) == len(pairs) > 500
    for pair in pairs[::20]:
        why = resolver.explain(pair.left, pair.right)
        assert pair.same_entity == why.same_entity
        assert pair.probability == pytest.approx(why.probability, abs=0.02)
