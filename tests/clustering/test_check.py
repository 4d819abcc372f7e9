import pytest

from clustering.check import problems
from onefold import Resolver
from tests.support.histories import history, tangle


@pytest.fixture
def resolver():
    with Resolver(tangle("blocking.limit=5", "repair.max_work=20")) as resolver:
        resolver.apply(history(seed=2, length=300, records=60))
        yield resolver


def test_a_store_is_sound_after_any_history(resolver):
    assert resolver.repairer.directory.deferred_count
    assert list(problems(resolver.store)) == []


@pytest.mark.parametrize("prefix", [b"r", b"d", b"p", b"b", b"v", b"c", b"q"])
def test_a_row_that_is_lost_from_any_table_is_found(resolver, prefix):
    key, _ = next(resolver.store.rows(prefix))
    resolver.store.commit([(key, None)])
    resolver.store.forget()
    assert list(problems(resolver.store))
