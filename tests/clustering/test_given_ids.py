"""Entity ids that records bring from an earlier system."""

import pytest

from onefold import InputError, Resolver, Upsert, rebuild
from onefold.clustering.check import problems
from tests.support.histories import judged_history, tangle, with_claims

A, B, OTHER, THIRD = ({"name": name} for name in ("aaaaaa", "aaaabb", "cccccc", "dddddd"))


def ids(resolver):
    return [entity for _, entity in resolver.memberships()]


def test_two_that_prove_to_be_one_redirect_and_come_back_when_they_part(tmp_path):
    with Resolver(tangle(), tmp_path) as resolver:
        outcomes = resolver.apply(
            [Upsert("1", A, entity="C-1"), Upsert("2", B, entity="客户/2"), Upsert("3", A)]
        )
        assert [outcome.memberships for outcome in outcomes] == [[(f"main:{n}", "C-1")] for n in "123"]
        assert resolver.entity("客户/2").id == "C-1"
    rebuild(tmp_path, tangle("match.threshold=0.95"))
    with Resolver(state=tmp_path) as resolver:
        assert ids(resolver) == ["C-1", "客户/2", "C-1"]


def test_one_that_was_two_goes_with_most_of_its_records():
    with Resolver(tangle()) as resolver:
        resolver.apply([Upsert("1", OTHER, entity="7"), Upsert("2", A, entity="7")])
        assert [id == "7" for id in ids(resolver)] == [True, False]
        resolver.apply([Upsert("3", B, entity="7")])
        assert [id == "7" for id in ids(resolver)] == [False, True, True]
        assert not list(problems(resolver.engine.store))


def test_it_replaces_one_of_ours_which_then_redirects_and_it_wins_a_merge():
    with Resolver(tangle()) as resolver:
        resolver.apply([Upsert("1", OTHER), Upsert("2", A), Upsert("3", A)])
        ours = resolver.entity_of("1").id
        resolver.apply([Upsert("1", OTHER, entity="X")])
        assert resolver.entity(ours).id == "X"
        assert resolver.apply([Upsert("1", OTHER, entity="X")]) == []
        resolver.upsert("1", B)
        assert ids(resolver) == ["X"] * 3


def test_our_own_export_can_begin_another_store():
    upserts = [Upsert(str(number), fields) for number, fields in enumerate((A, OTHER, B, THIRD))]
    with Resolver(tangle()) as first, Resolver(tangle()) as second:
        first.apply(upserts)
        exported = ids(first)[::-1]  # so that each id is one that the second would give to another record
        second.apply(
            Upsert(u.id, {"name": u.id * 6}, entity=id) for u, id in zip(upserts[:3], exported, strict=False)
        )
        assert ids(second) == exported[:3]
        assert not list(problems(second.engine.store))


@pytest.mark.parametrize("id", ["", "a\tb", "x" * 65, 7])
def test_a_bad_one_is_refused(id):
    with Resolver(tangle()) as resolver, pytest.raises(InputError, match="entity id"):
        resolver.apply([Upsert("1", A, entity=id)])


@pytest.mark.parametrize("seed", range(8))
def test_any_history_gives_the_same_ids_in_any_batches(seed):
    changes, rejected = judged_history(seed, 200, 50, letters="abcde", share=0.05)
    changes = with_claims((change for at, change in enumerate(changes) if at not in rejected), seed)
    with Resolver(tangle()) as singly, Resolver(tangle()) as batched:
        told, live = {}, set()
        for change in changes:
            for outcome in singly.apply([change]):
                told |= outcome.memberships
                live = (live | {*outcome.changed}) - {*outcome.emptied, *dict(outcome.merged)}
        batched.apply(changes)
        assert (
            {r: id for r, id in told.items() if id}
            == dict(singly.memberships())
            == dict(batched.memberships())
        )
        assert live == set(ids(singly))
        assert not [*problems(singly.engine.store), *problems(batched.engine.store)]
