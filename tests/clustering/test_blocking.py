import pytest

from onefold import Resolver, Upsert, load_config
from onefold.clustering.blocking.index import members_of
from onefold.clustering.blocking.keys import KeyMaker
from onefold.clustering.blocking.terms import KeyTerm
from onefold.clustering.config.schema import Field
from onefold.clustering.kernels.arrays import plain
from onefold.clustering.matching.scorers import make_scorer
from tests.support.histories import history, overflowing, survivors, tangle


@pytest.mark.parametrize(
    ("term", "value", "parts"),
    [
        ("name", "ann lee", ["ann lee"]),
        ("name", "", []),
        ("name", "a\x1fb", ["a", "b"]),
        ("prefix(name, 3)", "annabel", ["ann"]),
        ("suffix(name,2)", "annabel", ["el"]),
        ("substring(name, 2, 3)", "annabel", ["nna"]),
        ("words(name)", "lee ann lee", ["lee", "ann"]),
        ("sorted(name)", "lee ann", ["ann lee"]),
        ("bigrams(name, 3)", "annabel", ["an", "nn", "na"]),
        ("trigrams(name, 9)", "anna", ["ann", "nna"]),
        ("soundex(name)", "robert 青松", ["R163 qingsong"]),
        ("nysiis(name)", "knight", ["NAGT"]),
        ("double-metaphone(name)", "smith", ["SM0", "XMT"]),
        ("metaphone(name)", "黄剑华", ["huangjianhua"]),
        ("year(name)", "19850314", ["1985"]),
        ("month(name)", "19850314", ["03"]),
        ("day(name)", "1985", []),
    ],
)
def test_transforms(term, value, parts):
    assert list(KeyTerm(term, {"name": Field()}, "key").parts(value)) == parts
    own, whole = (
        keys_under({"fields": {"name": {"kind": "verbatim"}}, "blocking": {"keys": [[text]]}})
        for text in (term, "name")
    )
    assert own((value,)) == [key for part in parts for key in whole((part,))]


def keys_under(settings):
    config = load_config(settings)
    layout = make_scorer(config).layout
    keys = KeyMaker(config, layout)
    return lambda values: keys(layout.pack([values])[0])


def test_keys_are_an_or_of_ands():
    keys = keys_under({"fields": {"a": {}, "b": {}}, "blocking": {"keys": [["a", "b"], ["prefix(a, 1)"]]}})
    assert len(set(keys(("xy", "z"))) & set(keys(("xy", "z")))) == 2
    assert len(set(keys(("xy", "z"))) & set(keys(("xy", "w")))) == 1
    assert len(keys(("xy", ""))) == 1


def blocks(resolver):
    """The index, by the values of its members, since vertex numbers depend on the history."""
    holdings = resolver.engine.matcher.holdings
    index = plain(holdings.index)

    def members(slot):
        is_whole = index.blocks.rows[slot].count <= index.limit
        numbers = [index.profiles.rows[held].key for held in members_of(index, slot)] if is_whole else []
        return sorted(holdings.profiles[number].values for number in numbers)

    return sorted((block.count, members(slot)) for slot, block in enumerate(index.blocks.rows) if block.key)


@pytest.mark.parametrize("seed", range(5))
def test_the_index_depends_on_the_live_records_alone(seed):
    config, changes = tangle("blocking.limit=3"), list(history(seed, length=300))
    with Resolver(config) as lived, Resolver(config) as fresh:
        lived.load(changes)
        fresh.load(Upsert(name[5:], fields) for name, fields in sorted(survivors(changes).items()))
        assert blocks(lived) == blocks(fresh)
        assert max(len(members) for _, members in blocks(lived)) <= 3
        assert overflowing(lived) == overflowing(fresh)
        assert any(overflowing(lived).values())


def test_a_divided_block_caps_comparisons_and_still_finds_pairs():
    config = load_config(
        {
            "fields": {"town": {}, "code": {"kind": "code", "compare": "exact"}, "note": {"weight": 0}},
            "blocking": {"keys": [["town"]], "divide_by": ["code"], "limit": 10},
        }
    )
    with Resolver(config) as resolver:
        resolver.load(
            Upsert(str(n), {"town": "Cork", "code": f"c{n % 500}", "note": n}) for n in range(1_000)
        )
        assert resolver.entity_count == 500
        assert resolver.tally.comparisons < 700
        assert overflowing(resolver) == {"town": 1}
