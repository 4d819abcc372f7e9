"""Joining entities, taking a record out, and changing one's mind."""

from datetime import UTC, datetime, timedelta
from itertools import combinations

import networkx
import pytest

from onefold import InputError, Judge, JudgementError, Resolver, Upsert, rebuild
from onefold.clustering.check import problems
from onefold.clustering.records.decisions import id_of
from tests.support.histories import decided_history, history, tangle


def at(day):
    return datetime(2030, 1, 1, tzinfo=UTC) + timedelta(days=day)


@pytest.fixture
def resolver():
    """Two entities, of a0 to a3 and of c0 to c5."""
    with Resolver(tangle()) as resolver:
        resolver.load(
            Upsert(f"{letter}{n}", {"name": letter * 5 + "uvwxyz"[n]})
            for letter, size in (("a", 4), ("c", 6))
            for n in range(size)
        )
        assert sizes(resolver) == [4, 6]
        yield resolver


def sizes(resolver):
    return sorted(golden.size for golden in resolver.goldens())


def test_a_join_takes_all_records_and_withdrawing_it_gives_back_entities_and_ids(resolver):
    before = dict(resolver.memberships())
    resolver.join(before["main:a0"], "c3", by="Ann")
    assert sizes(resolver) == [10]
    (decision,) = resolver.decisions()
    assert (decision.verdict, len(decision.records), decision.by) == ("join", 10, "Ann")
    with pytest.raises(JudgementError, match="was joined to") as refusal:
        resolver.judge("a0", "c1", "clear")
    assert refusal.value.conflicts == [decision.id]
    resolver.withdraw(decision)
    assert dict(resolver.memberships()) == before
    assert not list(resolver.judgements())


@pytest.mark.parametrize("record", ["c0", "c5", "copy"])
def test_taking_out_removes_just_that_record(resolver, record):
    resolver.upsert("copy", {"name": "cccccu"})
    before = dict(resolver.memberships())
    resolver.take_out(record)
    assert (sizes(resolver), resolver.entity_of(record).size) == ([1, 4, 6], 1)
    assert resolver.entity_of("c1").id == before["main:c1"]
    resolver.withdraw(next(resolver.decisions()))
    assert dict(resolver.memberships()) == before


def test_what_cannot_be_corrected(resolver):
    resolver.upsert("alone", {"name": "bbbbbb"})
    for call, message in [
        (lambda: resolver.join("a0", "a1"), "one entity already"),
        (lambda: resolver.join("a0", "nobody"), "no entity or record nobody"),
        (lambda: resolver.take_out("nobody"), "no record main:nobody"),
        (lambda: resolver.take_out("alone"), "is alone"),
        (lambda: resolver.apply([Judge(tuple(map(str, range(201))), "join")]), "at most 200"),
        (lambda: resolver.apply([Judge(("1", "2", "3"), "same")]), "list of two names"),
        (lambda: resolver.apply([Judge((resolver.entity_of("a0").id, "c0"), "join")]), "not entities"),
        (lambda: resolver.judge("1", "2", "same", by="x" * 101), "longer than 100"),
    ]:
        with pytest.raises(InputError, match=message):
            call()


def test_a_contradiction_names_the_earlier_decisions_and_leaves_the_one_it_would_replace(resolver):
    chain = [
        Judge(pair, "same", at(n)).checked()
        for n, pair in enumerate([("a0", "a1"), ("a1", "a2"), ("a0", "a2")])
    ]
    resolver.apply([*chain, Judge(("c0", "c1"), "same")])
    with pytest.raises(JudgementError, match="main:a0 main:a1 same") as refusal:
        resolver.apply([Judge(("a0", "a2"), "different", replaces=id_of(chain[2]))])
    assert refusal.value.conflicts == [id_of(chain[0]), id_of(chain[1])]
    assert [decision.id for decision in resolver.decisions()][:3] == [id_of(judge) for judge in chain[::-1]]


def test_undoing_brings_back_an_earlier_verdict_and_never_removes_another(resolver):
    anns = Judge(("a0", "c0"), "same", at(1), "Ann").checked()
    bobs = Judge(anns.records, "different", at(2), "Bob", replaces=id_of(anns))
    resolver.apply([anns])
    first = list(resolver.decisions())
    resolver.apply([bobs, bobs])
    assert [(each.verdict, each.by) for each in resolver.decisions()] == [("different", "Bob")]
    resolver.apply([Judge(anns.records, "same", at(1), "Ann", replaces=id_of(bobs))])
    assert list(resolver.decisions()) == first

    echo = Judge(anns.records, "same", at(3), "Cy")
    resolver.apply([echo, Judge(anns.records, "clear", replaces=id_of(echo))])
    assert list(resolver.decisions()) == first


def test_the_list_is_filtered_by_name_record_verdict_and_who(resolver):
    resolver.apply([Judge(("a0", "a1"), "different", at(1), "Zoë"), Judge(("c0", "gone"), "same", at(2))])
    page = resolver.engine.questions.decided.page
    assert [each.names for each in page(9, None).decisions] == [["cccccu", None], ["aaaaau", "aaaaav"]]
    for wanted in ("zoe", "AAAAAV", "main:a1 different"):
        assert [each.by for each in page(9, None, wanted).decisions] == ["Zoë"]
    assert page(1, page(1, None).cursor).cursor is None


@pytest.mark.parametrize("seed", range(6))
def test_random_decisions_are_refused_just_when_they_contradict_and_then_hold(seed, tmp_path):
    standing = {}
    with Resolver(tangle(), tmp_path) as resolver:
        resolver.load(history(seed, 40, records=12))
        for change in decided_history(seed, 80):
            if not isinstance(change, Judge):
                resolver.apply([change])
                continue
            wished = {id: judge for id, judge in standing.items() if id != change.replaces}
            said = {(judge.records, judge.verdict) for judge in wished.values()}
            if change.verdict != "clear" and (change.records, change.verdict) not in said:
                wished[id_of(change)] = change
            if is_consistent(wished.values()):
                resolver.apply([change])
                standing = wished
            else:
                with pytest.raises(JudgementError, match="earlier judgements"):
                    resolver.apply([change])
            assert [decision.id for decision in resolver.decisions()] == sorted(standing)
        assert not list(problems(resolver.engine.store))
        before = list(resolver.decisions())
    rebuild(tmp_path, tangle("match.threshold=0.7"))
    with Resolver(state=tmp_path) as resolver:
        assert list(resolver.decisions()) == before
        assert not list(problems(resolver.engine.store))


def is_consistent(judges):
    same = networkx.Graph(
        pair for judge in judges if judge.is_same for pair in combinations(judge.records, 2)
    )
    apart = [
        (judge.records[0], other) for judge in judges if not judge.is_same for other in judge.records[1:]
    ]
    return not any(a in same and b in same and networkx.has_path(same, a, b) for a, b in apart)


def test_a_decision_made_by_a_call_is_dated(resolver):
    before = datetime.now(UTC) - timedelta(seconds=1)
    resolver.join("a0", "c0")
    (decision,) = resolver.decisions()
    assert datetime.fromisoformat(decision["time"]) > before
