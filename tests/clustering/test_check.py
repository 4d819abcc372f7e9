import pytest

from onefold import Resolver
from onefold.clustering.check import problems
from tests.support.histories import history, tangle


@pytest.fixture
def resolver():
    with Resolver(tangle("blocking.limit=5", "repair.max_work=20")) as resolver:
        resolver.apply(history(seed=2, length=300, records=60))
        yield resolver


def test_a_store_is_sound_after_any_history(resolver):
    assert resolver.engine.directory.deferred_count
    assert list(problems(resolver.engine.store)) == []


@pytest.mark.parametrize("prefix", [b"r", b"d", b"p", b"v", b"c", b"q"])
def test_a_row_that_is_lost_from_any_table_is_found(resolver, prefix):
    key, _ = next(resolver.engine.store.rows(prefix))
    resolver.engine.store.commit([(key, None)])
    resolver.engine.store.forget()
    assert list(problems(resolver.engine.store))
