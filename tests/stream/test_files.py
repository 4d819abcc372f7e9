"""One table, in each form that people save it in."""

import csv
import gzip
import io
import json
import re
import zipfile
from datetime import date, datetime

import openpyxl
import pandas
import polars
import pyarrow.parquet
import pytest

from onefold import InputError, Upsert, resolve
from onefold.clustering.settings.load import read_config
from onefold.stream.files.inputs import Inputs
from onefold.stream.files.labels import read_labels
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


@pytest.mark.parametrize(
    ("content", "rows"),
    [
        ("name,state\nAnn,ID\nBo,WA\n", [{"name": "Ann", "state": "ID"}, {"name": "Bo", "state": "WA"}]),
        ("a,b\nAnn,ID\n", [{"a": "Ann", "b": "ID"}]),
        ("id,name,\n1,Ann,x\n2,Bo,\n", [{"name": "Ann", "column 3": "x"}, {"name": "Bo"}]),
        (
            "name,town,\nAnn,Ely,x\nBo,ID,y\n",
            [{"name": "Ann", "town": "Ely", "column 3": "x"}, {"name": "Bo", "town": "ID", "column 3": "y"}],
        ),
    ],
)
def test_the_header_is_found(tmp_path, content, rows):
    (tmp_path / "in.csv").write_text(content)
    assert [upsert.fields for upsert in Inputs([tmp_path / "in.csv"])] == rows


@pytest.mark.parametrize("verdicts", [[False, True], [0, 1], [0.0, 1.0]])
def test_labels_in_parquet(tmp_path, verdicts):
    pyarrow.parquet.write_table(
        pyarrow.table({"left": [0, 0], "right": [1, 2], "verdict": verdicts}), tmp_path / "l"
    )
    assert read_labels(tmp_path / "l") == {("main:0", "main:1"): False, ("main:0", "main:2"): True}


@pytest.mark.parametrize("as_int96", [False, True])
def test_times_in_parquet(tmp_path, as_int96):
    fine = pyarrow.array([3_600_000_000_001], pyarrow.timestamp("ns"))
    columns = {
        "at": fine,
        "time": pyarrow.array([3_600_000_000_001], pyarrow.time64("ns")),
        "within": pyarrow.StructArray.from_arrays([fine], ["at"]),
        "until": [datetime(9999, 12, 31)],
        "never": pyarrow.array([2**31 - 1], pyarrow.date32()),
    }
    pyarrow.parquet.write_table(
        pyarrow.table(columns), tmp_path / "in", use_deprecated_int96_timestamps=as_int96, store_schema=False
    )
    at = "1970-01-01T01:00:00"
    assert [upsert.fields for upsert in Inputs([tmp_path / "in"])] == [
        {"at": at, "time": "01:00:00", "within.at": at, "until": "9999-12-31", "never": None}
    ]


def rewritten(path, edit):
    with zipfile.ZipFile(path) as archive:
        members = {name: edit(name, archive.read(name)) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)


def test_a_workbook_is_read_as_it_is_shown(tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "in.xlsx"
    book.active.append(["id", "zip", "ssn", "phone", "address"])
    book.active.append([1, 2134, 1234567, "#REF!", "1 High St_x000D_\nEly"])
    book.active["B2"].number_format, book.active["C2"].number_format = "00000", r"000\-00\-0000"
    book.save(path)
    expected = [
        Upsert("1", {"zip": "02134", "ssn": "001-23-4567", "phone": "", "address": "1 High St\r\nEly"})
    ]
    assert list(Inputs([path])) == expected

    strict = rb"http://purl.oclc.org/ooxml/\1"
    rewritten(
        path,
        lambda _, xml: re.sub(
            rb"http://schemas.openxmlformats.org/(spreadsheetml|officeDocument)/2006", strict, xml
        ),
    )
    assert list(Inputs([path])) == expected

    rewritten(path, lambda name, xml: xml[:-60] if "sheet1" in name else xml)
    with pytest.raises(InputError, match="is damaged"):
        list(Inputs([path]))
