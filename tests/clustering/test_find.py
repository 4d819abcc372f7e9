"""One box finds anyone, and the index behind it stays level with the records."""

import pytest

from onefold import Delete, InputError, Resolver, Upsert, learn, rebuild
from onefold.clustering.check import problems
from onefold.clustering.evaluation.people import people
from onefold.clustering.queries import find
from onefold.clustering.search import index
from tests.support.histories import judged_history, learned, tangle
from tests.support.text_index import still_has

ADA = {
    "given_name": "Adaeze", "surname": "O'Byrnwick", "born": "14 March 1985", "phone": "020 7946 0958",
    "email": "adaobyrnwick85@example.org", "address": "12 Quill Lane", "city": "Leeds", "order": 70211,
}  # fmt: skip
OTHERS = {
    "near": {"given_name": "Tom", "surname": "Obyrnwicke", "born": "1970-01-12", "address": "7 Quill Lane"},
    "accents": {"given_name": "Zoë", "surname": "Ångströmsdóttir"},
    "cyrillic": {"given_name": "Ольга", "surname": "Щербакова"},
    "han": {"given_name": "小明", "surname": "欧阳", "tags": ["violinist", None]},
    "long": {"note": "lorem " * 5_000, "surname": "Afterthought"},
}
CROWD = [Upsert(id, fields) for id, fields, _ in people(300, seed=2)]


@pytest.fixture(scope="module")
def resolver():
    with Resolver(learned()) as resolver:
        resolver.load([*CROWD, Upsert("A-17", ADA, "crm"), *(Upsert(*each) for each in OTHERS.items())])
        yield resolver


@pytest.mark.parametrize(
    ("text", "record", "matched", "exact"),
    [
        ("adaeze o'byrnwick", "crm:A-17", ["given_name", "surname"], True),
        ("OBYRNWICK, Adaeze", "crm:A-17", ["given_name", "surname"], True),
        ("O’Byrnwick", "crm:A-17", ["surname", "email"], True),
        ("adaeze obyrwnick", "crm:A-17", ["given_name", "surname"], False),
        ("adae obyr", "crm:A-17", ["given_name", "surname"], False),
        ("12 quill lane", "crm:A-17", ["address"], True),
        ("ADAobyrnwick85@example.org", "crm:A-17", ["email"], True),
        ("adaobyrnwik85@example.org", "crm:A-17", ["email"], False),
        ("adaobyrnwick85example.org", "crm:A-17", ["email"], True),
        ("wick85@", "crm:A-17", ["email"], False),
        ("+44 (0)20 7946-0958", "crm:A-17", ["phone"], True),
        ("460958", "crm:A-17", ["phone"], False),
        ("1985-03-14", "crm:A-17", ["born"], True),
        ("12 quill ln", "crm:A-17", ["address"], False),
        ("quilllane leeds", "crm:A-17", ["address", "city"], False),
        ("o byrnwick", "crm:A-17", ["surname", "email"], False),
        ("70211", "crm:A-17", ["order"], True),
        (" crm:A-17 ", "crm:A-17", [], True),
        ("A-17", "crm:A-17", [], True),
        ("zoe angstromsdottir", "main:accents", ["given_name", "surname"], True),
        ("щербакова", "main:cyrillic", ["surname"], True),
        ("olga shcherbakova", "main:cyrillic", ["given_name", "surname"], True),
        ("欧阳小明", "main:han", ["given_name", "surname"], True),
        ("violinist", "main:han", ["tags"], True),
        ("afterthought", "main:long", ["surname"], True),
    ],
)
def test_what_finds_a_record_first(resolver, text, record, matched, exact):
    first = resolver.find(text).matches[0]
    assert (first.record, set(first.matched), first.exact) == (record, set(matched), exact)
    assert first.entity == resolver.entity_of(record).id


@pytest.mark.parametrize(
    "text", ["qzqzqz", "adaeze qzqzqz", "*", '" OR text:[* TO *]', ".*", "\\", "😀", "x" * 900]
)
def test_what_finds_nothing(resolver, text):
    assert resolver.find(text) == {"matches": [], "total": 0, "more": False, "cursor": None}


def test_what_is_refused(resolver):
    for text, cursor in [(" ", None), ("a " * 21, None), ("ada", "nonsense")]:
        with pytest.raises(InputError):
            resolver.find(text, cursor=cursor)


def test_an_entity_has_its_name_as_it_was_entered(resolver):
    assert [match.name for match in resolver.find("obyrnwick").matches] == [
        "Adaeze O'Byrnwick",
        "Tom Obyrnwicke",
    ]


def test_a_whole_name_in_one_column_and_a_table_with_no_names():
    names = [Upsert(u.id, {"name": f"{u.fields['given_name']} {u.fields['surname']}"}) for u in CROWD]
    with Resolver(learn(names).config) as resolver:
        resolver.load([*names, Upsert("x", {"name": "Dr Ada de Quill"})])
        assert resolver.find("quill").matches[0].name == "Dr Ada de Quill"
        resolver.load(
            [Upsert("y", {"name": "Dr Ada de Quill", "note": "twice"}), Upsert("z", {"name": "A de Quill"})]
        )
        resolver.judge("x", "z", "same")
        assert resolver.find("quill").matches[0].name == "Dr Ada de Quill"
    book = {"author": {"kind": "person", "role": "shared"}, "shelf": {}, "title": {"role": "individual"}}
    with Resolver({"fields": book, "match": {"threshold": 0.8}}) as resolver:
        resolver.upsert("1", {"author": "Ada Byrne", "shelf": "7", "title": "Oak desks"})
        assert resolver.find("byrne").matches[0].name == "Oak desks"
    with Resolver({"fields": {"title": {}}, "match": {"threshold": 0.8}}) as resolver:
        resolver.upsert("1", {"sku": "7", "title": "Oak desk"})
        assert resolver.find("desk").matches[0].name == "Oak desk"


