import pytest

from onefold import Judge, Resolver, StoreError, Upsert, rebuild
from onefold.clustering.check import problems
from onefold.clustering.rebuild import rebuild_into, stored_changes
from tests.support import oracle
from tests.support.histories import history, learned, people_history, survivors, tangle


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("threshold", [0.55, 0.9])
def test_ids_follow_their_records_into_the_new_store(tmp_path, seed, threshold):
    state, changes, config = (
        tmp_path / "state",
        list(history(seed, length=300, records=80)),
        tangle(f"match.threshold={threshold}"),
    )
    with Resolver(tangle(), state) as resolver:
        outcomes = resolver.apply(changes)
        resolver.delete("versioned", version=9)
        before = dict(resolver.memberships())
        merged = [id for id, _ in resolver.engine.directory.redirects.scan() if resolver.entity(id)]
    result = rebuild(state, config)

    with Resolver(state=state) as resolver, Resolver(config) as fresh:
        after = dict(resolver.memberships())
        fresh.load(Upsert(name[5:], fields) for name, fields in sorted(survivors(changes).items()))
        assert oracle.partition(after) == oracle.partition(fresh.memberships())
        assert 0 < result.moved == sum(before[record] != after[record] for record in before)
        for id, members in oracle.clusters(before).items():
            assert members & set(resolver.entity(id).members)
        assert merged
        assert all(map(resolver.entity, merged))
        named = {membership for outcome in outcomes for membership in outcome.memberships}
        for id in set(after.values()) & {id for _, id in named}:
            assert any((record, id) in named for record in resolver.entity(id).members)
        assert not list(problems(resolver.engine.store))
        assert resolver.upsert("versioned", {"name": "aaaaaa"}, version=9) == []
        resolver.load(history(seed + 1))
    assert [path.name for path in tmp_path.iterdir()] == ["state"]


def test_an_interrupted_rebuild_leaves_the_store_as_it_was(tmp_path):
    def interrupted(changes):
        yield next(iter(changes))
        raise KeyboardInterrupt

    state = tmp_path / "state"
    with Resolver(tangle(), state) as resolver:
        resolver.load(history(1))
        before = dict(resolver.memberships())
    with pytest.raises(KeyboardInterrupt):
        rebuild(state, tangle("match.threshold=0.9"), interrupted)
    with Resolver(tangle(), state) as resolver:
        assert dict(resolver.memberships()) == before
    assert rebuild(state, tangle("match.threshold=0.9")).records == len(before)

    state.rename(tmp_path / "state.replaced")
    with pytest.raises(StoreError, match="a rebuild was stopped"):
        Resolver(tangle(), state)


@pytest.mark.parametrize("threshold", [0.2, 0.999])
def test_another_threshold_scores_nothing_again_and_gives_the_graph_that_scoring_would(threshold):
    thin = [Upsert(f"thin{n}", {"given_name": "Ottoline", "surname": "Vane", "sex": "F"}) for n in range(3)]
    changes = [*people_history(1), *thin, Judge(("1", "2"), "same"), Judge(("2", "3"), "different")]
    config = learned(f"match.threshold={threshold}")
    with Resolver(learned()) as old, Resolver(config) as new, Resolver(config) as fresh:
        old.apply(changes)
        rebuild_into(old.engine, new.engine)
        fresh.load(stored_changes(old.engine))
        assert new.tally.comparisons == 0 < fresh.tally.comparisons
        assert oracle.stored_graph(new) == oracle.stored_graph(fresh)
        assert not list(problems(new.engine.store))


def test_a_dry_run_changes_nothing_and_counts_what_the_real_one_does(tmp_path):
    with Resolver(tangle(), tmp_path) as resolver:
        resolver.load(history(3, length=300, records=80))
        before = dict(resolver.memberships())
    dry = rebuild(tmp_path, tangle("match.threshold=0.9"), dry_run=True)
    with Resolver(tangle(), tmp_path) as resolver:
        assert dict(resolver.memberships()) == before
    assert dry == rebuild(tmp_path, tangle("match.threshold=0.9"))
    assert dry.entities == len(set(before.values())) + dry.splits - dry.merges
    assert all(before[record] == move.before for move in dry.examples for record in move.records)
