"""One table, in each form that people save it in."""

import csv
import gzip
import io
import json
from datetime import date

import openpyxl
import pandas
import polars
import pytest

from clustering.config.load import read_config
from onefold import InputError, resolve
from stream.formats.files import Inputs
from tests.support.cli import onefold

HEADER = ["id", "name", "born", "zip"]
ROWS = [
    ["007", "Zoë Müller", "1985-03-14", "2134"],
    ["7", "Zoe Muller", "1985-03-14", "2134"],
    ["8", "Li, Na", "1990-01-02", ""],
]
TYPED = [[id, name, date.fromisoformat(born), float(zip) if zip else None] for id, name, born, zip in ROWS]


def delimited(rows, delimiter=","):
    csv.writer(file := io.StringIO(), delimiter=delimiter).writerows(rows)
    return file.getvalue()


def workbook(*sheets):
    book = openpyxl.Workbook()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


def parquet():
    polars.DataFrame(TYPED, HEADER, orient="row").write_parquet(file := io.BytesIO())
    return file.getvalue()


CLEAN = delimited([HEADER, *ROWS])
FORMS = {
    "semicolons": delimited([HEADER, *ROWS], ";").encode(),
    "unicode text": delimited([HEADER, *ROWS], "\t").encode("utf-16"),
    "big-endian": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "old line ends": CLEAN.replace("\r\n", "\r").encode(),
    "title": f"Customers, as of May\n\n{CLEAN}".encode(),
    "padded title": f"Customers,,,\nExported,today,,\n,,,\n{CLEAN}".encode(),
    "group header": f"Key,Person,,Place\n{CLEAN}".encode(),
    "sep line": ("sep=;\n" + delimited([HEADER, *ROWS], ";")).encode(),
    "joined": delimited([HEADER, ROWS[0], HEADER, *ROWS[1:]]).encode(),
    "gzip": gzip.compress(CLEAN.encode()),
    "xlsx": workbook([["Customers"], [], HEADER, *TYPED]),
    "parquet": parquet(),
    "json lines": "\n".join(json.dumps(dict(zip(HEADER, row, strict=True))) for row in ROWS).encode(),
}


def read(tmp_path, content, *settings):
    (tmp_path / "table").write_bytes(content)
    upserts = Inputs([tmp_path / "table"], config=read_config({}, settings))
    return [[upsert.id, *(str(value or "") for value in upsert.fields.values())] for upsert in upserts]


@pytest.mark.parametrize("form", FORMS)
def test_each_form_reads_as_the_clean_file(tmp_path, form):
    assert read(tmp_path, FORMS[form]) == ROWS


@pytest.mark.parametrize(
    ("content", "message", "fix"),
    [
        (CLEAN.encode("cp1252"), "input.encoding=windows-1252", "input.encoding=windows-1252"),
        (CLEAN.encode("utf-16-le"), "input.encoding", "input.encoding=utf-16le"),
        (workbook([["notes"]], [HEADER, *TYPED]), "has the sheets Sheet1, Sheet2", "input.sheet=Sheet2"),
    ],
    ids=["code page", "no byte order mark", "two sheets"],
)
def test_what_is_ambiguous_is_named_with_its_fix(tmp_path, content, message, fix):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content)
    assert read(tmp_path, content, fix) == ROWS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (FORMS["gzip"][:-12], "incomplete gzip"),
        (FORMS["xlsx"][:200], "not a workbook"),
        (FORMS["parquet"][:-20], "not Parquet"),
        (b'[{"id": 1}]', "JSON array"),
        (b"id,name\n1," + b"x" * 2_000_000, "line 2: longer than"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_damaged_file_is_named(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content)


def test_a_table_of_one_column_keeps_its_commas(tmp_path):
    assert read(tmp_path, b"name\nLi, Na\nAnn\nBo\n") == [["1", "Li, Na"], ["2", "Ann"], ["3", "Bo"]]


def test_standard_input(tmp_path):
    (tmp_path / "in.csv").write_text(CLEAN)
    assert onefold("run", "-", input=CLEAN) == onefold("run", tmp_path / "in.csv")


@pytest.mark.parametrize("library", [pandas, polars])
def test_a_frame_goes_in_and_memberships_come_out(library):
    columns = dict(zip(HEADER, map(list, zip(*TYPED, strict=True)), strict=True))
    result = resolve(library.DataFrame(columns | {"id": [30, 10, 20]}))
    assert isinstance(result, library.DataFrame)
    assert (list(result.columns), list(result["id"])) == (["id", "entity"], [30, 10, 20])
    first, second, third = result["entity"]
    assert first == second != third
    with pytest.raises(InputError, match="row 2: the id repeats that of row 0"):
        resolve(library.DataFrame(columns | {"id": [1, 2, 1]}))


def test_a_kind_that_is_set_for_a_frame_leaves_the_rest_to_learn():
    family = {
        "first_name": ["Ann", "Robert", "Ann"],
        "last_name": ["Lisle"] * 3,
        "phone": ["01632 960001"] * 3,
    }
    ann, robert, again = resolve(pandas.DataFrame(family), {"fields": {"phone": {"kind": "phone"}}})["entity"]
    assert ann == again != robert
