"""No command removes or overwrites what the user has, and what it says is stored is stored."""

import csv
import io
import re
import shutil

import pytest

from onefold import InputError, Judge, Resolver, Upsert
from onefold.stream.files.inputs import Inputs
from onefold.stream.files.memberships import from_cell, replacing, write_table
from tests.support.cli import onefold
from tests.support.histories import TANGLE, tangle

pytestmark = pytest.mark.slow

A = {"name": "aaaaaa"}


def test_a_rebuild_leaves_other_files_alone(tmp_path):
    state = tmp_path / "s"
    with Resolver(tangle(), state) as resolver:
        resolver.upsert("1", A)
    own = [state / "notes/a.txt", tmp_path / "s.rebuilding/a.txt", tmp_path / "s.replaced/a.txt"]
    for path in own:
        path.parent.mkdir()
        path.write_text("mine")
    (state / "new.toml").write_text(TANGLE.read_text().replace("0.65", "0.9"))
    onefold("rebuild", "--state", state, "--config", state / "new.toml")
    assert all(path.exists() for path in [*own, state / "new.toml"])
    with Resolver(state=state) as resolver:
        assert (resolver.config.match.threshold, resolver.record_count) == (0.9, 1)


def test_an_output_is_never_the_configuration_or_its_model(tmp_path):
    (tmp_path / "in.csv").write_text("id,name\n1,aaaaaa\n")
    shutil.copy(TANGLE, tmp_path / "c.toml")
    onefold("init", "in.csv", "-o", "l.toml", cwd=tmp_path)
    for command in ("run in.csv --config c.toml -o c.toml", "export --config l.toml -o l.model.json"):
        assert "is also an input" in onefold(*command.split(), cwd=tmp_path, fails=True)
    assert (tmp_path / "c.toml").read_text() == TANGLE.read_text()
    with (tmp_path / "in.csv").open() as piped:
        assert "is also an input" in onefold(
            "run", "-", "-o", "in.csv", cwd=tmp_path, stdin=piped, fails=True
        )


def test_a_numbered_row_does_not_replace_one_of_another_file(tmp_path):
    (tmp_path / "a.csv").write_text("id,name\n1,Ann\n")
    (tmp_path / "b.csv").write_text("name\nBo\n")
    with pytest.raises(InputError, match="only a row number"):
        Inputs([tmp_path / "a.csv", tmp_path / "b.csv"]).survey()


def test_a_second_writer_that_fails_leaves_the_first_ones_output(tmp_path):
    with replacing(tmp_path / "out.csv") as first:
        first.write("first")
        with pytest.raises(KeyError), replacing(tmp_path / "out.csv"):
            raise KeyError
    assert [path.read_text() for path in tmp_path.iterdir()] == ["first"]


def test_a_named_source_wins_over_a_column_called_source(tmp_path):
    (tmp_path / "a.csv").write_text("id,Source,system\n1,web,old\n")
    assert list(Inputs([f"crm={tmp_path}/a.csv"])) == [Upsert("1", {"Source": "web", "system": "old"}, "crm")]
    assert list(Inputs([tmp_path / "a.csv"])) == [Upsert("1", {"system": "old"}, "web")]
    assert list(Inputs([tmp_path / "a.csv"], source_column="system")) == [
        Upsert("1", {"Source": "web"}, "old")
    ]


@pytest.mark.parametrize("command", ["run", "produce"])
def test_next_months_rows_do_not_replace_last_months_by_their_numbers(command, request, tmp_path):
    (tmp_path / "may.csv").write_text("customer_id,name\nC1,aaaaaa\n")
    (tmp_path / "june.csv").write_text("customer_id,name\nC2,bbbbbb\n")
    options = ["--state", "s", "--config", TANGLE]
    if command == "produce":
        service = request.getfixturevalue("service")
        service.start(TANGLE)
        options = service.options
    onefold(command, "may.csv", *options, cwd=tmp_path)
    assert "--id-column" in onefold(command, "june.csv", *options, cwd=tmp_path, fails=True)
    onefold(command, "june=june.csv", *options, cwd=tmp_path)
    onefold(command, "june.csv", "--id-column", "#", *options, cwd=tmp_path)


def test_a_judgement_among_changes_that_are_applied_together():
    with Resolver(tangle()) as resolver:
        resolver.apply_together([Upsert("1", A), Judge(("1", "2"), "different"), Upsert("2", A)])
        assert resolver.entity_count == 2


@pytest.mark.parametrize(("options", "waits"), [({}, True), ({"durable": False}, False)])
def test_a_change_that_has_returned_is_on_the_disk(tmp_path, options, waits):
    def syncs():
        return int(
            re.search(
                r"Cumulative WAL: \d+ writes, (\d+) syncs",
                resolver.engine.store._db.property_value("rocksdb.dbstats"),
            )[1]
        )

    with Resolver(tangle(), tmp_path, **options) as resolver:
        before = syncs()
        resolver.upsert("1", A)
        assert syncs() - before == waits


@pytest.mark.parametrize("text", ["x\r=1+1", "x;=3+3", "x\n @a", 'x;"=1"', "x\t-a", "=1;'=2\r\n+b", "a; b"])
def test_no_reader_of_an_export_finds_a_formula(text):
    write_table(file := io.StringIO(newline=""), ["a", "b"], [["1", text]])
    _, row = csv.reader(io.StringIO(file.getvalue(), newline=""))
    assert from_cell(row[1]) == text
    assert not any(
        cell.lstrip(' "').startswith(tuple("=@+-")) for cell in re.split(r"[,;\t\r\n]", file.getvalue())
    )
