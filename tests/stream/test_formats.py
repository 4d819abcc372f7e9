import io

import pytest

from onefold import Delete, InputError, Settle, Upsert
from onefold.stream.events.native import decode_change, encode_change
from onefold.stream.files.inputs import Inputs
from onefold.stream.files.memberships import read_memberships, write_memberships

ROWS = [Upsert("007", {"name": "Zoë", "town": "Cork, East"}), Upsert("7", {"name": "Li", "town": "a\nb"})]


def read(tmp_path, content, name="in.csv", **options):
    (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    inputs = Inputs([tmp_path / name], **options)
    inputs.survey()
    return list(inputs)


@pytest.mark.parametrize(
    "content",
    [
        'id,name,town\n007,Zoë,"Cork, East"\n7,Li,"a\nb"\n',
        '\ufeffID,name,town\r\n007,Zoë,"Cork, East"\r\n7,Li,"a\nb"',
        'id;name;town\n007;Zoë;Cork, East\n7;Li;"a\nb"\n',
        'id\tname\ttown\n007\tZoë\tCork, East\n7\tLi\t"a\nb"\n',
        '\n,,\nid, name, town,\n007, Zoë, "Cork, East",\n\n,,,\n7,Li,"a\nb"\n\n',
    ],
)
def test_one_table_as_people_save_it(tmp_path, content):
    assert read(tmp_path, content) == ROWS


def test_sources_row_numbers_and_the_id_column(tmp_path):
    assert read(tmp_path, "name,source\na,crm\nb,\n") == [
        Upsert("1", {"name": "a"}, "crm"),
        Upsert("2", {"name": "b"}),
    ]
    assert read(tmp_path, "Ref No,id\nx,y\n", id_column="ref_no") == [Upsert("x", {"id": "y"})]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("id,name\n1,a\n2,b,c\n", "line 3: the row has 3 cells"),
        ('id,name\n1,"a\nb"\n2\n', "line 4: the row has 1 cells"),
        ("id,name\n1,a\n\n1,b\n", "line 4: the id repeats that of line 2"),
        ("id,name\n,a\n", "line 2: the id is empty"),
        ('id,name\n1,"a\n2,b\n', "line 2: unexpected end of data"),
        ("id,Name,name\n1,a,b\n", "2 columns are named 'name'"),
        ("id,name\n1,Zoë\n".encode("latin-1"), "input.encoding=windows-1252"),
    ],
)
def test_a_bad_table_is_named_with_its_line(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content)


def test_a_bad_event_is_named_with_its_line(tmp_path):
    with pytest.raises(InputError, match='line 3: the change has no "id"'):
        read(tmp_path, '{"op":"settle"}\n\n{"op":"delete"}\n', "in.jsonl")


@pytest.mark.parametrize(
    "change", [Upsert("a:b", {"x": [1, "y"], "z": None}, "crm", 3), Delete("1"), Settle()]
)
def test_events_round_trip(change):
    assert decode_change(*encode_change(change)) == change


def test_tombstones_numeric_ids_and_nested_fields():
    assert decode_change(b"crm:4:2", None) == Delete("4:2", "crm")
    event = b'{"op":"upsert","id":7,"fields":{"home":{"town":"Cork"},"phones":[{"n":"1"},{"n":"2"}]}}'
    assert decode_change(b"7", event) == Upsert("7", {"home.town": "Cork", "phones.n": ["1", "2"]})


def test_ids_stay_text_in_a_spreadsheet_and_come_back_as_they_were(tmp_path):
    ids = ['=HYPERLINK("x")', "+1+1", "@a", "'=x", "'plain", "-5", "a,b"]
    file = io.StringIO()
    write_memberships(file, [(f"main:{id}", "e") for id in ids])
    assert not any(line.lstrip('"')[0] in "=+@" for line in file.getvalue().splitlines())
    (tmp_path / "out.csv").write_text(file.getvalue())
    assert [id for _, id in read_memberships(tmp_path / "out.csv")] == ids