def test_pages_hold_each_entity_once_and_the_count_says_when_it_is_short(resolver, monkeypatch):
    holding = {resolver.entity_of(u.id).id for u in CROWD if "example.com" in u.fields["email"].lower()}
    pages = [resolver.find("example com", 7)]
    while pages[-1].cursor:
        pages.append(resolver.find("example com", 7, pages[-1].cursor))
    found = [match for page in pages for match in page.matches]
    assert len(found) == len({match.entity for match in found}) == pages[0].total > 30
    assert [match.exact for match in found] == sorted((match.exact for match in found), reverse=True)
    assert {match.entity for match in found if match.exact} == holding
    monkeypatch.setattr(find, "LOOKED_AT", 20)
    assert (pages[0].more, resolver.find("example com").more) == (False, True)


def test_an_id_finds_its_entity_after_a_merge_too():
    with Resolver(tangle()) as resolver:
        resolver.apply([Upsert("1", {"name": "aaaaaa"}), Upsert("2", {"name": "cccccc"})])
        ids = [resolver.entity_of(record).id for record in "12"]
        resolver.judge("1", "2", "same")
        for id in ids:
            assert [match.entity for match in resolver.find(id).matches] == [resolver.entity_of("1").id]


@pytest.mark.parametrize("seed", range(3))
def test_it_follows_each_change_through_restarts_a_failed_call_and_a_rebuild(seed, tmp_path):
    changes, rejected = judged_history(seed)
    changes = [change for at, change in enumerate(changes) if at not in rejected]
    for start in range(0, len(changes), 30):
        with Resolver(tangle(), tmp_path) as resolver:
            resolver.apply([*changes[start : start + 30], Upsert("own", {"name": f"only{start}x"})])
            assert [match.record for match in resolver.find(f"only{start}x").matches] == ["main:own"]
            assert not any(match.exact for match in resolver.find(f"only{start - 30}x").matches)
            assert not list(problems(resolver.engine.store))
    with Resolver(state=tmp_path) as resolver:
        list(resolver.engine.advance([resolver.engine.prepare(Upsert("lost", {"name": "uncommitted"}))]))
        resolver.engine.store.forget()
        assert not resolver.find("uncommitted").matches
    rebuild(tmp_path, tangle("match.threshold=0.7"))
    with Resolver(state=tmp_path) as resolver:
        assert not list(problems(resolver.engine.store))


@pytest.mark.parametrize("seed", range(3))
def test_it_is_made_again_page_by_page_among_changes_and_restarts(seed, tmp_path, monkeypatch):
    changes, rejected = judged_history(seed, length=200)
    changes = [change for at, change in enumerate(changes) if at not in rejected]
    with Resolver(tangle(), tmp_path) as resolver:
        resolver.apply(changes[:100])
        resolver.compact()
    whole = index.TextIndex.keep_up
    monkeypatch.setattr(index, "_PAGE", 1)
    monkeypatch.setattr(index.TextIndex, "keep_up", lambda text: whole(text, pages=1))
    for start in range(100, 160, 20):
        with Resolver(state=tmp_path) as resolver:
            for at in range(start, start + 20, 10):
                resolver.apply(changes[at : at + 10])
    assert int(next(tmp_path.rglob("FILLING")).read_text()) > 1
    with Resolver(state=tmp_path) as resolver:
        assert not list(problems(resolver.engine.store))


def test_erasing_takes_deleted_words_out_of_its_files_and_goes_on_after_a_restart(tmp_path, monkeypatch):
    monkeypatch.setattr(index, "_PAGE", 50)
    with Resolver(learned(), tmp_path) as resolver:
        resolver.load([*CROWD, Upsert("secret", {"surname": "Jkypfbg"})])
        assert resolver.find("jkypfbg").total == 1
        resolver.apply([Delete("secret")])
        assert resolver.find("jkypfbg").total == 0
        for before in [0] * 10 + [float("inf")] * 2:
            resolver.engine.view.text.erase(before)
    assert still_has(tmp_path, "jkypfbg")
    with Resolver(state=tmp_path) as resolver:
        resolver.engine.view.text.keep_up()
        for _ in range(10):
            resolver.engine.view.text.erase(0)
        assert not still_has(tmp_path, "jkypfbg")
        assert not list(problems(resolver.engine.store))


def test_of_two_that_are_as_near_the_one_whose_email_holds_the_text_is_first():
    emails = {"a": "bill@work.example", "b": "wobrien@example.com", "c": "will@home.example"}
    with Resolver(learned()) as resolver:
        resolver.load(
            Upsert(id, {"given_name": given, "surname": "O'Brien", "email": email})
            for (id, email), given in zip(emails.items(), ("Bill", "Wanda", "Hugh"), strict=True)
        )
        first, second, _ = resolver.find("brien@exa").matches
        assert (first.record, first["rank"] > second["rank"]) == ("main:b", True)
