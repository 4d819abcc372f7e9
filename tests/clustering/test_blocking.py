import pytest

from onefold import Resolver, Upsert, load_config
from onefold.clustering.blocking.keys import KeyMaker, KeyTerm
from onefold.clustering.config.schema import Field
from onefold.clustering.steps import Profile
from tests.support.histories import history, survivors, tangle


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
    assert list(KeyTerm(term, {"name": Field()}, "key")(Profile((value,)))) == parts


def test_keys_are_an_or_of_ands():
    config = load_config({"fields": {"a": {}, "b": {}}, "blocking": {"keys": [["a", "b"], ["prefix(a, 1)"]]}})

    def keys(values):
        return KeyMaker(config)(Profile(values))

    assert len(set(keys(("xy", "z"))) & set(keys(("xy", "z")))) == 2
    assert len(set(keys(("xy", "z"))) & set(keys(("xy", "w")))) == 1
    assert len(keys(("xy", ""))) == 1


def blocks(resolver):
    """The index, by the values of its members, since vertex numbers depend on the history."""
    profiles = resolver.engine.matcher.profiles
    return sorted(
        (key.split("\x1e")[:2], [] if isinstance(block, int) else sorted(profiles[v].values for v in block))
        for key, block in resolver.engine.matcher.index._blocks.scan()
    )


@pytest.mark.parametrize("seed", range(5))
def test_the_index_depends_on_the_live_records_alone(seed):
    config, changes = tangle("blocking.limit=3"), list(history(seed, length=300))
    with Resolver(config) as lived, Resolver(config) as fresh:
        lived.load(changes)
        fresh.load(Upsert(name[5:], fields) for name, fields in sorted(survivors(changes).items()))
        assert blocks(lived) == blocks(fresh)
        assert max(len(members) for _, members in blocks(lived)) <= 3
        assert lived.engine.matcher.index.overflowing() == fresh.engine.matcher.index.overflowing()
        assert any(lived.engine.matcher.index.overflowing().values())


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
        assert resolver.engine.matcher.index.overflowing() == {"town": 1}
