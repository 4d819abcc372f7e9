"""Golden records, judgements and the review queue as tables that are safe to open in a spreadsheet."""

from collections.abc import Iterable, Sequence
from tempfile import TemporaryFile
from typing import TextIO

import msgspec

from onefold.clustering.audit.confidence import ScoredPair
from onefold.clustering.entities.ballot import Golden
from onefold.clustering.queries.review import ReviewItem
from onefold.clustering.records.changes import Judge
from onefold.clustering.results import Decision
from onefold.stream.events.queries import Answer
from onefold.stream.files.memberships import write_table


def write_goldens(file: TextIO, goldens: Iterable[tuple[str, int, Golden]]) -> int:
    """Each column is followed by the record that its value came from."""
    with TemporaryFile() as spool:  # the columns are known only at the end
        columns: set[str] = set()
        for row in goldens:
            columns.update(row[2])
            spool.write(msgspec.json.encode(row) + b"\n")
        spool.seek(0)
        names = sorted(columns)
        header = ["entity", "size"]
        for name in names:
            header.append(_unused(name, header))
            header.append(_unused(f"{name} (from)", header))

        def cells(id: str, size: int, golden: dict[str, Answer]) -> list[object]:
            return [id, size, *(golden.get(n, {}).get(part) for n in names for part in ("value", "record"))]

        return write_table(file, header, (cells(*msgspec.json.decode(line)) for line in spool))


def _unused(name: str, header: Sequence[str]) -> str:
    return _unused(f"{name}_", header) if name in header else name


def write_judgements(file: TextIO, judgements: Iterable[Judge]) -> int:
    return write_table(file, ("left", "right", "verdict"), ((*j.records, j.verdict) for j in judgements))


def write_decisions(file: TextIO, decisions: Iterable[Decision]) -> int:
    rows = ((each.id, each.time, each.by, each.verdict, "; ".join(each.records)) for each in decisions)
    return write_table(file, ("id", "time", "by", "verdict", "records"), rows)


def write_pairs(file: TextIO, pairs: Iterable[ScoredPair]) -> int:
    rows = ((a, b, f"{chance:.4f}", str(same).lower(), by) for a, b, chance, same, by in pairs)
    return write_table(file, ScoredPair._fields, rows)


def write_queue(file: TextIO, queue: Iterable[tuple[ReviewItem, Answer]]) -> int:
    """Each doubt comes with the explanation of its pair. The verdict is left for a person to fill in."""

    def cells(doubt: ReviewItem, account: Answer) -> list[object]:
        shown = [" | ".join(values.values()) for values in account["values"]]
        return [*doubt.records, "", doubt.kind, round(doubt.score / account["scale"], 2), *shown]

    header = ("left", "right", "verdict", "kind", "score", "left values", "right values")
    return write_table(file, header, (cells(*pair) for pair in queue))
